"""The real data sets that come with scikit-learn, exactly as its loaders give them."""

from importlib import import_module, util
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tikhonov.data._dataset import Dataset


class _Table(NamedTuple):
    """A file in scikit-learn: a line of counts, then features and class, with commas."""

    file: str
    rows: int
    feature_names: tuple[str, ...]


_NUCLEI = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)
_WINE = (
    "alcohol,malic_acid,ash,alcalinity_of_ash,magnesium,total_phenols,flavanoids,"
    "nonflavanoid_phenols,proanthocyanins,color_intensity,hue,od280/od315_of_diluted_wines,proline"
)

# Importing scikit-learn takes longer than verifying these, so their files are read directly.
_TABLES = {
    "breast-cancer": _Table(
        "breast_cancer.csv",
        569,
        tuple(
            statistic.format(measure)
            for statistic in ("mean {}", "{} error", "worst {}")
            for measure in _NUCLEI.split(",")
        ),
    ),
    "iris": _Table(
        "iris.csv",
        150,
        tuple(f"{part} {way} (cm)" for part in ("sepal", "petal") for way in ("length", "width")),
    ),
    "wine": _Table("wine_data.csv", 178, tuple(_WINE.split(","))),
}

BUNDLED = ("breast-cancer", "diabetes", "digits", "iris", "wine")


def read_bundled(name: str) -> Dataset:
    return _from_file(name) or _from_loader(name)


def _from_file(name: str) -> Dataset | None:
    """None if the file is not where and as we know it, which scikit-learn does not promise."""
    table, package = _TABLES.get(name), util.find_spec("sklearn")
    if table is None or package is None or package.origin is None:
        return None
    path = Path(package.origin).parent / "datasets" / "data" / table.file
    try:
        values = np.loadtxt(path, delimiter=",", skiprows=1)
    except (OSError, ValueError):
        return None
    if values.shape != (table.rows, len(table.feature_names) + 1):
        return None
    X, y = values[:, :-1].copy(), values[:, -1].astype(np.int64)
    return Dataset(X, y, name, table.feature_names, "target")


def _from_loader(name: str) -> Dataset:
    bunch = getattr(import_module("sklearn.datasets"), f"load_{name.replace('-', '_')}")()
    X = np.ascontiguousarray(bunch.data)
    return Dataset(X, bunch.target, name, tuple(map(str, bunch.feature_names)), "target")

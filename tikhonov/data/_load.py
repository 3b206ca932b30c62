"""From a name to a data set."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov.data._bundled import BUNDLED, read_bundled
from tikhonov.data._dataset import Dataset, sampled, standardized


def load(
    source: PathLike,
    *,
    label: str | int | None = None,
    drop: Sequence[str | int] = (),
    sample: int | None = None,
    seed: int = 0,
    standardize: bool = False,
    regression: bool = False,
    columns: int | None = None,
) -> Dataset:
    """Read a file or a bundled data set."""
    name = os.fspath(source)
    try:
        data = read_bundled(name) if name in BUNDLED else _read(name, label, columns)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {error}") from error
    if sample is not None:
        data = sampled(data, sample, seed, regression)
    return standardized(data) if standardize else data


def _read(name: str, label: str | int | None, columns: int | None) -> Dataset:
    text = Path(name).read_text()
    if ":" in text:
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(name, n_features=columns)
        return Dataset(X.toarray(), y, name)
    rows = [row for row in csv.reader(text.splitlines()) if row]
    header = rows.pop(0) if rows[0][0][0].isalpha() else [""] * len(rows[0])
    cells = np.array(rows)
    if len(header) == columns:
        return Dataset(cells.astype(float), np.empty(0), name, tuple(header))
    at = len(header) - 1 if label is None else header.index(str(label))
    y, label_name = cells[:, at], header.pop(at)
    if not y[0][0].isalpha():
        y = y.astype(float)
    return Dataset(np.delete(cells, at, axis=1).astype(float), y, name, tuple(header), label_name)

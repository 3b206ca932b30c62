"""A data set as it was read, and the things that may be done to it afterwards."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tikhonov._categories import Categories
from tikhonov._errors import InputError
from tikhonov._limits import MAX_TABLE_COLUMNS
from tikhonov.model import Array, Indices, Matrix, dense


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load` read.

    Attributes
    ----------
    X : array or CSR matrix
    y : array
        A label for each row: whole numbers, real numbers or words.
    feature_names, label_name : str
        Where the file has them.
    notes : tuple of str
        What was assumed.
    """

    X: Matrix = field(repr=False)
    y: NDArray[Any] = field(repr=False)  # empty if the data has no labels
    name: str
    feature_names: tuple[str, ...] = field(default=(), repr=False)  # empty if they have none
    label_name: str | None = None
    notes: tuple[str, ...] = ()  # what had to be assumed to read it

    # If standardized, X is (the file's numbers − mean) / scale.
    mean: Array | None = field(default=None, repr=False)
    scale: Array | None = field(default=None, repr=False)
    # If sampled, or if rows with gaps were dropped, the position of each row in the file, from 0.
    rows: Indices | None = field(default=None, repr=False)
    # "feature", "label" or "dropped" for each column; empty if it is features, then the label.
    column_roles: tuple[str, ...] = field(default=(), repr=False)
    # The file's columns of features: their names, if any, and the values of those of categories.
    column_names: tuple[str, ...] = field(default=(), repr=False)
    categories: Categories = field(default=(), repr=False)
    # With missing="mean", what a gap in each column of X was given, before any standardizing.
    fill: Array | None = field(default=None, repr=False)
    is_sample: bool = False

    @property
    def labelled(self) -> bool:
        return len(self.y) > 0

    def describe(self) -> dict[str, Any]:
        """Where the numbers came from, as JSON values."""
        return {
            "name": self.name,
            "feature_names": list(self.feature_names),
            "label_name": self.label_name,
            "standardized": self.mean is not None,
            "sampled": self.is_sample,
            "notes": list(self.notes),
        }


def filled(data: Dataset, fill: Array | None) -> Dataset:
    """Gaps given `fill`, or else their column's mean. For a category, that is a value's share."""
    gaps, whose = np.isnan(data.X), "this data" if fill is None else "the training data"
    if fill is None:
        if not (counts := len(gaps) - gaps.sum(axis=0)).all():
            problem = f"feature {counts.argmin() + 1} has no value to take a mean of."
            raise InputError(f"{data.name}: {problem} Give --drop.")
        fill = np.nansum(data.X / counts, axis=0)
    firsts = np.cumsum([0, *(len(values) or 1 for values in data.categories[:-1])])
    count = (gaps[:, firsts] if data.categories else gaps).sum()
    notes = (
        [f"missing values filled with their column's mean in {whose}: {count:,}."] if count else []
    )
    return replace(data, X=np.where(gaps, fill, data.X), fill=fill, notes=(*data.notes, *notes))


def standardized(data: Dataset) -> Dataset:
    """Each column to mean 0 and population variance 1; a constant column to zeros."""
    if data.X.shape[1] > MAX_TABLE_COLUMNS:
        raise InputError(
            f"{data.name}: standardizing would make its {data.X.shape[1]:,} columns dense, and the "
            f"limit is {MAX_TABLE_COLUMNS:,}. Use the numbers as they are."
        )
    X = dense(data.X)
    low, high = X.min(axis=0), X.max(axis=0)
    # Dividing by a power of two is exact, and keeps the squares within binary64's range.
    unit = np.ldexp(1.0, np.frexp(np.maximum(-low, high))[1] - 1)
    Z = X / unit
    mean = np.where(low == high, Z[0], Z.mean(axis=0))
    Z -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
    deviation[low == high] = 1
    Z /= deviation
    return replace(data, X=Z, mean=mean * unit, scale=np.where(low == high, 1, deviation * unit))


def sampled(data: Dataset, size: int, seed: int, regression: bool) -> Dataset:
    """`size` rows in their order, with each class, or each range of a real target, in its share."""
    n = data.X.shape[0]
    if size >= n:
        note = f"the sample of {size:,} is all of the {n:,} rows."
        return replace(data, notes=(*data.notes, note))
    # NumPy promises the same stream for ever of a bit generator, and not of Generator's methods.
    lots = np.random.PCG64(seed).random_raw(n)
    if not data.labelled:
        rows = np.argsort(lots)[:size]
    elif regression:
        strata = np.array_split(np.lexsort((lots, data.y)), size)
        rows = np.array([stratum[np.argmin(lots[stratum])] for stratum in strata])
    else:
        _, classes, counts = np.unique(data.y, return_inverse=True, return_counts=True)
        order = np.lexsort((lots, classes))
        place_in_class = np.arange(n) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = order[place_in_class < np.repeat(_shares(counts, size), counts)]
    rows = np.sort(rows)
    X, y = data.X[rows], data.y[rows] if data.labelled else data.y
    return replace(
        data, X=X, y=y, rows=rows if data.rows is None else data.rows[rows], is_sample=True
    )


def _shares(counts: Indices, size: int) -> Indices:
    """Whole numbers in proportion to `counts`, none of them zero, that add up to `size`."""
    if size < len(counts):
        raise InputError(
            f"a sample of {size:,} cannot hold a row of each of the {len(counts):,} classes. Take "
            "a larger one, or if the target is real, use a regression loss such as 'square'."
        )
    due = counts * size / counts.sum()
    shares: Indices = np.maximum(1, due.astype(np.intp))
    while shares.sum() > size:
        shares[np.argmax(np.where(shares > 1, shares - due, -np.inf))] -= 1
    shares[np.argsort(shares - due, kind="stable")[: size - shares.sum()]] += 1
    return shares

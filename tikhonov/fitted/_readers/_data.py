"""The user's data, checked, and its labels as positions among the model's classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tikhonov._errors import InputError
from tikhonov.fitted._claim import OtherData
from tikhonov.model import Array, Indices, Matrix, checked


@dataclass(frozen=True)
class Data:
    X: Matrix
    y: Any  # as given: only the model knows whether these are labels or targets
    weights: Array

    @classmethod
    def checked(cls, X: Any, y: Any, sample_weight: Any) -> "Data":
        X = checked.points(X)
        if np.isscalar(sample_weight):
            sample_weight = np.full(X.shape[0], sample_weight)
        return cls(X, y, checked.sample_weights(sample_weight, X.shape[0]))

    @property
    def n(self) -> int:
        return int(self.X.shape[0])

    def targets(self, count: int = 1) -> Array:
        """Rows × targets."""
        _require(self.y)
        if count == 1:
            return checked.vector(self.y, "y", self.n)[:, None]
        Y = checked.finite_array(self.y, "y")
        if Y.shape != (self.n, count):
            raise InputError(f"y must be {self.n} rows × {count} targets, not {Y.shape}.")
        return Y

    def positions(self, classes: NDArray[Any]) -> Indices:
        """Where each row's label stands in `classes`, each of which must have some weight."""
        positions = positions_among(classes, self.y, self.n)
        for position, label in enumerate(classes.tolist()):
            if not (positions == position).any():
                raise OtherData(f"it knows the class {label!r}, which no row has")
            if not self.weights[positions == position].any():
                raise InputError(
                    f"every row of class {label!r} has weight zero, so the solver never saw that "
                    "class. Remove its rows and fit again."
                )
        return positions


def positions_among(classes: NDArray[Any], y: Any, n: int) -> Indices:
    _require(y)
    (labels, codes), known = checked.labels(y, n), classes.tolist()
    for code, label in enumerate(labels.tolist()):
        if label not in known:
            raise InputError(
                f"y, row {np.argmax(codes == code)}: the model has no class {label!r}. Its "
                f"classes are {', '.join(map(repr, known))}: label the rows as for the fit."
            )
    return np.array([known.index(label) for label in labels.tolist()])[codes]


def _require(y: Any) -> None:
    if y is None:
        raise InputError("give y, which the model was fitted to. Only a one-class model has none.")

"""A fitted model with only what prediction needs."""

import math
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tikhonov._categories import Categories, encoded_frame
from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov.estimators._model_file import read_model, write_model
from tikhonov.model import TILE_ENTRIES, Array, Indices, Instance, Kernel, Matrix, Solution, checked


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """Functions f = Σ cⱼ K(·, xⱼ) + b: one, or one for each pair of classes.

    Where the solver worked on the kernel's explicit features, there are no support vectors and the
    coefficients are w, with f = ⟨w, Φ(·)⟩ + b. That is smaller, and it does not cancel.

    Get one from `Model.load` or `Model.from_solution`.

    Attributes
    ----------
    kernel : Kernel
    classes : array or None
        The sorted labels; None in regression.
    coefficients, intercepts : array
        c or w, and b, with a column for each pair of classes.
    support_vectors : array or None
        Rows of the training data.
    """

    kernel: Kernel
    columns: int
    classes: NDArray[Any] | None  # None for regression
    coefficients: Matrix = field(repr=False)  # a column a function
    intercepts: Array = field(repr=False)
    support_vectors: Matrix | None = field(default=None, repr=False)
    support: Indices | None = field(default=None, repr=False)  # in their place, if K was given
    used_columns: Indices | None = field(default=None, repr=False)  # those where w is not all zero

    # A point is first replaced by (x − mean) / scale.
    mean: Array | None = field(default=None, repr=False)
    scale: Array | None = field(default=None, repr=False)
    feature_names: tuple[str, ...] = field(default=(), repr=False)
    label_name: str | None = field(default=None, repr=False)
    column_roles: tuple[str, ...] = field(default=(), repr=False)  # as in the training Dataset
    # Likewise. With categories, `feature_names` are of the columns before they are encoded.
    categories: Categories = field(default=(), repr=False)
    fill: Array | None = field(default=None, repr=False)

    @staticmethod
    def from_solution(solution: Solution) -> "Model":
        """The model of a solution, from any formulation, `fit` or `path`."""
        instance = getattr(solution, "instance", None)
        if not isinstance(instance, Instance):
            raise InputError("a model is made from the Solution of a tikhonov.Instance.")
        part = (np.arange(instance.n), solution.c, solution.w, solution.b)
        model = assemble(instance.X, instance.kernel, instance.classes, [part])
        return replace(model, feature_names=instance.feature_names)

    @staticmethod
    def load(path: PathLike) -> "Model":
        """Read a saved model. The file is data only: nothing in it is run."""
        return Model(**read_model(path))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, whole or not at all."""
        write_model(path, vars(self))

    def decision_function(self, X: Any) -> Array:
        """f at each row of X. With more than two classes, each class's score, a column each."""
        X = checked.points(encoded_frame(checked.in_order(X, self.feature_names), self.categories))
        if X.shape[1] != self.columns:
            raise InputError(f"X has {X.shape[1]} columns, but the model needs {self.columns}.")
        step = max(1, TILE_ENTRIES // max(*self.coefficients.shape, 1))
        with np.errstate(over="ignore", invalid="ignore"):
            tiles = [self._values(X[start : start + step]) for start in range(0, X.shape[0], step)]
        values = np.concatenate(tiles)
        if not np.isfinite(values).all():
            row = np.argwhere(~np.isfinite(values))[0, 0]
            raise InputError(f"X, row {row}: the model's value overflows binary64.")
        return values

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels as they were given; for regression, f itself."""
        return self.predictions(self.decision_function(X))

    def predictions(self, values: Array) -> NDArray[Any]:
        """What these values of `decision_function` predict."""
        if self.classes is None:
            return values
        chosen = values.argmax(axis=1) if values.ndim == 2 else (values > 0).astype(np.intp)
        return np.asarray(self.classes[chosen])

    def scores(self, predictions: NDArray[Any], y: NDArray[Any]) -> dict[str, float]:
        """How well predictions match the labels that came with the data."""
        classes = self.classes
        if classes is None:
            return {"rmse": math.hypot(*((predictions - y) / math.sqrt(len(y))).tolist())}
        # One word among the labels makes them all words, in one file and not in another.
        if (y.dtype.kind in "OU") != (classes.dtype.kind in "OU"):
            predictions, y, classes = (labels.astype(str) for labels in (predictions, y, classes))
        unknown = int(np.isin(y, classes, invert=True).sum())
        return {"accuracy": float(np.mean(predictions == y)), "unknown_labels": unknown}

    def _values(self, X: Matrix) -> Array:
        if self.mean is not None and self.scale is not None:
            X = (checked.dense(X) - self.mean) / self.scale
        f = checked.dense(self._basis(X) @ self.coefficients) + self.intercepts
        if self.classes is None or len(self.classes) == 2:
            return np.asarray(f[:, 0])
        return _votes(f, len(self.classes))

    def _basis(self, X: Matrix) -> Matrix:
        """The values that the coefficients multiply."""
        if self.support is not None:
            return X[:, self.support]
        if self.used_columns is not None:
            return X[:, self.used_columns]
        if self.support_vectors is None:
            return self.kernel.sparse_features(X)
        if self.support_vectors.shape[0] == 0:
            return np.zeros((X.shape[0], 0))
        return self.kernel(X, self.support_vectors)


Part = tuple[Indices, Array, Array | None, float]  # one function: its rows of X, then c, w and b


def assemble(X: Matrix, kernel: Kernel, classes: NDArray[Any] | None, parts: list[Part]) -> Model:
    """One model from its functions, which share their support vectors."""
    intercepts = np.array([b for *_, b in parts], dtype=float)
    common: dict[str, Any] = {"kernel": kernel, "columns": X.shape[1], "classes": classes}
    if kernel.is_linear or any(w is not None for _, _, w, _ in parts):
        ws = [c @ kernel.sparse_features(X[rows]) if w is None else w for rows, c, w, _ in parts]
        return Model(**common, coefficients=np.column_stack(ws), intercepts=intercepts)

    coefficients = coefficient_matrix(X.shape[0], parts)
    support = np.flatnonzero(np.diff(coefficients.indptr))
    # Of many classes, a support vector serves only the pairs that have its own.
    coefficients = coefficients[support] if len(parts) > 1 else coefficients[support].toarray()
    points = {"support": support} if kernel.is_precomputed else {"support_vectors": X[support]}
    return Model(**common, **points, coefficients=coefficients, intercepts=intercepts)


def coefficient_matrix(n: int, parts: list[Part]) -> Matrix:
    """The sparse matrix of c, with a row for each of the n rows and a column a function."""
    rows, values = (np.concatenate([part[k] for part in parts]) for k in (0, 1))
    functions = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
    matrix = sparse.csr_array((values, (rows, functions)), (n, len(parts)))
    matrix.eliminate_zeros()
    return matrix


def _votes(f: Array, k: int) -> Array:
    """Each class's wins over the others, plus its summed f squeezed to where it only breaks ties.

    These are the scores of scikit-learn's SVC.
    """
    first, second = np.array(list(combinations(range(k), 2))).T
    classes = np.eye(k)
    wins = (f > 0) @ classes[second] + (f <= 0) @ classes[first]
    total = f @ (classes[second] - classes[first])
    return np.asarray(wins + total / (3 * (np.abs(total) + 1)))

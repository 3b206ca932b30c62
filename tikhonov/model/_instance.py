"""An instance: data, a kernel, a loss and the amount of regularization."""

import copy
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from tikhonov._categories import Categories, encoded_frame, frame_categories
from tikhonov._errors import InputError
from tikhonov._limits import MAX_GRAM_ROWS
from tikhonov.model import _validation as checked
from tikhonov.model._features import Features, pivoted_cholesky
from tikhonov.model._kernels import (
    RBF,
    Custom,
    Kernel,
    Linear,
    Precomputed,
    only_columns,
    refuse_large_gram,
)
from tikhonov.model._types import Array, Indices, Matrix
from tikhonov.model.losses import resolve_loss
from tikhonov.model.losses._loss import Loss

# Kernel values computed at once when f is evaluated: 32 MB.
TILE_ENTRIES = 4_000_000

# An explicit map is workable while a solver can take it as one dense block (200 MB).
MAX_FEATURES = 10_000
MAX_FEATURE_ENTRIES = 25_000_000


class BaseInstance:
    """What the binary, regression and multicategory problems share. It never changes."""

    X: Matrix
    feature_names: tuple[str, ...]  # of a DataFrame
    categories: Categories  # of its columns; X has a column for each value
    y: NDArray[Any]
    classes: NDArray[Any] | None
    kernel: Kernel
    weights: Array
    intercept: bool
    loss: Loss
    C: float
    lam: float
    exact_C: Fraction  # C is its rounding when λ was given

    def __init__(
        self,
        X: Any,
        y: Any,
        kernel: Kernel | Callable[..., Any] | str | None = None,
        C: float | None = None,
        lam: float | None = None,
        intercept: bool = False,
        weights: Any = None,
        loss: Loss | str = "hinge",
    ) -> None:
        is_gram = isinstance(kernel, Kernel) and kernel.is_precomputed
        self._set(feature_names=() if is_gram else checked.column_names(X))
        self._set(categories=() if is_gram else frame_categories(X))
        if is_gram:
            refuse_large_gram(X.shape[0] if getattr(X, "shape", ()) else 0)
            X = checked.gram_matrix(X)
        else:
            X = checked.points(encoded_frame(X, self.categories))
        if intercept not in (True, False):
            raise InputError(f"intercept must be True or False, not {intercept!r}.")
        self._set(X=X, kernel=_resolve_kernel(kernel, X), loss=resolve_loss(loss))
        self._set(intercept=bool(intercept), weights=checked.sample_weights(weights, self.n))
        self._set_targets(y)
        self._set_regularization(C, lam)
        if self.classes is not None and self.intercept:
            self._require_weight_on_every_class()
        if not self.kernel.is_opaque and not np.isfinite(self.diagonal).all():
            row = int(np.argmin(np.isfinite(self.diagonal)))
            raise InputError(
                f"X, row {row}: the kernel overflows binary64. Standardize the data, or use a "
                "smaller gamma or degree."
            )
        if self.kernel.is_opaque and self.n <= MAX_GRAM_ROWS:
            _ = self.K  # a function that is no kernel is bad input: say so now

    @classmethod
    def from_gram(
        cls,
        K: Any,
        y: Any,
        C: float | None = None,
        lam: float | None = None,
        intercept: bool = False,
        weights: Any = None,
        loss: Loss | str = "hinge",
    ) -> Self:
        """An instance with a precomputed kernel. A new point is then its row of kernel values.

        Parameters
        ----------
        K : array
            The Gram matrix of the training points.
        y, C, lam, intercept, weights, loss
            As for `Instance`.
        """
        return cls(K, y, Precomputed(), C, lam, intercept, weights, loss)

    def with_C(self, C: float) -> Self:
        """The same instance at another C."""
        other = copy.copy(self)
        other._set_regularization(C, None)
        return other

    def with_weights(self, weights: Any) -> Self:
        """The same instance with other weights for its rows."""
        other = copy.copy(self)
        other._set(weights=checked.sample_weights(weights, self.n))
        other._set_regularization(self.C, None)
        other._set(exact_C=self.exact_C, lam=self.lam)
        if self.classes is not None and self.intercept:
            other._require_weight_on_every_class()
        return other

    def without_empty_columns(self, keep: Any = ()) -> tuple[Self, Indices | slice]:
        """The same problem with work in proportion to the nonzeros, and the columns that it has.

        If a sparse X has more columns than entries, only those in use or in `keep` remain.
        """
        is_mostly_empty = sparse.issparse(self.X) and self.X.shape[1] > self.X.nnz
        if not is_mostly_empty or self.kernel.formula is None:
            return self, slice(None)
        columns = np.union1d(self.X.indices, np.append(keep, 0)).astype(np.intp)
        other = copy.copy(self)
        other._set(X=only_columns(self.X, columns))
        vars(other).pop("features", None)
        return other, columns

    @property
    def n(self) -> int:
        return int(self.X.shape[0])

    @property
    def costs(self) -> Array:
        """Cᵢ = C wᵢ."""
        return self.C * self.weights

    @property
    def box(self) -> Array:
        """The upper bounds on α under the hinge loss."""
        return self.costs

    def coefficients(self, alpha: Any) -> Array:
        """The c of f_α, the function that a dual solution stands for."""
        return np.asarray(alpha if self.loss.regression else self.y * alpha)

    @cached_property
    def K(self) -> Array:
        """The Gram matrix."""
        return checked.frozen(self.kernel.gram(self.X))

    @cached_property
    def diagonal(self) -> Array:
        """Kᵢᵢ, without forming K."""
        if self.kernel.is_opaque and self.n <= MAX_GRAM_ROWS:
            return np.diag(self.K)
        with np.errstate(over="ignore"):
            return checked.frozen(self.kernel.diagonal(self.X))

    @property
    def Phi(self) -> Array:
        """The features that w weighs, a row a point: K = ΦΦᵀ."""
        return self.features.Phi

    @cached_property
    def features(self) -> Features:
        """The kernel's explicit features while they are of a workable size, else a factor of K."""
        if self.has_workable_map:
            return Features(checked.frozen(self.kernel.features(self.X)))
        return pivoted_cholesky(self.K)

    @property
    def has_workable_map(self) -> bool:
        count = self.kernel.feature_count(self.X.shape[1])
        return (
            count is not None
            and (count <= MAX_FEATURES or self._is_its_own_map)
            and count * self.n <= MAX_FEATURE_ENTRIES
        )

    def explicit_features(self, *, needed: bool = False) -> Matrix:
        """The kernel's own Φ, sparse if X is, or None. If `needed`, X serves however wide it is."""
        if self._is_its_own_map or (needed and self.kernel.is_linear):
            return self.X
        return self.Phi if self.has_workable_map else None

    @property
    def _is_its_own_map(self) -> bool:
        """A sparse X with more columns than entries is better met through K."""
        return self.kernel.is_linear and self.X.shape[1] <= max(self.X.size, MAX_FEATURES)

    def gram(self, tile: slice | Indices, columns: Indices) -> Array:
        """K[tile, columns], without forming K."""
        if "K" in vars(self):
            return (
                self.K[tile, columns] if isinstance(tile, slice) else self.K[np.ix_(tile, columns)]
            )
        return self.kernel_values(self.X[tile], columns)

    def check_points(self, X: Any) -> Matrix:
        """New points as a checked table with our columns, matched by name if both have names."""
        X = encoded_frame(checked.in_order(X, self.feature_names), self.categories)
        X = checked.points(X, "X_new")
        if X.shape[1] != self.X.shape[1]:
            precomputed = self.kernel.is_precomputed
            hint = ": a kernel value against each training point" if precomputed else ""
            raise InputError(f"X_new has {X.shape[1]} columns, but needs {self.X.shape[1]}{hint}.")
        return X

    def kernel_values(self, X: Matrix, rows: Indices) -> Array:
        """K(x, xⱼ) for each row x of X and each training point j in `rows`."""
        return self.kernel.against(X, self.X, rows)

    def features_at(self, X: Matrix) -> Array:
        """Φ at new points. If Φ is a factor of K, they are projected on the rows' span."""
        pivots = self.features.pivots
        if pivots is None:
            return self.kernel.features(X)
        if not len(pivots):
            return np.zeros((X.shape[0], 1))
        values = self.kernel_values(X, pivots).T
        return np.asarray(linalg.solve_triangular(self.Phi[pivots], values, lower=True).T)

    def expansion(self, c: Array, X: Matrix) -> Array:
        """Σ cⱼ K(x, xⱼ) at each row x of X, in tiles."""
        rows = np.flatnonzero(c.reshape(self.n, -1).any(axis=1))
        values = np.zeros((X.shape[0], *c.shape[1:]))
        if len(rows):
            step = max(1, TILE_ENTRIES // len(rows))
            for start in range(0, X.shape[0], step):
                tile = slice(start, start + step)
                values[tile] = self.kernel_values(X[tile], rows) @ c[rows]
        return values

    def describe(self) -> dict[str, Any]:
        """Everything but the data, as JSON values."""
        return {
            "n": self.n,
            "columns": int(self.X.shape[1]),
            "kernel": self.kernel.to_dict(),
            "loss": str(self.loss),
            "C": self.C,
            "lam": self.lam,
            "intercept": self.intercept,
            "weighted": bool((self.weights != 1).any()),
            "classes": None if self.classes is None else [str(c) for c in self.classes.tolist()],
        }

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(n={self.n}, kernel={self.kernel!r}, C={self.C!r}, "
            f"intercept={self.intercept}, loss={str(self.loss)!r})"
        )

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"an instance never changes; make a new one to set {name}")

    def _set(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def _set_targets(self, y: Any) -> None:
        raise NotImplementedError

    def _set_regularization(self, C: float | None, lam: float | None) -> None:
        if C is not None and lam is not None:
            raise InputError("give C or lam (λ), not both: each fixes the other, C = 1/(2λn).")
        if lam is None:
            exact_C = Fraction(checked.positive(1.0 if C is None else C, "C"))
        else:
            exact_C = 1 / (2 * Fraction(checked.positive(lam, "lam (λ)")) * self.n)
        # Squares of α must neither overflow nor underflow.
        if not 1e-150 <= exact_C * Fraction(self.weights.max()) <= 1e150:
            raise InputError("C times the largest weight must lie between 1e-150 and 1e150.")
        try:
            self._set(exact_C=exact_C, C=float(exact_C), lam=float(1 / (2 * exact_C * self.n)))
        except OverflowError:
            raise InputError("C or lam (λ) overflows binary64; rescale the weights.") from None

    def _require_weight_on_every_class(self) -> None:
        assert self.classes is not None
        if self.weights.all():
            return
        for label, code in zip(self.classes.tolist(), np.unique(self.y), strict=True):
            if not self.weights[self.y == code].any():
                raise InputError(
                    f"every row of class {label!r} has weight zero, so the intercept is unbounded."
                )


class Instance(BaseInstance):
    """min C Σ wᵢ V(yᵢ, f(xᵢ)) + ½‖f‖² over the kernel's Hilbert space, with C = 1/(2λn).

    Parameters
    ----------
    X : array, sparse matrix or DataFrame
        A row for each point.
    y : array
        Any two labels, of which the one that sorts last is +1; or real targets, under a regression
        loss.
    kernel : Kernel, str or callable, optional
        "linear", "rbf", or a function of two points or tables. The default is RBF with gamma =
        1/columns.
    C, lam : float, optional
        Give one of them. With neither, C is 1.
    intercept : bool
        Whether f has an unpenalised constant b.
    weights : array, optional
        The wᵢ, which are otherwise 1.
    loss : Loss or str
        V, such as "hinge", "logistic" or "huber:delta=2".

    Attributes
    ----------
    K, Q, Phi : array
        The Gram matrix, diag(y) K diag(y), and features with K = ΦΦᵀ.
    costs : array
        Cᵢ = C wᵢ.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> instance.n, instance.lam
    (5, 0.0125)
    """

    y: Array

    @cached_property
    def Q(self) -> Array:
        """diag(y) K diag(y)."""
        return checked.frozen(self.y[:, None] * self.K * self.y)

    def _set_targets(self, y: Any) -> None:
        if self.loss.regression:
            self._set(y=checked.frozen(checked.vector(y, "y", self.n)), classes=None)
            return
        classes, positions = checked.labels(y, self.n)
        if len(classes) > 2:
            shown = ", ".join(map(repr, classes[:5].tolist())) + (", …" if len(classes) > 5 else "")
            raise InputError(
                f"y has {len(classes)} classes ({shown}), but the {self.loss.name} loss needs "
                "two. Many classes go to verify --multiclass (MulticlassInstance in Python) or "
                "to the classifier; real targets need a regression loss such as 'square'."
            )
        self._set(y=checked.frozen(2.0 * positions - 1), classes=classes)


class MulticlassInstance(BaseInstance):
    """min C Σᵢ wᵢ Σ_{j ≠ yᵢ} (fⱼ(xᵢ) + 1/(k − 1))₊ + ¼ Σⱼ ‖fⱼ‖², with Σⱼ fⱼ = 0.

    The multicategory SVM of Lee, Lin and Wahba (2004). `y` holds each row's position in `classes`.

    Parameters
    ----------
    X, y, kernel, C, lam, intercept, weights, loss
        As for `Instance`, with any number of labels. The loss must be the hinge.
    """

    y: Indices
    classes: NDArray[Any]

    @property
    def k(self) -> int:
        return len(self.classes)

    @property
    def class_weights(self) -> Array:
        """The n × k matrix of wᵢ, with zero at each point's own class."""
        return np.asarray(self.weights[:, None] * (self.y[:, None] != np.arange(self.k)))

    @property
    def box(self) -> Array:
        return self.C * self.class_weights

    def coefficients(self, alpha: Any) -> Array:
        return np.asarray(-2 * (alpha - alpha.mean(axis=1, keepdims=True)))

    def _set_targets(self, y: Any) -> None:
        if self.loss.name != "hinge":
            raise InputError(f"the multicategory SVM has the hinge loss, not {self.loss.name}.")
        classes, positions = checked.labels(y, self.n)
        if len(classes) > max(10, 2 * math.sqrt(self.n)):
            raise InputError(
                f"y has {len(classes)} different values in {self.n} rows, which looks like a "
                "real target, not classes. Use a regression loss such as 'square'."
            )
        self._set(y=checked.frozen(positions), classes=classes)


def _resolve_kernel(kernel: object, X: Matrix) -> Kernel:
    if kernel is None or (isinstance(kernel, str) and kernel == "rbf"):
        return RBF(gamma=1 / X.shape[1])
    if isinstance(kernel, str) and kernel == "linear":
        return Linear()
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel) and not isinstance(kernel, type):
        return Custom.probe(kernel, X)
    raise InputError(
        "kernel must be tk.Linear(), tk.Polynomial(...), tk.RBF(...) or a function, "
        f"not {kernel!r}. For a Gram matrix, use Instance.from_gram."
    )


def vary(instance: Instance, **changes: Any) -> Instance:
    """The instance with some of its arguments replaced."""
    names = ("X", "y", "kernel", "C", "intercept", "weights", "loss")
    return type(instance)(**{name: getattr(instance, name) for name in names} | changes)

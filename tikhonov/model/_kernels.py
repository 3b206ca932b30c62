"""Kernels. Calling one on two tables of points gives the matrix of its values."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov._limits import MAX_DEGREE, MAX_GRAM_ROWS
from tikhonov.model._types import Array, Indices, Matrix
from tikhonov.model._validation import dense, finite_array, gram_matrix, number, positive


class Formula(NamedTuple):
    """K(x, x') is exp(−gamma ‖x − x'‖²) if `radial`, else (gamma ⟨x, x'⟩ + coef0) ** degree.

    It lets solvers and proofs compute K in their own arithmetic, and makes K semidefinite.
    """

    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1
    radial: bool = False

    def monomials(self, columns: int) -> tuple[Indices, list[int]]:
        """The coordinates of (√gamma x, √coef0) in each monomial, and its multinomial count."""
        factors = list(
            combinations_with_replacement(range(columns + (self.coef0 > 0)), self.degree)
        )
        orderings = math.factorial(self.degree)
        counts = [orderings // math.prod(map(math.factorial, Counter(m).values())) for m in factors]
        return np.array(factors), counts


@dataclass(frozen=True)
class Kernel(ABC):
    name: ClassVar[str]
    is_linear: ClassVar[bool] = False  # a point is its own vector of features
    is_precomputed: ClassVar[bool] = False  # a point is its row of kernel values
    is_opaque: ClassVar[bool] = False  # a user's code: it may be slow, or no kernel at all

    @abstractmethod
    def __call__(self, A: Matrix, B: Matrix) -> Array:
        """The matrix of K(a, b) over the rows of A and the rows of B."""

    @property
    def formula(self) -> Formula | None:
        """None if only the kernel's values are known."""
        return None

    def gram(self, X: Matrix) -> Array:
        """K on the training points."""
        refuse_large_gram(X.shape[0])
        return self(X, X)

    def against(self, X: Matrix, training: Matrix, rows: Indices) -> Array:
        """K(x, xⱼ) for each row x of X and each training point j in `rows`."""
        return self(X, training[rows])

    def diagonal(self, X: Matrix) -> Array:
        return np.array([self(X[[i]], X[[i]])[0, 0] for i in range(X.shape[0])])

    def feature_count(self, columns: int) -> int | None:
        """The dimension of the explicit feature map, or None if there is no such map."""
        return None

    def features(self, X: Matrix) -> Array:
        """Φ, with K = ΦΦᵀ."""
        raise NotImplementedError(f"the {self.name} kernel has no explicit feature map")

    def sparse_features(self, X: Matrix) -> Matrix:
        """Φ, left sparse if it is a sparse X itself."""
        return X if self.is_linear else self.features(X)

    def roundoffs(self, X: Matrix) -> float:
        """A bound on a computed Kᵢⱼ's error, in roundoffs of √(KᵢᵢKⱼⱼ). A given one is exact."""
        return 0

    @property
    def feature_roundoffs(self) -> float:
        """A bound on a computed feature's relative error, in roundoffs."""
        return 0

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **dataclasses.asdict(self)}


@dataclass(frozen=True)
class Linear(Kernel):
    """K(x, x') = ⟨x, x'⟩."""

    name = "linear"
    is_linear = True

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        return _inner_products(A, B)

    @property
    def formula(self) -> Formula:
        return Formula()

    def diagonal(self, X: Matrix) -> Array:
        return _squared_norms(X)

    def feature_count(self, columns: int) -> int:
        return columns

    def features(self, X: Matrix) -> Array:
        return dense(X)

    def roundoffs(self, X: Matrix) -> float:
        return _longest_row(X)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """K(x, x') = (gamma ⟨x, x'⟩ + coef0) ** degree, as in LIBSVM.

    Parameters
    ----------
    degree : int
    gamma, coef0 : float
    """

    name = "poly"
    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

    def __post_init__(self) -> None:
        degree = number(self.degree, "degree")
        if not degree.is_integer() or not 1 <= degree <= MAX_DEGREE:
            raise InputError(
                f"degree must be a whole number from 1 to {MAX_DEGREE}, not {self.degree}. "
                "For a richer space, use the RBF kernel."
            )
        if number(self.coef0, "coef0") < 0:
            raise InputError(
                f"coef0 must be ≥ 0, not {self.coef0}: with a negative one the polynomial "
                "kernel is not positive semidefinite."
            )
        object.__setattr__(self, "degree", int(degree))
        object.__setattr__(self, "gamma", positive(self.gamma, "gamma"))
        object.__setattr__(self, "coef0", float(self.coef0))

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        return (self.gamma * _inner_products(A, B) + self.coef0) ** self.degree

    @property
    def formula(self) -> Formula:
        return Formula(self.gamma, self.coef0, self.degree)

    def diagonal(self, X: Matrix) -> Array:
        return (self.gamma * _squared_norms(X) + self.coef0) ** self.degree

    def feature_count(self, columns: int) -> int:
        return math.comb(columns + (self.coef0 > 0) + self.degree - 1, self.degree)

    def features(self, X: Matrix) -> Array:
        """The monomials of (√gamma x, √coef0), each times the root of its multinomial count."""
        Z = math.sqrt(self.gamma) * dense(X)
        if self.coef0 > 0:
            Z = np.column_stack([Z, np.full(len(Z), math.sqrt(self.coef0))])
        monomials, counts = self.formula.monomials(X.shape[1])
        Phi = np.tile(np.sqrt(np.array(counts, dtype=float)), (len(Z), 1))
        for factor in monomials.T:
            Phi *= Z[:, factor]
        return Phi

    def roundoffs(self, X: Matrix) -> float:
        return self.degree * (_longest_row(X) + 2) + 2

    @property
    def feature_roundoffs(self) -> float:
        return 3 * self.degree + 2


@dataclass(frozen=True)
class RBF(Kernel):
    """K(x, x') = exp(−gamma ‖x − x'‖²).

    Parameters
    ----------
    gamma : float
        1/(2σ²), for a width σ.
    """

    name = "rbf"
    gamma: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", positive(self.gamma, "gamma"))

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        from scipy.spatial.distance import cdist

        A, B = _without_empty_columns(A, B)
        # From differences: ‖x‖² + ‖x'‖² − 2⟨x, x'⟩ cancels on data far from the origin.
        return np.asarray(np.exp(-self.gamma * cdist(dense(A), dense(B), "sqeuclidean")))

    @property
    def formula(self) -> Formula:
        return Formula(self.gamma, radial=True)

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])

    def roundoffs(self, X: Matrix) -> float:
        # A relative error in the exponent t is an absolute one of t e⁻ᵗ ≤ 1/e times as much.
        return (2 * _longest_row(X) + 3) / math.e + 2


@dataclass(frozen=True)
class Precomputed(Kernel):
    """A point is its row of kernel values against the training points, as in scikit-learn.

    So X is the Gram matrix, and the instance, which knows the row numbers, evaluates it.
    """

    name = "precomputed"
    is_precomputed = True

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        raise TypeError("a precomputed kernel cannot be evaluated; use Instance.kernel_values")

    def gram(self, X: Matrix) -> Array:
        return np.asarray(X)

    def against(self, X: Matrix, training: Matrix, rows: Indices) -> Array:
        return dense(X[:, rows])

    def diagonal(self, X: Matrix) -> Array:
        return np.array(np.diag(X))


@dataclass(frozen=True)
class Custom(Kernel):
    """A user's function, of two tables of points or of two points."""

    name = "callable"
    is_opaque = True
    function: Callable[..., Any]
    takes_tables: bool

    @classmethod
    def probe(cls, function: Callable[..., Any], X: Matrix) -> "Custom":
        """Tell the two conventions apart by the shape that comes back for 2 and 3 points."""
        rows = np.arange(3) % X.shape[0]
        try:
            takes_tables = np.shape(function(X[rows[:2]], X[rows])) == (2, 3)
        except Exception:  # a function of two points; if it is broken, calling it says so
            takes_tables = False
        return cls(function, takes_tables)

    def __call__(self, A: Matrix, B: Matrix) -> Array:
        try:
            if self.takes_tables:
                values = self.function(A, B)
            else:
                rows = dense(B)
                values = [[self.function(a, b) for b in rows] for a in dense(A)]
        except Exception as error:
            raise InputError(f"the kernel function raised {error!r}.") from error
        K = finite_array(dense(values) if sparse.issparse(values) else values, "the kernel's value")
        if K.shape != (A.shape[0], B.shape[0]):
            raise InputError(
                "the kernel function must take two tables of points and return the matrix of "
                "its values, or take two points and return a number."
            )
        return K

    def gram(self, X: Matrix) -> Array:
        return gram_matrix(super().gram(X), "the kernel function's Gram matrix")

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name}


def kernel_from_dict(description: dict[str, Any]) -> Kernel:
    """The inverse of `Kernel.to_dict`. A callable cannot be stored."""
    kinds: dict[str, Callable[..., Kernel]] = {
        kind.name: kind for kind in (Linear, Polynomial, RBF, Precomputed)
    }
    try:
        parameters = dict(description)
        return kinds[parameters.pop("name")](**parameters)
    except (KeyError, TypeError):
        raise InputError(f"{description!r} does not describe a kernel.") from None


def refuse_large_gram(n: int) -> None:
    if n > MAX_GRAM_ROWS:
        raise InputError(
            f"{n:,} rows are too many for a dense Gram matrix (the limit is {MAX_GRAM_ROWS:,}). "
            "Use tikhonov.fit, which never holds all of K, or a sample of the rows."
        )


def only_columns(X: Matrix, columns: Indices) -> Matrix:
    """X[:, columns] for a CSR array that is empty elsewhere, at the cost of its nonzeros."""
    indices = np.searchsorted(columns, X.indices).astype(X.indices.dtype)
    return sparse.csr_array((X.data, indices, X.indptr), (X.shape[0], max(len(columns), 1)))


def _inner_products(A: Matrix, B: Matrix) -> Array:
    if sparse.issparse(A) or sparse.issparse(B):
        if A.shape[1] > A.size + B.size:  # a transpose costs as much as there are columns
            A, B = _without_empty_columns(A, B)
        return dense(A @ B.T)
    return np.asarray(np.asarray(A, dtype=float) @ np.asarray(B, dtype=float).T)


def _squared_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.asarray(X.power(2).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", X, X))


def _longest_row(X: Matrix) -> int:
    return int(np.diff(X.indptr).max() if sparse.issparse(X) else X.shape[1])


def _without_empty_columns(A: Matrix, B: Matrix) -> tuple[Matrix, Matrix]:
    if not (sparse.issparse(A) and sparse.issparse(B)):
        return A, B
    A, B = sparse.csr_array(A), sparse.csr_array(B)
    used = np.union1d(A.indices, B.indices)
    return only_columns(A, used), only_columns(B, used)

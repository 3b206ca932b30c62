"""The kernel in ball or exact arithmetic: enclosures of f(xᵢ) and ‖f‖²."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb
from scipy import sparse

from tikhonov.model import BaseInstance, Counted, Indices, Progress, dense
from tikhonov.proof._arithmetic._numbers import (
    BALLS,
    Arithmetic,
    Numbers,
    balls,
    elementwise,
    power,
    rational,
    rationals,
    unpack,
    zeros,
)

# A ball takes about 100 bytes. Kernel values computed at once, and kept for the next product:
PANEL_ENTRIES = 100_000
KEPT_ENTRIES = 2_500_000

# Below this share of nonzeros, a loop over them in Python beats a dense product in FLINT.
SPARSE_DENSITY = 0.05


class ExactFunction(NamedTuple):
    """f, exactly, as coefficients c or as weights w, with enclosures of its values and norm."""

    kind: str  # "c" or "w"
    parameters: Numbers
    values: Numbers  # n × k
    squared_norm: Any
    drift: Any = 0  # how far f may be from the function that was asked for


class Gram:
    """Products with K. Balls are computed at the working precision, and kept while they fit.

    `uncertainty` is the ε of a given matrix that is not proven semidefinite. The enclosures then
    hold for every K′ between K − ε diag(K) and K + ε diag(K).
    """

    noise = 0.0  # the error in Kc, per unit of Σ|cⱼ|, that more precision would not remove

    def __init__(
        self, instance: BaseInstance, arithmetic: Arithmetic, uncertainty: float, progress: Progress
    ) -> None:
        self.instance, self.formula = instance, instance.kernel.formula
        self.arithmetic, self.uncertainty, self.progress = arithmetic, uncertainty, progress
        self.is_linear = instance.kernel.is_linear
        self._panels: list[tuple[Indices, Any]] = []
        self._kept = np.zeros(instance.n, dtype=bool)

    def function(self, c: Numbers) -> tuple[ExactFunction, Any]:
        """Σ cⱼ K(·, xⱼ) and its squared norm. The linear kernel's is rounded to an exact w."""
        if not self.is_linear:
            values = self.times(c)
            squared_norm = (c * values).sum()
            return ExactFunction("c", c, values, squared_norm), squared_norm
        w = self.weights(c)
        function = self.function_of_weights(rationals(w))
        drift = sum(abs(x) for x in (w - function.parameters).flat)
        return function._replace(drift=drift), (w * w).sum()

    def function_of_weights(self, w: Numbers) -> ExactFunction:
        return ExactFunction("w", w, self.values(w), (w * w).sum())

    def weights(self, c: Numbers) -> Numbers:
        """Xᵀc."""
        if self._is_sparse:
            return self._sparse_product(self.instance.X.T, c)
        return unpack(self.arithmetic.pack(c.T) * self.features).T

    def values(self, w: Numbers) -> Numbers:
        """Φw."""
        if self._is_sparse and self.is_linear:
            return self._sparse_product(self.instance.X, w)
        return unpack(self.features * self.arithmetic.pack(w))

    def times(self, c: Numbers) -> Numbers:
        """Kc."""
        if self.is_linear:
            return self.values(self.weights(c))
        n, pack = self.instance.n, self.arithmetic.pack
        used = (c != 0).any(axis=1)
        total = self.arithmetic.matrix(*c.shape)
        for columns, panel in self._panels:
            if used[columns].any():
                total += panel * pack(c[columns])
        missing = np.flatnonzero(used & ~self._kept)
        for part in self.panels(len(missing), max(1, PANEL_ENTRIES // n)):
            columns = missing[part]
            panel = pack(self.block(None, columns))
            total += panel * pack(c[columns])
            if (self._kept.sum() + len(columns)) * n <= KEPT_ENTRIES:
                self._panels.append((columns, panel))
                self._kept[columns] = True
        return self._with_uncertainty(unpack(total), c)

    def panels(self, count: int, width: int) -> Iterator[slice]:
        for start in range(0, count, width):
            self.progress(Counted(start, count, "bounding the kernel's values: ", " points done"))
            yield slice(start, start + width)

    def block(self, rows: Indices | None, columns: Indices) -> Numbers:
        """K[rows, columns]; None is every row."""
        formula, which = self.formula, slice(None) if rows is None else rows
        if formula is None:
            return np.asarray(self.arithmetic.numbers(self.instance.K[:, columns][which]))
        inner = self._inner_products(rows, columns)
        if self.is_linear:
            return inner
        if formula.radial:
            norms, factor = self._squared_norms / 2, 2 * arb(formula.gamma)
            entry = elementwise(lambda xz, x, z: ((xz - x - z) * factor).exp(), 3)
            return np.asarray(entry(inner, norms[which, None], norms[columns]))
        gamma, coef0 = self.arithmetic.numbers(np.array([formula.gamma, formula.coef0]))
        return np.asarray(power(inner * gamma + coef0, formula.degree))

    @cached_property
    def features(self) -> Any:
        """The matrix Φ of `Kernel.features`, with K = ΦΦᵀ."""
        formula, X = self.formula, self.instance.X
        if formula is None or self.is_linear:
            return self._X
        Z = balls(dense(X)) * arb(formula.gamma).sqrt()
        Z = np.column_stack([Z, np.full(len(Z), arb(formula.coef0).sqrt())])
        monomials, counts = formula.monomials(X.shape[1])
        Phi = np.array([arb(count).sqrt() for count in counts])
        for factor in monomials.T:
            Phi = Phi * Z[:, factor]
        return BALLS.pack(Phi)

    @cached_property
    def _is_sparse(self) -> bool:
        X = self.instance.X
        return bool(sparse.issparse(X) and X.nnz < SPARSE_DENSITY * X.shape[0] * X.shape[1])

    @cached_property
    def _X(self) -> Any:
        return self.arithmetic.pack(dense(self.instance.X))

    @cached_property
    def _squared_norms(self) -> Numbers:
        X = sparse.coo_array(self.instance.X)
        norms = zeros(X.shape[0])
        np.add.at(norms, X.row, balls(X.data) ** 2)
        return np.asarray(balls(norms))

    def _inner_products(self, rows: Indices | None, columns: Indices) -> Numbers:
        X, pack, numbers = self.instance.X, self.arithmetic.pack, self.arithmetic.numbers
        if not self._is_sparse:
            left = self._X if rows is None else pack(dense(X[rows]))
            return unpack(left * pack(dense(X[columns]).T))
        A, B = sparse.csc_array(X if rows is None else X[rows]), sparse.csc_array(X[columns])
        inner = zeros(A.shape[0], B.shape[0])
        for j in np.flatnonzero((np.diff(A.indptr) > 0) & (np.diff(B.indptr) > 0)):
            a, b = slice(*A.indptr[j : j + 2]), slice(*B.indptr[j : j + 2])
            products = np.outer(numbers(A.data[a]), numbers(B.data[b]))
            inner[np.ix_(A.indices[a], B.indices[b])] += products
        return inner

    def _sparse_product(self, A: Any, v: Numbers) -> Numbers:
        A = sparse.coo_array(A)
        product = zeros(A.shape[0], v.shape[1])
        np.add.at(product, A.row, self.arithmetic.numbers(A.data)[:, None] * v[A.col])
        return product

    def _with_uncertainty(self, values: Numbers, c: Numbers) -> Numbers:
        """|((K′ − K) c)ᵢ| ≤ ε √Kᵢᵢ √(Σ Kⱼⱼ cⱼ²), by Cauchy and Schwarz."""
        if not self.uncertainty:
            return values
        diagonal = balls(np.abs(self.instance.diagonal))[:, None]
        squares = diagonal * (diagonal * c * c).sum(axis=0)
        spread = arb(0, 1) * rational(self.uncertainty)
        return np.asarray(values + elementwise(lambda x: x.abs_upper().sqrt() * spread)(squares))

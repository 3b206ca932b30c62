"""Tiny problems with the linear kernel, in exact arithmetic."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from derivations import symbols
from derivations.machine.matrices import evaluate
from derivations.machine.reals import prove
from derivations.step08_kkt import optimal
from derivations.symbols import C_i, K, Phi, Y, alpha, alpha_i, m_i, one, weights


def column(entries: Any) -> Any:
    return np.array([sp.sympify(value) for value in entries], dtype=object).reshape(-1, 1)


@dataclass(frozen=True)
class Example:
    X: list[list[Any]]
    y: list[int]
    C: Any
    weights: list[Any] | None = None

    def at(self, expression: Any, point: dict[Any, Any]) -> Any:
        """An expression's value on these data: a number, or the list of a vector's entries."""
        X, ones = np.array(sp.Matrix(self.X)), [1] * len(self.y)
        values = {Phi: X, K: X @ X.T, Y: np.diag(self.y), symbols.C: self.C, symbols.n: len(self.y)}
        vectors = {one: ones, weights: self.weights or ones} | point
        values |= {s: column(v) if isinstance(v, list) else v for s, v in vectors.items()}
        result = evaluate(expression, values)
        return list(result.ravel()) if isinstance(result, np.ndarray) else result

    def margins(self, alphas: list[Any], b: Any = 0) -> Any:
        return self.at(Y * (K * Y * alpha + symbols.b * one), {alpha: alphas, symbols.b: b})

    def is_optimal(self, alphas: list[Any], b: Any = None) -> Any:
        """The KKT conditions, with an intercept if b is given."""
        costs, margins = self.at(symbols.C * weights, {}), self.margins(alphas, b or 0)
        rows = zip(alphas, margins, costs, strict=True)
        points = [optimal().subs({alpha_i: a, m_i: m, C_i: cost}) for a, m, cost in rows]
        return sp.And(*points, b is None or sp.Eq(np.dot(alphas, self.y), 0))

    @property
    def unknowns(self) -> list[Any]:
        return list(sp.symbols(f"alpha1:{len(self.y) + 1}", real=True))

    def has_only_solution(self, alphas: list[Any]) -> None:
        """Prove that this α solves the problem without an intercept, and that no other does."""
        prove(sp.Equivalent(self.is_optimal(self.unknowns), equal(self.unknowns, alphas)))


def equal(left: list[Any], right: list[Any]) -> Any:
    return sp.And(*(sp.Eq(a, b) for a, b in zip(left, right, strict=True)))


A = Example([[1, 0], [-1, 1]], [1, -1], C=10)
B = Example([[1], [-1]], [1, -1], C=1)

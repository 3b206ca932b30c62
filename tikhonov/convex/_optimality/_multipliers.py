"""Signs, complementarity, stationarity and the gap, for the multipliers that an answer has.

    f(x) − inf L(·, λ) = Σ ⟨λ, g(x)⟩ + [L(x, λ) − inf L(·, λ)].

So each product is held to the gap that is allowed, and so is the bracket. That is stationarity in
a form that needs no derivative. The infimum keeps each requirement that has no multiplier, and lets
each unknown move by its size: over all x, the least rounding in λ would make it −∞.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex._cones import outside
from tikhonov.convex._optimality._affine_form import Affine, Evaluation
from tikhonov.convex._optimality._feasibility import SENSITIVITY, Residual, infeasibility
from tikhonov.convex._optimality._own_solves import OwnProblem
from tikhonov.convex._optimality._requirements import Requirement, Stack
from tikhonov.convex._optimality._sizes import Sizes
from tikhonov.convex._solving._search import SOUND
from tikhonov.model import Array, Enclosure, product

# When stationarity fails, each variable gets a solve of its own, up to this many.
MAX_VARIABLES = 20

# Each row of a variable is tried alone, to name those that are not stationary.
MAX_ROWS_TRIED = 100

# The share of the gap that need not be resolved.
TRACE = 1e-3


class Multipliers:
    """`given` are by a constraint's id. Within `gap` passes, and beyond `plain` fails."""

    def __init__(
        self, stack: Stack, at: Evaluation, sizes: Sizes, given: dict[int, list[Array]]
    ) -> None:
        self._stack, self._at, self._sizes = stack, at, sizes
        self._priced = dict.fromkeys(r for r in stack.requirements if r.constraint.id in given)
        self._duals = np.zeros(len(stack.rows.b))
        for each in self._priced:
            self._duals[each.rows] = np.concatenate([d.ravel() for d in given[each.constraint.id]])

    @property
    def terms(self) -> float:
        """The size of the Lagrangian's terms."""
        return float(self._sizes.reach[0] + np.abs(self._duals) @ self._sizes.reach)

    def residuals(
        self, gap: float, plain: float, *, by_variable: bool = True
    ) -> Iterator[Residual]:
        names, g, total = self._stack.names, self._at.of(self._stack.rows), Enclosure.of(0.0)
        for each in self._priced:
            name, products = names[each.constraint], self._products(each, g)
            total += products.sum()
            if each.kind != "equation":
                formula = "λ ≥ 0" if each.kind == "inequality" else "λ in the dual cone"
                yield Residual(f"sign of {name}", formula, self._signs(each), plain, gap)
                yield Residual(f"complementarity of {name}", "λ g(x) = 0", products, plain, gap)

        variables = self._stack.problem.variables()
        descent, shares = self._descent(variables, gap)
        is_named = by_variable and len(variables) <= MAX_VARIABLES
        for group in [[variable] for variable in variables] if is_named else [variables]:
            is_known = descent.upper <= gap or len(group) == len(variables)
            fall, own = (descent, shares) if is_known else self._descent(group, gap)
            name = names[group[0]] if len(group) == 1 else "the variables"
            formula = f"no other value of {name} lowers the Lagrangian"
            yield Residual(f"stationarity in {name}", formula, fall, plain, gap, own)
        yield Residual("duality gap", "f(x) = inf L(·, λ)", total + descent, plain, gap)

    def _signs(self, each: Requirement) -> Enclosure:
        """What a multiplier of the wrong sign could add to the Lagrangian."""
        parts = each.parts(self._duals)
        wrong = outside(each.constraint, parts, dual=True) if each.kind == "cone" else -parts[0]
        return Enclosure.of(wrong * each.by_cone(self._sizes.reach, np.maximum))

    def _products(self, each: Requirement, g: Enclosure) -> Enclosure:
        """|⟨λ, g(x)⟩|. Slack that no move of the unknowns could use up is not counted."""
        duals = self._duals
        middle = each.by_cone(np.where(duals == 0, 0, duals * g.middle))
        radius = each.by_cone(np.abs(duals) * np.nan_to_num(g.radius, posinf=0))
        most = each.by_cone(np.abs(duals) * self._sizes.reach)
        return abs(Enclosure.around(middle, radius)).minimum(most)

    def _descent(self, free: list[Any], gap: float) -> tuple[Enclosure, Array | None]:
        """By how much L can fall as these variables move; and of one variable, each row's share.

        The lower end is the fall to a point that a solver found, which anyone can evaluate.
        """
        stack, at, radius = self._stack, self._at, self._sizes.unknowns
        weights, lagrangian = self._lagrangian(gap)
        kept = [
            each.constraint
            for each in stack.requirements
            if each not in self._priced and each.constraint.is_dcp()
        ]
        fixed = stack.form.by_variable(at.x)
        for variable in free:
            del fixed[variable.id]
        own = OwnProblem(stack, lagrangian, kept, fixed=fixed, box=(at.x - radius, at.x + radius))
        terms = Affine(stack.rows.M, np.zeros(len(weights)))
        is_used = weights != 0

        def value(point: Evaluation) -> Enclosure:
            products: Enclosure = point.of(terms)[is_used] * weights[is_used]
            return products.sum()

        here, least, most, lowest = value(at), 0.0, np.inf, at.x
        size = max(self.terms, gap / SOUND)
        for x, answer in chain(
            own.answers(size, radius), own.answers(size), own.answers(size, radius, "SCS")
        ):
            there = Evaluation(stack.form, x := np.where(np.isnan(x), at.x, x))
            fall, is_sound = here - value(there), answer.error <= SOUND
            prices = answer.values.multipliers
            miss, worth = infeasibility(stack, there, self._sizes.reach, prices, self._priced)
            if is_sound:
                most = min(most, fall.upper + answer.doubt + TRACE * gap)
            sure = fall.lower - SENSITIVITY * (worth + miss * self.terms)
            if sure > least and (is_sound or miss <= 0):
                least, lowest = float(sure), x
            if most <= gap / 10 or most <= 1.1 * least:
                break
        shares = self._shares(free[0], value, lowest) if len(free) == 1 and least > gap else None
        # An answer that is worse than a point we know bounds nothing. The given point may itself
        # gain a little by missing a row that is kept.
        known = least - TRACE * gap if least or not kept else -gap
        return Enclosure(least, max(most, 0) if most >= known else np.inf), shares

    def _lagrangian(self, gap: float) -> tuple[Array, Any]:
        """Each row's weight in L, and L as a cvxpy expression."""
        stack, form = self._stack, self._stack.form
        weights = -self._duals
        weights[0] = 1
        # Signs have a check of their own, and a wrong one must not make L concave here. Nor can a
        # solver resolve a curved term whose whole size is a trace of the gap.
        is_curved = np.diff(stack.rows.M[:, form.unknowns :].indptr) > 0
        is_curved[0] = False
        weights[is_curved & (self._duals * self._sizes.reach <= TRACE * gap / len(weights))] = 0
        slopes = product(sparse.csr_array(stack.rows.M.T), weights)

        terms = []
        for variable in stack.problem.variables():
            entries = form.entries[variable.id]
            shares = 1 / np.bincount(entries.ravel() + 1)[entries + 1]  # of equal entries
            terms.append(cp.multiply(shares * np.where(entries < 0, 0, slopes[entries]), variable))
        for node, columns, _ in form.atoms:
            if (rows := np.flatnonzero(slopes[columns])).size == node.size:
                terms.append(cp.multiply(slopes[columns].reshape(node.shape), node))
            elif rows.size:
                terms.append(slopes[columns][rows] @ cp.vec(node, order="C")[rows])
        return weights, sum(map(cp.sum, terms))

    def _shares(self, variable: cp.Variable, value: Any, lowest: Array) -> Array:
        """What each row of the variable gains by moving alone, for those that move the most."""
        x, entries = self._at.x, np.atleast_1d(self._stack.form.entries[variable.id])
        moves = np.append(np.abs(lowest - x) / self._sizes.unknowns, 0)[entries]
        shares, here = np.zeros(len(entries)), value(self._at).middle
        for row in np.argsort(-moves.reshape(len(entries), -1).max(axis=1))[:MAX_ROWS_TRIED]:
            moved, own = x.copy(), entries[row][entries[row] >= 0]
            moved[own] = lowest[own]
            shares[row] = here - value(Evaluation(self._stack.form, moved)).middle
        return np.nan_to_num(shares).clip(0)

"""The infimum of the Lagrangian over the primal variables, which is the dual function.

Conjugates open each curved function, until L is a value plus Σ ⟨gradient, x⟩. The infimum is that
value where every gradient is zero, and −∞ elsewhere. So x is the multiplier of its own equation.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from tikhonov.duality._steps._conjugates import RULES, Conjugate, NewVariable, dual_cone
from tikhonov.symbols import (
    Alphabet,
    Applied,
    Constraint,
    Expr,
    Program,
    Sentence,
    Symbol,
    applied,
    at_most,
    axes_of,
    equal,
    functions_in,
    gradient,
    inner,
    is_nonnegative,
    is_positive,
    tree_of,
    weight_of,
)

# Their conjugates have an infinite slope at the bounds of their domains.
STEEP_AT_THE_BOUNDS = "exp", "log", "logistic", "power"


class Opened(NamedTuple):
    function: Applied
    weight: Expr  # μ
    conjugate: Conjugate
    variables: list[Symbol]  # that it brought


@dataclass
class Infimum:
    """`dual` is a maximum, in which nothing has been eliminated."""

    primal: Program
    alphabet: Alphabet
    opened: list[Opened] = field(default_factory=list)
    never_active: list[Symbol] = field(default_factory=list)  # multipliers in the dual

    def __post_init__(self) -> None:
        self._unknowns = frozenset(variables := self.primal.variables)
        self._L = self.primal.lagrangian
        curved = {x for h in functions_in(self._L) for x in h.symbols}
        self._linear = {x: gradient(self._L, x) for x in variables if x not in curved}
        self._shifts: dict[Symbol, Expr] = {}
        while (h := next(filter(self._is_curved, self._L.heads), None)) is not None:
            assert isinstance(h, Applied)
            self._open(h)
        self.gradients = {x: gradient(self._L, x) for x in variables}
        self.dual = self._dual()

    def _is_curved(self, head: object) -> bool:
        return isinstance(head, Applied) and not self._unknowns.isdisjoint(head.symbols)

    def _open(self, h: Applied) -> None:
        weight = weight_of(h, self._L)
        self._L -= inner(weight, h)
        weight = self._as_stationarity_fixes_it(weight, h)
        if (parts := self._around_one_point(h, weight)) is not None:
            self._L += inner(weight, parts)
            return

        def meaning() -> Sentence:
            return "a dual variable of the term ", tree_of(Expr.of(h))

        new = NewVariable(lambda symbol, pool: self.alphabet.invent(symbol, pool, meaning))
        mu = weight * h.curvature
        conjugate = RULES[h.function](h, mu, new)
        for u, s in conjugate.slopes:
            self._L += inner(s, u)
            # The problem is convex only as h is monotone wherever a curved argument lies.
            if bend := dict(zip(h.arguments, h.bends, strict=True)).get(u):
                conjugate.domain.append(at_most(0, s * bend))
        self._L -= Expr.of(conjugate.value).summed_to()
        self.opened.append(Opened(h, mu, conjugate, new.made))

    def _as_stationarity_fixes_it(self, weight: Expr, h: Applied) -> Expr:
        """If weight = rest + k ∂L/∂x, then x + kh can stand for x, and h is left with the rest."""
        for x, equation in self._linear.items():
            if not (weight.variables and equation.variables == weight.variables):
                continue
            if equation.rank not in (0, weight.rank):
                continue
            own = Expr.of(equation, weight.shape)
            term, a = next(iter(own.variable_part.terms.items()))
            k = weight.terms.get(term, 0) / a
            rest = weight - own.scaled(k)
            if not rest.variables and is_nonnegative(rest * h.curvature):
                shift = Expr.of(h).summed_to(range(equation.rank)) * k
                self._shifts[x] = self._shifts.get(x, 0) + shift
                return rest
        return weight

    def _around_one_point(self, h: Applied, weight: Expr) -> Expr | None:
        """Σ αᵢ‖xᵢ − a‖² is multiplied out, which leaves one square, ‖a‖², of weight Σ αᵢ."""
        if h.function != "square" or not weight.variables or any(h.bends):
            return None
        (u,) = h.arguments
        centre = u.variable_part
        is_one_point = len(centre.terms) == len(centre.heads) == 1 and len(axes_of(centre)) < u.rank
        if not is_one_point:
            return None
        return (u - centre) * (u + centre) + applied("square", centre)

    def _dual(self) -> Program:
        constraints, known = [], {}
        for c in self.primal.constraints:
            if sign := dual_cone(c.relation, c.multipliers):
                constraints.append(Constraint.of(sign))
        for each in self.opened:
            constraints += (own := [Constraint.of(relation) for relation in each.conjugate.domain])
            if each.function.function in STEEP_AT_THE_BOUNDS and is_positive(each.weight):
                self.never_active += [c.multipliers[0] for c in own if not any(each.function.bends)]
        for x, slope in self.gradients.items():
            price = x
            if x in self._shifts:
                price = Symbol("", x.shape, x.facts, is_variable=True)
                known[x] = Expr.of(price) - self._shifts[x]
            constraints.append(Constraint(equal(0, slope), (price,)))
        value = self._L.part(lambda e: self._unknowns.isdisjoint(e.variables))
        return Program(-1, value, tuple(constraints), {**self.primal.known, **known})

"""What complementarity says of each row, as in 0 < αᵢ < C ⇒ mᵢ = 1."""

from collections.abc import Iterator
from typing import Any

from tikhonov.duality._steps._conjugates import Kink
from tikhonov.duality._steps._infimum import Infimum
from tikhonov.symbols import (
    Alphabet,
    Constraint,
    Expr,
    Fact,
    Program,
    Sentence,
    Symbol,
    Tree,
    is_positive,
    solved,
    tree_of,
    trees,
)

SUPPORT = ". They are the support vectors."
FLIPPED = {"≤": "≥", "≥": "≤", "<": ">", ">": "<", "=": "="}


class Consequences:
    """`dual` is as it is printed."""

    def __init__(self, infimum: Infimum, dual: Program, alphabet: Alphabet) -> None:
        self._infimum, self._dual, self._alphabet = infimum, dual, alphabet
        self._margins: dict[Expr, Expr] = {}
        self.implications: list[Tree] = []
        for c in infimum.primal.constraints:
            is_bound = all(len(e.heads) == 1 for e in c.relation.g[0].variable_part.summands())
            if c.relation.cone == "≤" and c.relation.g[0].shape and not is_bound:
                kink = self._with_its_slack(c)
                self.implications += self._at_a_kink(kink) if kink else self._of_a_row(c)
        for each in infimum.opened:
            if (kink := each.conjugate.kink) and kink.s.shape:
                self.implications += self._at_a_kink(kink)

    def support_vectors(self) -> Iterator[Sentence]:
        """Where a variable is a sum over rows, of which the multipliers leave out some."""
        shown = {t.setting for tree in self.implications for t in tree.walk() if t.op == "name"}
        for w in self._infimum.primal.variables:
            value = self._dual.resolved(Expr.of(w))
            multipliers = sorted(value.variables, key=lambda v: v.key)
            is_sum_of_rows = value and all(
                [len(at) for head, at in term if head in multipliers] == [1]
                and all(min(at) >= value.rank for head, at in term if head in multipliers)
                for term in value.terms
            )
            are_alike = set(multipliers) <= shown and len({m.shape for m in multipliers}) == 1
            if is_sum_of_rows and are_alike:
                either = [
                    part for m in multipliers for part in (" or ", _entry(Expr.of(m), "≠", 0))
                ]
                yield "Only the rows with ", *either[1:], " enter ", trees.name(w), SUPPORT

    def _with_its_slack(self, c: Constraint) -> Kink | None:
        """Of r + ξ ≥ 0, where ξ ≥ 0 has a price and no other use: stationarity is α + ζ = C."""
        (g,), (alpha,) = c.relation.g, c.multipliers
        for other in self._infimum.primal.constraints:
            xi = other.relation.g[0].head
            if other.relation.cone != "≤" or not isinstance(xi, Symbol) or xi not in g.variables:
                continue
            equation, (zeta,) = self._infimum.gradients[xi], other.multipliers
            slack = g.part(lambda e, xi=xi: xi in e.symbols)  # type: ignore[misc]
            if equation.variables == {alpha, zeta} and slack == Expr.of(xi):
                high = Expr.of(solved(equation, alpha)) + zeta
                return Kink(Expr.of(alpha), 0 * g, high, slack - g)
        return None

    def _of_a_row(self, c: Constraint) -> list[Tree]:
        alpha, (g,) = self._dual.resolved(Expr.of(c.multipliers[0])), c.relation.g
        if not alpha.variables:
            return []
        return [
            _implies(_entry(alpha, ">", 0), self._margin(g, "=")),
            _implies(self._margin(g, ">"), _entry(alpha, "=", 0)),
        ]

    def _at_a_kink(self, kink: Kink) -> list[Tree]:
        s, low, high = (self._dual.resolved(e) for e in kink[:3])
        if not s.variables:
            return []
        at_low, at_high = _entry(s, "=", low), _entry(s, "=", high)
        is_open = is_positive(high - low)  # or else s may be at both ends
        return [
            _implies(at_low if is_open else _entry(s, "<", high), self._margin(kink.u, "≤")),
            _implies(_between(low, s, high), self._margin(kink.u, "=")),
            _implies(at_high if is_open else _entry(s, ">", low), self._margin(kink.u, "≥")),
            _implies(self._margin(kink.u, "<"), at_low),
            _implies(self._margin(kink.u, ">"), at_high),
        ]

    def _margin(self, u: Expr, sign: str) -> Tree:
        """u against 0, with a letter for the part of it that the data act on."""
        own = u.part(lambda e: e.variables and len(e.heads) > 1) or u.variable_part
        if not all(any(Fact.SIGNS in head.facts for head in e.heads) for e in own.summands()):
            own = (
                u.part(lambda e: e.variables and (len(e.heads) > 1 or not e.heads[0].shape)) or own
            )
        rest = own - u
        if own.begins_with_minus:
            own, rest, sign = -own, -rest, FLIPPED[sign]
        if own.head is None and own not in self._margins:
            m = self._alphabet.abbreviate(
                Symbol("", u.shape), "m r g" if u.rank == 1 else "M R G", lambda: (tree_of(own),)
            )
            self._margins[own] = Expr.of(m)
        return _entry(self._margins.get(own, own), sign, rest)


def _entry(left: Expr, sign: str, right: Any) -> Tree:
    right = Expr.of(right, left.shape)
    if left.is_all_minus:
        left, sign, right = -left, FLIPPED.get(sign, sign), -right
    return Tree("entry", (trees.compared(tree_of(left), sign, tree_of(right, fill=False)),))


def _between(low: Expr, s: Expr, high: Expr) -> Tree:
    if s.is_all_minus:
        low, s, high = -high, -s, -low
    chain = trees.compared(
        tree_of(low, fill=False), "<", tree_of(s), "<", tree_of(high, fill=False)
    )
    return Tree("entry", (chain,))


def _implies(condition: Tree, consequence: Tree) -> Tree:
    return trees.compared(condition, "⇒", consequence)

"""What a textbook eliminates: w, from its own stationarity, and a multiplier that is a slack."""

from typing import Any

import numpy as np

from tikhonov.convex import kind, substituted
from tikhonov.duality._symbols import is_symmetric
from tikhonov.duality._terms import MINUS, built, like, sides, simplified, terms
from tikhonov.model import dense


class EliminatedDual:
    """max `value`, subject to `domain` and to each of `equations` being zero."""

    def __init__(self, value: Any, domain: list[Any], equations: list[tuple[Any, Any]]) -> None:
        self.value, self.domain = simplified(value), domain
        self.equations = {id(x): (x, simplified(gradient)) for x, gradient in equations}

    def eliminate(self, variables: list[Any], *, only_slacks: bool = False) -> None:
        """Those that an equation gives outright. A slack is in no other, nor in the value."""
        for v in variables:
            holding = [pair for pair in self.equations.values() if _has(pair[1], v)]
            is_alone = all(len(equation.variables()) == 1 for _, equation in holding)
            if only_slacks and (len(holding) > 1 or is_alone or _has(self.value, v)):
                continue
            for x, equation in holding:
                if (
                    is_symmetric(v) == is_symmetric(x)
                    and (found := solved(equation, v)) is not None
                ):
                    self._substitute(x, v, found)
                    break

    def eliminate_behind_a_matrix(self, x: Any, copy: Any) -> None:
        """K(c − v) = 0 leaves c open, but only by what cᵀKc does not see: c = v will do."""
        summands = terms(self.equations[id(x)][1]) if id(x) in self.equations else []
        if len(summands) == 1 and kind(summands[0].body) == "mulexpression":
            matrix, inside = summands[0].body.args
            if not matrix.variables() and (found := solved(inside, copy)) is not None:
                self._substitute(x, copy, found)

    def constraints(self) -> list[Any]:
        """Each once, with no minus signs, and without those that say nothing."""
        found: dict[Any, Any] = {}
        for constraint in (*self.domain, *(each == 0 for _, each in self.equations.values())):
            if kind(constraint) not in ("equality", "inequality"):
                found[id(constraint)] = constraint.copy(list(map(simplified, constraint.args)))
                continue
            left, right = sides(constraint.expr)
            tidy = left == right if kind(constraint) == "equality" else left <= right
            is_idle = not tidy.variables() and tidy.value(tolerance=0)
            if not (is_idle and (not tidy.parameters() or (right - left).is_nonneg())):
                found.setdefault((kind(tidy), _signature(left), _signature(right)), tidy)
        return list(found.values())

    def _substitute(self, x: Any, v: Any, found: Any) -> None:
        del self.equations[id(x)]
        self.value = simplified(substituted(self.value, [(v, found)]))
        self.domain = [substituted(constraint, [(v, found)]) for constraint in self.domain]
        for place, (other, equation) in self.equations.items():
            self.equations[place] = other, simplified(substituted(equation, [(v, found)]))


def solved(equation: Any, v: Any) -> Any:
    """v, if `equation` is zero and holds it once, times numbers that are not zero. Else None."""
    summands = terms(equation)
    own = [term for term in summands if term.body is not None and _has(term.body, v)]
    if len(own) != 1 or v.shape != equation.shape:
        return None
    (term,) = own
    rest = built([t.times(MINUS) for t in summands if t is not term], v.shape)
    divisor = built([term.of(None)], ())
    if kind(term.body) == "multiply" and term.body.args[1] is v:
        divisor = divisor * term.body.args[0]
    elif term.body is not v:
        return None
    return simplified(rest / divisor) if np.all(dense(divisor.value)) else None


def _has(node: Any, v: Any) -> bool:
    return any(other is v for other in node.variables())


def _signature(side: Any) -> Any:
    return frozenset((term.number, like(term)) for term in terms(side))

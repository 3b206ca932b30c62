"""What a dual rests on besides the declarations, and how its formulas are to be read."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import sympy as sp

from tikhonov._errors import InputError
from tikhonov.symbols import (
    Acts,
    Expr,
    Program,
    Selection,
    Sentence,
    SymbolicProblem,
    Tree,
    Vec,
    functions_in,
    is_semidefinite,
    is_size,
    tree_of,
    trees,
)

BY_CONES = "We have no formula for the conjugate of {} here, so cvxpy's cones stand for it."
SLATER = (
    "The dual's value bounds the primal's. They are equal if some point keeps each curved "
    "constraint strictly, and lies inside the domain of each function."
)
SYMMETRIC_PART = (
    "A matrix that need not be symmetric counts as semidefinite if its symmetric part is."
)
ENTRY_BY_ENTRY = "Squares, quotients, log and exp of a matrix are taken entry by entry."

PIECEWISE_LINEAR = "abs", "maximum", "minimum", "max", "min", "sum_largest"


class Assumptions:
    def __init__(self, problem: SymbolicProblem, dual: Program, by_cones: list[str]) -> None:
        self._primal, self._values, self._by_cones = problem.program, problem.values, by_cones
        known = self._primal.known.values()
        outer = [*self._primal.expressions, *known, *dual.expressions]
        self._functions = list(dict.fromkeys(h for e in outer for h in functions_in(e)))
        inner = (u for h in self._functions for u in h.arguments)
        self._heads = list(dict.fromkeys(h for e in (*outer, *inner) for h in e.heads))

    def sentences(self) -> Iterator[Sentence]:
        """Those on which equal values rest."""
        forms = (h for e in self._primal.expressions for h in functions_in(e))
        matrices = {h.arguments[1] for h in forms if h.function == "quad_form"}
        for P in sorted(matrices, key=lambda P: P.key):
            if not is_semidefinite(P):
                yield "We assume that ", trees.compared(tree_of(P), "⪰", trees.number(0)), "."
        for size, least in self._least_sizes.items():
            if not size.free_symbols <= self._values.keys():
                yield "We assume that ", _at_least(size, least), "."
        yield from ((BY_CONES.format(atom),) for atom in self._by_cones)
        if not self.is_polyhedral:
            yield (SLATER,)

    def conventions(self) -> Iterator[Sentence]:
        relations = (c.relation for c in self._primal.constraints)
        if any(r.cone == "psd" and r.parts[0] != r.parts[0].T for r in relations):
            yield (SYMMETRIC_PART,)
        in_rows = {
            h for c in self._primal.constraints for g in c.relation.g for h in functions_in(g)
        }
        of_matrices = (h for h in self._functions if h.acts is Acts.ENTRYWISE and len(h.shape) == 2)
        if any(
            h.function not in (*PIECEWISE_LINEAR, "square") or h in in_rows for h in of_matrices
        ):
            yield (ENTRY_BY_ENTRY,)
        for size in self._sizes_that_matter():
            yield (
                "Here ",
                trees.compared(trees.name(size), "=", trees.number(self._values[size])),
                ".",
            )

    def require_sizes(self, values: Mapping[Any, Any], show: Any) -> None:
        for size, least in self._least_sizes.items():
            if size.subs({n: values[n] for n in size.free_symbols}) < least:
                raise InputError(f"this derivation holds only for {show(_at_least(size, least))}.")

    @property
    def is_polyhedral(self) -> bool:
        """Whether the feasible set is, and the objective is finite all over it."""
        relations = [c.relation for c in self._primal.constraints]
        in_rows = (h for r in relations for g in r.g for h in functions_in(g))
        return (
            all(r.is_comparison for r in relations)
            and all(h.function in PIECEWISE_LINEAR for h in in_rows if Expr.of(h).variables)
            and not any(h.has_a_domain for h in functions_in(self._primal.objective))
        )

    @cached_property
    def _least_sizes(self) -> dict[Any, int]:
        """No slice is empty or runs past its end, and there are k entries to be the k largest."""
        room = [n - 1 for h in self._heads for n in h.shape]
        for S in (h for h in self._heads if isinstance(h, Selection)):
            room += [S.start, S.shape[-1] - S.stop]
        for h in (h for h in self._functions if h.function.endswith("sum_largest")):
            room.append(h.arguments[0].shape[0] - sp.ceiling(h.setting))
        least: dict[Any, int] = {}
        for each in map(sp.expand, room):
            from_zero = {n: 1 + sp.Dummy(nonnegative=True) for n in each.free_symbols}
            if not sp.expand(each.subs(from_zero)).is_nonnegative:
                number, size = each.as_coeff_Add()
                least[size] = max(least.get(size, -number), -number)
        return least

    def _sizes_that_matter(self) -> list[Any]:
        """Of one problem, where vec ties them together, or a number may be one of them."""
        sizes = [size for size in self._values if is_size(size)]
        if any(isinstance(head, Vec) for head in self._heads):
            return sizes
        numbers = (a.as_coeff_Mul()[0] for e in self._primal.expressions for a in e.terms.values())
        divisors = {number.q for number in numbers} - {1, 2}
        return [size for size in sizes if self._values[size] in divisors]


def _at_least(size: Any, least: int) -> Tree:
    return trees.compared(trees.scalar(size), "≥", trees.scalar(least))

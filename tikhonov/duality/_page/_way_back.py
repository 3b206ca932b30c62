"""From an optimum of the dual to one of the primal, as formulas."""

from collections.abc import Iterator

from tikhonov.duality._page._relations import relation_tree
from tikhonov.symbols import (
    Alphabet,
    Constraint,
    Expr,
    Printer,
    Program,
    Sentence,
    Symbol,
    Tree,
    solved,
    substituted,
    tree_of,
    trees,
)

CONVENTION = (
    "An equation's multiplier has the sign that cvxpy gives it: it multiplies the left side less "
    "the right, in the Lagrangian of a minimum."
)


class WayBack:
    """A multiplier of the dual that is a primal variable, but for a factor, is called that."""

    def __init__(self, primal: Program, dual: Program, alphabet: Alphabet) -> None:
        self._primal, self._dual, self._alphabet = primal, dual, alphabet
        self._constraints = {m: c for c in dual.constraints for m in c.multipliers}
        self._as_variables: dict[Symbol, Expr] = {}
        self._variable_of: dict[Symbol, Symbol] = {}
        for x in primal.variables:
            value = dual.resolved(Expr.of(x))
            price = value.heads[0] if len(value.terms) == len(value.heads) == 1 else None
            if not isinstance(price, Symbol) or price in self._variable_of:
                continue
            is_alone = price in self._constraints and len(self._constraints[price].multipliers) == 1
            if is_alone and (back := solved(value - x, price)):
                self._as_variables[price], self._variable_of[price] = back, x

    def labels(self) -> list[str]:
        """For each constraint, the variable that is its multiplier, or else its formula."""
        text, labels = Printer(self._alphabet, latex=False), list[str]()
        for c in self._dual.constraints:
            x = self._variable_of.get(c.multipliers[0])
            label = text(relation_tree(c.relation)) if x is None else self._alphabet.names[x]
            labels.append(label if label not in labels else f"{label} ({len(labels)})")
        return labels

    def formulas(self) -> Iterator[Tree]:
        multipliers = [m for c in self._primal.constraints for m in c.multipliers]
        for x in (*self._primal.variables, *(m for m in multipliers if m in self._dual.known)):
            if x not in self._variable_of.values():
                value = substituted(self._dual.resolved(Expr.of(x)), self._as_variables)
                for price in value.variables & self._constraints.keys():
                    self._define(price)
                yield trees.compared(trees.name(x), "=", tree_of(value, fill=False))

    def sentences(self) -> Iterator[Sentence]:
        for price, back in self._as_variables.items():
            yield (
                tree_of(back),
                " is the multiplier of ",
                self._shown(self._constraints[price]),
                ".",
            )
        if any(self._constraints[price].relation.cone == "=" for price in self._as_variables):
            yield (CONVENTION,)

    def _define(self, price: Symbol) -> None:
        c = self._constraints[price]

        def meaning() -> Sentence:
            place = f"part {c.multipliers.index(price) + 1} of " if len(c.multipliers) > 1 else ""
            return f"{place}the multiplier of ", self._shown(c)

        self._alphabet.define(price, meaning)

    def _shown(self, c: Constraint) -> Tree:
        return relation_tree(c.relation)

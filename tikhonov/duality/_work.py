"""The steps from a problem in symbols to its dual, and to the sections of its page."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from tikhonov._errors import InputError
from tikhonov.duality._in_numbers._source import DualSource
from tikhonov.duality._page._assumptions import Assumptions
from tikhonov.duality._page._conditions import kkt_conditions, lagrangian, names_of
from tikhonov.duality._page._consequences import Consequences
from tikhonov.duality._page._layout import Row, Section
from tikhonov.duality._page._relations import chained, relation_tree
from tikhonov.duality._page._way_back import WayBack
from tikhonov.duality._steps._elimination import for_a_reader, for_a_solver, tidied
from tikhonov.duality._steps._infimum import Infimum
from tikhonov.duality._steps._kernel_trick import (
    as_printed,
    functions_at_a_new_point,
    with_gram_matrices,
)
from tikhonov.symbols import (
    Expr,
    NoFormula,
    Sentence,
    Symbol,
    SymbolicProblem,
    Tree,
    in_blocks,
    tree_of,
    trees,
)


class Work:
    """`read(by_cones)` gives the problem, with the atoms of those kinds written by their cones."""

    def __init__(self, read: Callable[[Collection[str]], SymbolicProblem]) -> None:
        self.by_cones: list[str] = []
        while True:
            try:
                self.problem = read(self.by_cones)
                self.infimum = Infimum(self.problem.program, self.problem.alphabet)
                break
            except NoFormula as missing:
                if missing.atom in self.by_cones:
                    raise InputError(f"we have no rule for {missing.atom} here.") from None
                self.by_cones.append(missing.atom)
        self.primal, self.alphabet = self.problem.program, self.problem.alphabet
        self.reduced = for_a_solver(
            self.infimum, in_blocks(self.infimum.dual, self.problem.part_of)
        )
        self.printed = tidied(for_a_reader(self.infimum, self.reduced).mapped(with_gram_matrices))

    @cached_property
    def source(self) -> DualSource:
        dual = tidied(self.reduced.mapped(with_gram_matrices))
        return DualSource(self.problem, dual, WayBack(self.primal, dual, self.alphabet).labels())

    @cached_property
    def lagrangian(self) -> Tree:
        return lagrangian(self.primal)

    @cached_property
    def conditions(self) -> list[tuple[Sentence, Tree]]:
        return list(kkt_conditions(self.infimum, self.printed))

    @cached_property
    def consequences(self) -> Consequences:
        return Consequences(self.infimum, self.printed, self.alphabet)

    @cached_property
    def assumptions(self) -> Assumptions:
        return Assumptions(self.problem, self.printed, self.by_cones)

    def dual_section(self) -> Section:
        relations = [as_printed(c.relation) for c in self.printed.constraints]
        rows = [Row((), tree) for tree in chained(relations)]
        return Section(
            "Dual", program_rows(-self.primal.sign, self.printed.objective * self.primal.sign, rows)
        )

    def sections(self) -> Iterator[Section]:
        primal, alphabet = self.primal, self.alphabet
        rows = [
            Row((), relation_tree(c.relation), names_of(c.multipliers)) for c in primal.constraints
        ]
        yield Section("Primal", program_rows(primal.sign, primal.objective, rows))
        L = alphabet.abbreviate(Symbol(""), "L ℒ")
        yield Section("Lagrangian", [Row((), trees.compared(trees.name(L), "=", self.lagrangian))])
        yield Section("KKT conditions", [Row(name, tree) for name, tree in self.conditions])
        yield self.dual_section()
        back = WayBack(primal, self.printed, alphabet)
        formulas = [*back.formulas(), *functions_at_a_new_point(primal, self.printed, alphabet)]
        yield Section(
            "From the dual to the primal",
            [Row((), tree) for tree in formulas],
            list(back.sentences()),
        )
        if implications := self.consequences.implications:
            support = list(self.consequences.support_vectors())
            yield Section("Consequences", [Row((), tree) for tree in implications], support)


def program_rows(sign: int, objective: Expr, constraints: Sequence[Row]) -> list[Row]:
    first = Row(("minimize" if sign > 0 else "maximize",), tree_of(objective))
    return [
        first,
        *(
            row._replace(label=("subject to",) if k == 0 else ())
            for k, row in enumerate(constraints)
        ),
    ]

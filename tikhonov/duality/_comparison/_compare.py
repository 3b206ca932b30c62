"""A user's dual, set beside the one that is derived from their primal."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.duality._comparison._canonical import multiple
from tikhonov.duality._comparison._edits import Edit, Rows, Terms, edited, edits
from tikhonov.duality._comparison._forms import Dual, forms
from tikhonov.duality._comparison._matching import Change, have_like_variables, nearest_changes
from tikhonov.duality._derivation import Page
from tikhonov.duality._in_numbers._recovery import numbers_of
from tikhonov.duality._in_numbers._source import DualSource
from tikhonov.duality._page._layout import Row, Section, as_text, sentence_text
from tikhonov.duality._page._relations import chained
from tikhonov.duality._steps._kernel_trick import with_gram_matrices
from tikhonov.duality._work import Work, program_rows
from tikhonov.symbols import (
    Alphabet,
    Expr,
    Given,
    NoFormula,
    Printer,
    Relation,
    SymbolicProblem,
    is_positive,
    is_size,
    read_builder,
    sided,
    tree_of,
    trees,
)

LINEAR = "The primal's constraints are linear, so the two values are equal if either is finite."
OTHER_VARIABLES = "its variables are not those of the derived dual"


class NotComparable(Exception):
    """With the cause."""


class Match(NamedTuple):
    theirs: Dual
    right: Dual  # the derived dual, in their variables
    change: Change
    edits: list[Edit]
    strain: int  # how much was done to bring them together

    @property
    def rewriting(self) -> int:
        """One for each edit, and one for each term that needs more than a factor."""
        terms = [e for e in self.edits if isinstance(e, Terms) and multiple(*e) is None]
        return len(self.edits) + sum(len(edit.theirs.terms) for edit in terms)

    @property
    def signs_turned(self) -> int:
        factors = (multiple(*edit) for edit in self.edits if isinstance(edit, Terms))
        return sum(factor is not None and factor.could_extract_minus_sign() for factor in factors)


class Comparison:
    """With no `edits`, the builder is the dual of the primal for every size and value."""

    def __init__(
        self, builder: Callable[..., Any], primal: Callable[..., Any], given: Given
    ) -> None:
        self._given = given
        try:
            self._work = Work(
                lambda cones: read_builder(primal, given, Alphabet(), cones, "`against`")
            )
            self._read = read_builder(builder, given, Alphabet())
        except NoFormula as error:
            raise NotComparable(f"we have no formula for {error.atom}") from None
        except InputError as error:
            raise NotComparable(str(error).rstrip(".")) from None
        self._match = self._nearest()
        self._show = Printer(self._read.alphabet, latex=False)
        self.edits = self._match.edits
        self.is_negated = self._read.program.sign == self._work.primal.sign

    def how_they_correspond(self) -> list[str]:
        """Anything more than other names."""
        changed = {v: e for v, e in self._match.change.items() if e.head is None}
        parts = [
            f"your {self._show(trees.name(v))} is eliminated" for v in self._match.theirs.eliminated
        ]
        if changed:
            Page(self._work)  # gives the letters that the reader would see there
            show = Printer(self._work.alphabet, latex=False)
            parts += [
                f"the derived {show(trees.name(v))} is your {self._text(e)}"
                for v, e in changed.items()
            ]
        return parts

    def assumptions(self) -> list[str]:
        """What equal values rest on besides."""
        show = Printer(self._work.alphabet, latex=False)
        found = [sentence_text(remark, show) for remark in self._work.assumptions.sentences()]
        return [*found, LINEAR] if self._work.assumptions.is_polyhedral else found

    def side_by_side(self) -> dict[str, list[str]]:
        def lines(dual: Dual) -> list[str]:
            rows = [Row((), tree) for tree in chained(list(map(_tidy, dual.rows.values())))]
            sign = self._read.program.sign
            section = Section("", program_rows(sign, dual.objective.scaled(-sign), rows))
            return [line[2:] for line in as_text(section, self._show).split("\n")[1:]]

        return {"yours": lines(self._match.theirs), "derived": lines(self._match.right)}

    def difference(self, edit: Edit) -> str:
        theirs, right = (side or "nothing" for side in self._sides(edit))
        return f"you have {theirs} where the derived dual has {right}"

    def sentence(self, edit: Edit) -> str:
        """As a correction."""
        (theirs, right), match = self._sides(edit), self._match
        if isinstance(edit, Rows) and theirs and right:
            is_bound = all(r.cone == "≤" for r in (*edit.theirs, *edit.right))
            what = "bound" if is_bound else "constraint"
            return f"Your {what} is {theirs}, and should be {right}."
        if isinstance(edit, Rows):
            return f"{right} is missing." if right else f"{theirs} should not be there."
        if len(edit.theirs.terms) > 1 and (a := multiple(match.theirs.value, match.right.value)):
            return f"Your objective should be multiplied by {self._text(Expr.of(1 / a))}."
        if theirs and right:
            return f"Your objective has {theirs}, and should have {right}."
        if right:
            return f"The term {right} is missing from your objective."
        return f"The term {theirs} should not be in your objective."

    def mended(self, made: Iterable[Edit]) -> Callable[..., cp.Problem]:
        """The user's builder after these edits, in its own direction."""
        dual, seen_from_a_primal = edited(self._match.theirs, made), copy(self._read)
        seen_from_a_primal.program = replace(self._read.program, sign=-self._read.program.sign)
        program = replace(dual, relations=tuple(dual.rows.values())).program
        source = DualSource(
            seen_from_a_primal, program, list(map(str, range(len(program.constraints))))
        )

        def builder(**data: Any) -> cp.Problem:
            values = {name: datum.value for name, datum in data.items()}
            return source.problem(self._read.values | numbers_of(self._given, values))

        return builder

    def _sides(self, edit: Edit) -> list[str]:
        if isinstance(edit, Terms):
            return [
                self._text(side.scaled(-self._read.program.sign)) if side else "" for side in edit
            ]
        return [" and ".join(map(self._show, chained(list(map(_tidy, side))))) for side in edit]

    def _text(self, e: Expr) -> str:
        return self._show(tree_of(e))

    def _nearest(self) -> Match:
        data = list(self._given.symbols.values())
        grams = {
            Phi.gram: Expr.of(Phi) @ Expr.of(Phi).T for Phi in data if getattr(Phi, "gram", None)
        }
        for problem, who in ((self._read, "it"), (self._work.problem, "`against`")):
            if _has_other_data(problem, data):
                raise NotComparable(
                    f"{who} holds an array or a parameter that given does not declare"
                )
        programs = self._work.printed, self._work.reduced.mapped(with_gram_matrices)
        derived = {
            frozenset(f.variables): f for p in programs[::-1] for f in forms(Dual.of(p, grams))
        }
        best = None
        for theirs, ours in product(forms(Dual.of(self._read.program, grams)), derived.values()):
            for strain, change in (
                nearest_changes(ours, theirs) if have_like_variables(ours, theirs) else ()
            ):
                right = ours.with_values(change)
                match = Match(
                    theirs, right, change, edits(theirs, right), strain + len(theirs.eliminated)
                )
                if not match.edits:
                    return match
                best = min(
                    best or match, match, key=lambda m: (m.rewriting, m.strain, m.signs_turned)
                )
        if best is None:
            raise NotComparable(OTHER_VARIABLES)
        return best


def _has_other_data(problem: SymbolicProblem, data: list[Any]) -> bool:
    return any(not is_size(symbol) and symbol not in data for symbol in problem.values)


def _tidy(relation: Relation) -> Relation:
    """With the variables on one side, and no factor that they all share."""
    if not relation.is_comparison or not relation.variables:
        return relation
    g = relation.g[0]
    size = g.variable_part.content * (-1 if g.variable_part.is_all_minus else 1)
    g = g.scaled(1 / size) if is_positive(Expr.of(size)) else g
    return sided(
        -g if relation.cone == "=" and not g.variable_part.begins_with_minus else g, relation.cone
    )

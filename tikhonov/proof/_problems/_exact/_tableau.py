"""A simplex tableau in product form: each basic variable as a combination of the others."""

from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mat

from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._exact._elimination import Elimination, Row

# A dense rational solve takes about order³ × bits an entry, of which so many take a second.
WORK_A_SECOND = 1e9


@dataclass(frozen=True)
class _Substitution:
    """variable = Σ row[k] × k."""

    variable: int
    row: Row

    def into(self, row: Row) -> None:
        if factor := row.pop(self.variable, None):
            for k, a in self.row.items():
                row[k] = row[k] + factor * a if k in row else factor * a

    def onto(self, changes: Row) -> None:
        # A variable that was basic again later has its change already.
        if self.variable in changes or changes.keys().isdisjoint(self.row.keys()):
            return
        terms = [a * changes[k] for k, a in self.row.items() if k in changes]
        if total := sum(terms[1:], terms[0]):
            changes[self.variable] = total


@dataclass(frozen=True)
class _DenseSolve:
    """B × variables = others."""

    variables: list[int]
    B: fmpq_mat
    others: list[int]
    seconds: float
    clock: Clock

    def into(self, row: Row) -> None:
        row |= self._solved(
            self.B.transpose(), [row.pop(k, 0) for k in self.variables], self.others
        )

    def onto(self, changes: Row) -> None:
        changes |= self._solved(self.B, [changes.get(k, 0) for k in self.others], self.variables)

    def _solved(self, B: fmpq_mat, right: list[Any], keys: list[int]) -> Row:
        if not any(right):
            return {}
        self.clock.tick(needing=self.seconds)
        solution = B.solve(fmpq_mat(len(right), 1, right)).entries()
        return {k: value for k, value in zip(keys, solution, strict=True) if value}


class Tableau:
    """At first each variable in `definitions` is basic. Then `leaving` make way for `entering`.

    Their part of the definitions must be nonsingular, or there is a ZeroDivisionError. Variables
    are whole numbers from zero, and the negative ones are the tableau's own.
    """

    def __init__(
        self, definitions: dict[int, Row], leaving: list[int], entering: list[int], clock: Clock
    ) -> None:
        columns = set(entering)
        square = {i: {j: a for j, a in definitions[i].items() if j in columns} for i in leaving}
        found = Elimination(square, clock, is_exact=True)
        left = sorted(columns - {pivot.column for pivot in found.pivots})
        if len(left) != len(found.core):
            raise ZeroDivisionError
        # The value of row i, once it is reduced, is the variable ~i.
        self._steps: list[Any] = [
            _Substitution(i, row) for i, row in definitions.items() if i not in square
        ]
        for i, j, reduced, _ in found.pivots:
            self._steps.append(_solved_for(j, reduced, ~i))
        if left:
            B = fmpq_mat([[row.get(j, 0) for j in left] for row in found.core.values()])
            bits = max(a.height_bits() for row in found.core.values() for a in row.values())
            seconds = len(left) ** 3 * bits / WORK_A_SECOND
            self._steps.append(_DenseSolve(left, B, [~i for i in found.core], seconds, clock))
        lower = [(p.row, p.multiples) for p in found.pivots]
        for i, multiples in reversed(lower + [(i, found.multiples[i]) for i in found.core]):
            row = {j: -a for j, a in definitions[i].items() if j not in columns}
            row |= {~k: -a for k, a in multiples.items()}
            self._steps.append(_Substitution(~i, row | {i: fmpq(1)}))

    def column(self, nonbasic: int, change: int) -> Row:
        """How each variable moves with this one."""
        changes = {nonbasic: fmpq(change)}
        for step in reversed(self._steps):
            step.onto(changes)
        return {k: value for k, value in changes.items() if k >= 0}

    def row(self, basic: int) -> Row:
        row = {basic: fmpq(1)}
        for step in self._steps:
            step.into(row)
        return {k: a for k, a in row.items() if a}

    def pivot(self, leaving: int, entering: int, row: Row) -> None:
        """`row` is that of the variable that leaves the basis."""
        self._steps.append(_solved_for(entering, row, leaving))


def _solved_for(variable: int, row: Row, value: int) -> _Substitution:
    """From value = Σ row[k] × k."""
    inverse = 1 / row[variable]
    others = {k: -a * inverse for k, a in row.items() if k != variable}
    return _Substitution(variable, others | {value: inverse})

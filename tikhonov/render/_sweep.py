"""A sweep for the terminal. Timings are kept apart, so that the rest is the same on every run."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from tikhonov._errors import plain
from tikhonov.render._sweep_page import KINDS, OWN_KINDS, counts
from tikhonov.render._text import table, wrapped
from tikhonov.report import Cell, Check, Report, Status, shown


def results_text(cells: Sequence[Cell], own: Report, comparison: Report | None) -> str:
    heading = "Proven digits of the objective: one plain solve / our best effort"
    lines = [heading, *_table(cells, shown)]
    wrong = [f"{OWN_KINDS[c.status]}: {c.name}: {c.detail}" for c in own.troubled]
    if troubles := [*wrong, *(line for cell in cells for line in _troubles(cell))]:
        lines += ["", *troubles]
    lines += ["", *(line for note in own.notes for line in wrapped(note)), counts(own)]
    if comparison:
        lines += [line for note in comparison.notes for line in wrapped(note)]
        lines += [*map(_line, comparison.troubled), counts(comparison)]
    return plain("\n".join(lines))


def timings_text(cells: Sequence[Cell], comparison: Report | None) -> str:
    slower = [c for c in comparison.checks_with(Status.PASS) if c.detail] if comparison else []
    rows = _table(cells, lambda solve: f"{solve.seconds:.2f}")
    return "\n".join(["Seconds", *rows, *map(_line, slower), ""])


def _table(cells: Sequence[Cell], entry: Callable[[Any], str]) -> list[str]:
    def both(cell: Cell | None) -> str:
        if cell is None or cell.plain is None:
            return ""
        is_one_solve = vars(cell.plain).items() <= vars(cell).items()
        return entry(cell) if is_one_solve else f"{entry(cell.plain)}/{entry(cell)}"

    solvers = list(dict.fromkeys(cell.label for cell in cells))
    rows = [["data", "kernel", "C", "formulation", *solvers]]
    for (data, kernel, C, formulation), group in groupby(cells, lambda c: c.place[:4]):
        by_label = {cell.label: cell for cell in group}
        words = [data, kernel, f"{C:g}" if C else "", formulation.removeprefix("as written")]
        rows.append([*words, *(both(by_label.get(s)) for s in solvers)])
    used = [k for k in range(len(rows[0])) if any(row[k] for row in rows[1:])]
    return table([[row[k] for k in used] for row in rows])


def _troubles(cell: Cell) -> Iterator[str]:
    """Those of our best effort."""
    is_news = cell.detail != (cell.plain or cell).detail and not cell.is_rightly_unsolved(cell)
    if cell.detail and cell.outcome != "skipped" and is_news:
        yield f"{cell.name}: {cell.detail}"


def _line(check: Check) -> str:
    return f"{KINDS[check.status]}: {check.name}: {check.detail}"

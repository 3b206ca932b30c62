"""A report's tables. The terminal, the page and LaTeX only lay them out."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import NamedTuple

from tikhonov.render._wording import named, short, spoken
from tikhonov.report import Check, Report, Result, Status

# Of residuals beside their names, in 80 characters.
MOST_COLUMNS = 4

# Of each table in a summary, so that the whole fits one screen.
SUMMARY_SOLUTIONS = 4
SUMMARY_CHECKS = 7

# Under any loss, the KKT conditions stand together between these.
_FIRST_CONDITION = re.compile(r"K\d")
_AFTER_CONDITIONS = re.compile(r"I\d|duality gap|agreement")

_SOLUTIONS = "Objectives are in the C-form; digits are those proven right."

MARKS: dict[str, str] = {Status.FAIL: "!", Status.INCONCLUSIVE: "?", Status.PASS: ""}


class Entry(NamedTuple):
    text: str
    status: str = ""  # a Status, if the cell is to be coloured by one


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[Entry]]
    numeric: frozenset[int] = frozenset()
    legend: str = ""

    @property
    def texts(self) -> list[list[str]]:
        return [self.header, *([cell.text for cell in row] for row in self.rows)]


def solution_table(report: Report, *, brief: bool = False) -> TextTable:
    """A row for each formulation and solver."""
    header = ["formulation", "solver", "objective", "digits", "outcome"]
    if brief and all(result.outcome == Status.PASS for result in report.results):
        header.pop()
    rows = []
    for r in report.results:
        texts = spoken(r.formulation), r.solver, _objective(r.objective), _digits(r)
        rows.append([*map(Entry, texts), Entry(r.outcome, r.outcome)][: len(header)])
    table = TextTable(header, rows, frozenset({2, 3}), _SOLUTIONS)
    return _with_variables(table, [[r] for r in report.results], report)


def solver_table(report: Report, *, brief: bool = False) -> TextTable:
    """Formulation × solver, if several solvers took each formulation."""
    cells = {(result.formulation, result.solver): result for result in report.results}
    formulations, solvers = _distinct(f for f, _ in cells), _distinct(s for _, s in cells)
    if len(cells) == len(formulations):
        return solution_table(report, brief=brief)

    def cell(result: Result | None) -> Entry:
        if result is None or result.outcome == "skipped":
            return Entry("skipped" if result else "")
        if brief:
            return Entry(MARKS.get(result.outcome, "") + _objective(result.objective))
        second = f"{_digits(result)} digits" if result.digits is not None else ""
        if result.outcome != Status.PASS:
            second = "\n".join(filter(None, (second, result.outcome)))
        return Entry(f"{_objective(result.objective)}\n{second}".strip(), result.outcome)

    rows = [[Entry(spoken(f)), *(cell(cells.get((f, s))) for s in solvers)] for f in formulations]
    numeric = frozenset(range(1, len(solvers) + 1))
    table = TextTable(["formulation", *solvers], rows, numeric, _SOLUTIONS)
    groups = [[r for r in cells.values() if r.formulation == f] for f in formulations]
    return _with_variables(table, groups, report)


def solution_summary(report: Report) -> TextTable:
    """A line for each of the first few formulations, any in trouble before the others."""
    troubled = [r for r in report.results if r.outcome in (Status.FAIL, Status.INCONCLUSIVE)]
    names = _distinct(result.formulation for result in (*troubled, *report.results))
    first, more = names[:SUMMARY_SOLUTIONS], len(names) - SUMMARY_SOLUTIONS
    shown = replace(report, results=tuple(r for r in report.results if r.formulation in first))
    table = solver_table(shown, brief=True)
    return table._replace(legend=(f"and {more:,} more, which --details shows" if more > 0 else ""))


def check_summary(report: Report) -> list[TextTable]:
    """A line for each name, with its worst check. Of many, only the KKT conditions or the first."""
    worst = worst_of_each_name(report.checks)
    if len(worst) > SUMMARY_CHECKS + 1:
        onward = dropwhile(lambda check: not _FIRST_CONDITION.match(check.name), worst)
        conditions = takewhile(lambda check: not _AFTER_CONDITIONS.match(check.name), onward)
        worst = list(conditions) or worst[:SUMMARY_CHECKS]
    table = check_list([replace(c, formulation=None, solver=None) for c in worst])
    table.header[1] = "worst residual" if len(worst) < len(report.checks) else "residual"
    names = {check.name for check in worst}
    if others := [check for check in report.checks if check.name not in names]:
        status = max(others, key=_severity).status
        name = f"{len(others):,} more (see --details)"
        table.rows.append([Entry(name), Entry(""), Entry(""), Entry(status, status)])
    return [table] if worst else []


def worst_of_each_name(checks: Sequence[Check]) -> list[Check]:
    worst = {check.name: check for check in sorted(checks, key=_severity)}
    return [worst[name] for name in _distinct(check.name for check in checks)]


def check_tables(report: Report) -> list[TextTable]:
    """Check × formulation for the checks made on each, then a list of the others."""
    solved = _distinct(result.formulation for result in report.results)
    formulations = [f for f in solved if any(c.formulation == f for c in report.checks)]
    if len(formulations) < 2:
        formulations = []
    each = [check for check in report.checks if check.formulation in formulations]
    others = [check for check in report.checks if check.formulation not in formulations]
    tables = [_check_grid(each, formulations)] if each else []
    return [*tables, check_list(others)] if others else tables


def check_list(checks: Sequence[Check]) -> TextTable:
    several = len({(check.formulation, check.solver) for check in checks}) > 1
    rows = [
        [
            Entry(named(check) if several else check.name),
            Entry(short(check.value, 2)),
            Entry(short(check.tolerance, 2)),
            Entry("by definition" if _is_defined(check) else check.status, check.status),
        ]
        for check in checks
    ]
    return TextTable(["check", "residual", "tolerance", "outcome"], rows, frozenset({1, 2}))


def share_of_tolerance(check: Check) -> float | None:
    if check.value is None or check.tolerance is None:
        return None
    if not (math.isfinite(check.value) and math.isfinite(check.tolerance)):
        return None
    if check.value <= 0:
        return 0.0
    return check.value / check.tolerance if check.tolerance > 0 else math.inf


def _with_variables(table: TextTable, groups: list[list[Result]], report: Report) -> TextTable:
    """A last column that says in which variables each row's results were solved, if it is known."""
    variables = report.details.get("variables")
    if not variables:
        return table

    def cell(results: list[Result]) -> Entry:
        known = variables.get(results[0].formulation, {})
        texts = {r.solver: known[r.solver] for r in results if r.solver in known}
        if len(set(texts.values())) > 1:
            return Entry("; ".join(f"{solver}: {text}" for solver, text in texts.items()))
        return Entry(next(iter(texts.values()), ""))

    rows = [[*row, cell(results)] for row, results in zip(table.rows, groups, strict=True)]
    return table._replace(header=[*table.header, "variables"], rows=rows)


def _check_grid(checks: list[Check], formulations: list[str]) -> TextTable:
    worst = {(c.name, c.formulation): _grid_cell(c) for c in sorted(checks, key=_severity)}
    names = _distinct(check.name for check in checks)
    grid = [[worst.get((name, f), Entry("")) for f in formulations] for name in names]
    corner, down, across = "check", names, [spoken(f) for f in formulations]
    if len(across) > max(MOST_COLUMNS, len(down)):  # an audit has one for each pair of classes
        corner, down, across, grid = "", across, down, [list(c) for c in zip(*grid, strict=True)]
    rows = [[Entry(name), *cells] for name, cells in zip(down, grid, strict=True)]

    whose = " of any solver" if len(checks) > len(worst) else ""
    legend = f"A cell is the worst residual{whose} / its tolerance."
    for status, meaning in ((Status.FAIL, "failed"), (Status.INCONCLUSIVE, "undecided")):
        if any(check.status == status for check in checks):
            legend += f' "{MARKS[status]}": {meaning}.'
    if any(map(_is_defined, checks)):
        legend += ' "defined": true by definition, so no evidence.'
    if any("m" in check.name.split() for check in checks):
        legend += " m is the margin."
    header = [corner, *(name.replace(" ", "\n", 1) for name in across)]
    return TextTable(header, rows, frozenset(range(1, len(header))), legend)


def _grid_cell(check: Check) -> Entry:
    if _is_defined(check):
        return Entry("defined")
    if check.value is None or not math.isfinite(check.value):
        return Entry(MARKS[check.status] or "pass", check.status)
    return Entry(
        f"{MARKS[check.status]}{short(check.value)}/{short(check.tolerance)}", check.status
    )


def _severity(check: Check) -> tuple[int, bool, float]:
    rank = (Status.PASS, Status.INCONCLUSIVE, Status.FAIL).index(check.status)
    return rank, not check.by_definition, share_of_tolerance(check) or 0.0


def _is_defined(check: Check) -> bool:
    return check.by_definition and check.status == Status.PASS


def _objective(value: float | None) -> str:
    return "no answer" if value is None or not math.isfinite(value) else f"{value:#.12g}"


def _digits(result: Result) -> str:
    """Rounded down: it is a claim."""
    if result.digits is None or not math.isfinite(result.digits):
        return "–"
    return f"{math.floor(10 * result.digits) / 10:.1f}"


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))

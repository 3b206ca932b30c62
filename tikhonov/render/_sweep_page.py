"""A sweep's page: what has changed, digits by solver and formulation, and accuracy against time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

from tikhonov._errors import InputError, plain
from tikhonov.render import _plots as plots
from tikhonov.render import _wording as wording
from tikhonov.render._html import rendered
from tikhonov.render._tables import Entry, TextTable
from tikhonov.report import NOISE_DIGITS, Cell, Report, Solve, Status, shown

KINDS = {Status.FAIL: "regression", Status.INCONCLUSIVE: "undecided", Status.PASS: "slower"}

# A longer list of cells is folded away.
OPEN_ROWS = 40

Pairs = Sequence[tuple[Cell, Cell]]


def sweep_page(
    cells: Sequence[Cell], versions: dict[str, str], comparison: Report | None, both: Pairs
) -> str:
    figures = {
        "The plain solves: the higher and the further left, the better.": partial(
            _plot, cells, True
        ),
        "Our best effort with each solver, which scales and solves again.": partial(
            _plot, cells, False
        ),
    }
    return rendered(
        "sweep.html",
        figures,
        whole=True,
        comparison=comparison,
        counts=comparison and counts(comparison),
        changes=comparison and _changes(comparison, both),
        summary=_summary(cells),
        cells=_listed(cells),
        is_short=len(cells) <= OPEN_ROWS,
        versions=versions,
    )


def counts(comparison: Report) -> str:
    _, failed, undecided = (len(comparison.checks_with(status)) for status in Status)
    compared = comparison.details["compared"]
    return f"Cells compared: {compared}. Regressions: {failed}. Undecided: {undecided}."


def _changes(comparison: Report, both: Pairs) -> TextTable:
    """The findings; then the cells whose digits moved, for better or within what rtol allows."""
    found = [*comparison.troubled, *(c for c in comparison.checks_with(Status.PASS) if c.detail)]
    rows = [[Entry(c.name), Entry(KINDS[c.status], c.status), Entry(c.detail)] for c in found]
    named = {check.name for check in found}
    for old, new in both:
        if new.name not in named and (moves := list(_moves(old, new))):
            rows.append([Entry(new.name), Entry("no regression"), Entry("; ".join(moves))])
    return TextTable(["cell", "counts as", "what changed"], rows)


def _moves(old: Cell, new: Cell) -> Iterator[str]:
    for what, a, b in (("plain", old.plain, new.plain), ("best effort", old, new)):
        if (
            a
            and b
            and (a.outcome != b.outcome or abs((a.digits or 0) - (b.digits or 0)) > NOISE_DIGITS)
        ):
            yield f"{what}: {shown(a)}{'' if a.digits is None else ' digits'}, now {shown(b)}"


def _summary(cells: Sequence[Cell]) -> TextTable:
    groups = defaultdict(list)
    for cell in cells:
        groups[cell.label, cell.formulation].append(cell)
    order = list(dict.fromkeys(label for label, _ in groups))
    rows = []
    for (label, formulation), group in sorted(
        groups.items(), key=lambda item: order.index(item[0][0])
    ):
        failing = sum(cell.is_failing for cell in group)
        row = [label, wording.spoken(formulation), f"{len(group):,}"]
        row += [*_range([cell.plain for cell in group]), *_range(group)]
        rows.append([*map(Entry, row), Entry(f"{failing:,}", Status.FAIL if failing else "")])
    header = ["solver", "formulation", "cells", "plain, median", "plain, worst"]
    header += ["best effort, median", "best effort, worst", "plain failures"]
    legend = (
        "Proven digits of the objective; a solve without an answer counts as 0. A failure is a "
        "plain solve with no answer or a false status."
    )
    return TextTable(header, rows, frozenset(range(2, len(header))), legend)


def _range(solves: Sequence[Solve | None]) -> list[str]:
    digits = [value for solve in solves if (value := _counted(solve)) is not None]
    return [f"{median(digits):.1f}", f"{min(digits):.1f}"] if digits else ["–", "–"]


def _counted(solve: Solve | None) -> float | None:
    if solve is None or solve.outcome == "skipped":
        return None
    return solve.digits if solve.outcome == "solved" else 0.0


def _listed(cells: Sequence[Cell]) -> TextTable:
    def numbers(solve: Solve) -> list[str]:
        iterations = "–" if solve.iterations is None else f"{solve.iterations:,}"
        return [shown(solve), iterations, f"{solve.seconds:.3f}"]

    rows = []
    for cell in cells:
        once = cell.plain or Solve(outcome="–", seconds=0.0)
        word = once.status.replace("_", " ") + (" (false)" if cell.false_status(once) else "")
        status = Entry(word, Status.FAIL if cell.is_failing else "")
        kkt = "–" if once.kkt_digits is None else f"{once.kkt_digits:.1f}"
        rows.append([Entry(cell.name), status, *map(Entry, [kkt, *numbers(once), *numbers(cell)])])
    each = ["digits", "iterations", "seconds"]
    header = ["cell", "plain status", "plain KKT digits"]
    header += [f"{effort} {name}" for effort in ("plain", "best") for name in each]
    return TextTable(header, rows, frozenset(range(2, len(header))))


def _plot(cells: Sequence[Cell], is_plain: bool) -> Any:
    points = defaultdict(list)
    for cell in cells:
        solve = cell.plain if is_plain else cell
        if solve and (digits := _counted(solve)) is not None:
            points[cell.label].append((max(solve.seconds, 1e-4), digits))
    if not points:
        raise InputError("no solve has proven digits.")
    ax, labels = plots.new_axes(), list(dict.fromkeys(cell.label for cell in cells))
    for label, pairs in points.items():
        k = labels.index(label)
        style: dict[str, Any] = {
            "color": plots.CLASS_COLOURS[k % 8],
            "marker": "os^Dv<>"[k % 7],
            "alpha": 0.6,
        }
        many = len(cells) > plots.MOST_VECTOR_POINTS
        ax.scatter(
            [x for x, _ in pairs],
            [y for _, y in pairs],
            s=18,
            linewidths=0,
            label=f" {plain(label)}",
            rasterized=many,
            **style,
        )
    seconds = [max(s.seconds, 1e-4) for cell in cells for s in (cell, cell.plain) if s]
    ax.set(xscale="log", xlabel="seconds", xlim=(min(seconds) / 3, 3 * max(seconds)))
    ax.set(ylabel="proven digits", ylim=(-0.5, 15.5))
    ax.grid(linewidth=0.3)
    return plots.with_legend(ax)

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
from tikhonov.report import NO_OPTIMUM, NOISE_DIGITS, Cell, Report, Solve, Status, shown

KINDS = {Status.FAIL: "regression", Status.INCONCLUSIVE: "undecided", Status.PASS: "slower"}
OWN_KINDS = {Status.FAIL: "wrong", Status.INCONCLUSIVE: "undecided"}

# A longer list of cells is folded away.
OPEN_ROWS = 40

# A time is stored to this, and may have been rounded to zero.
LEAST_SECONDS = 1e-6

Pairs = Sequence[tuple[Cell, Cell]]


def sweep_page(
    cells: Sequence[Cell],
    versions: dict[str, str],
    own: Report,
    comparison: Report | None,
    both: Pairs,
) -> str:
    figures = {
        "The share of the problems that each plain solve gets right, within a factor of the "
        "quickest that does.": partial(_profile, cells, own),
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
        own=own,
        own_counts=counts(own),
        failures=TextTable(
            ["cell", "counts as", "why"],
            [
                [Entry(c.name), Entry(OWN_KINDS[c.status], c.status), Entry(c.detail)]
                for c in own.troubled
            ],
        ),
        comparison=comparison,
        counts=comparison and counts(comparison),
        changes=comparison and _changes(comparison, both),
        summary=_summary(cells),
        cells=_listed(cells),
        is_short=len(cells) <= OPEN_ROWS,
        versions=versions,
    )


def counts(report: Report) -> str:
    """Of a comparison, or of a sweep's own verdict."""
    _, failed, undecided = (len(report.checks_with(status)) for status in Status)
    if "judged" in report.details:
        return f"Plain solves: {report.details['judged']}. Wrong: {failed}. Undecided: {undecided}."
    compared = report.details["compared"]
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
        finite = [cell for cell in group if cell.truth not in NO_OPTIMUM]
        row += [*_range([cell.plain for cell in finite]), *_range(finite)]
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
        if solve and cell.truth not in NO_OPTIMUM and (digits := _counted(solve)) is not None:
            points[cell.label].append((max(solve.seconds, LEAST_SECONDS), digits))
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
    seconds = [max(s.seconds, LEAST_SECONDS) for cell in cells for s in (cell, cell.plain) if s]
    ax.set(xscale="log", xlabel="seconds", xlim=(min(seconds) / 3, 3 * max(seconds)))
    ax.set(ylabel="proven digits", ylim=(-0.5, 15.5))
    ax.grid(linewidth=0.3)
    return plots.with_legend(ax)


def _ratios(cells: Sequence[Cell], own: Report) -> tuple[dict[str, list[float]], int]:
    """Each solver's times over the least, where it is right (Dolan and Moré 2002), of how many.

    A problem that every solver skipped does not count.
    """
    right = {check.name for check in own.checks_with(Status.PASS)}
    times: dict[Any, dict[str, float]] = defaultdict(dict)
    for cell in (cell for cell in cells if (cell.plain or cell).outcome != "skipped"):
        seconds = max((cell.plain or cell).seconds, LEAST_SECONDS)
        times[cell.place[:4]] |= {cell.label: seconds} if cell.name in right else {}
    labels = dict.fromkeys(cell.label for cell in cells)
    return {
        label: sorted(each[label] / min(each.values()) for each in times.values() if label in each)
        for label in labels
    }, len(times)


def _profile(cells: Sequence[Cell], own: Report) -> Any:
    ratios, problems = _ratios(cells, own)
    if len(ratios) < 2 or not any(ratios.values()):
        raise InputError("a profile compares solvers that got something right.")
    ax, end = plots.new_axes(), 2 * max(max(each, default=1) for each in ratios.values())
    for k, (label, each) in enumerate(ratios.items()):
        shares = [count / problems for count in (*range(len(each) + 1), len(each))]
        style: dict[str, Any] = {
            "color": plots.CLASS_COLOURS[k % 8],
            "linestyle": ("-", "--", "-.", ":")[k % 4],
        }
        ax.step([1, *each, end], shares, where="post", label=f" {plain(label)}", **style)
    ax.set(xscale="log", xlabel="time, over the least on that problem", xlim=(1, end))
    ax.set(ylabel="share of problems solved rightly", ylim=(0, 1.02))
    ax.grid(linewidth=0.3)
    return plots.with_legend(ax)

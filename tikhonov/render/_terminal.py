"""A report as text: failures and their cause first, and the verdict last, where the eye lands."""

from collections.abc import Iterator

from tikhonov._errors import plain
from tikhonov.render import _tables as tables
from tikhonov.render import _wording as wording
from tikhonov.render._text import table, wrapped
from tikhonov.report import Report, Verdict

INDENT = "  "

# Without `details`, so many different failures are spelled out.
MOST_TROUBLES = 3

_COLOURS = {Verdict.VERIFIED: "green", Verdict.REFUTED: "red", Verdict.INCONCLUSIVE: "yellow"}


def print_report(report: Report, *, details: bool = False) -> None:
    """Print a summary. Only the verdict is coloured, on a terminal.

    Parameters
    ----------
    report : Report
    details : bool
        Print every check too.
    """
    from rich.console import Console

    console = Console(force_jupyter=False, highlight=False)
    with console.capture() as verdict:
        console.print(str(report.verdict), style=_COLOURS[report.verdict], end="")
    paragraphs = ["\n".join(lines) for lines in _paragraphs(report, details) if lines]
    print(*paragraphs, f"{verdict.get()}: {plain(wording.headline(report))}", sep="\n\n")


def _paragraphs(report: Report, details: bool) -> Iterator[list[str]]:
    yield _prose(report.details.get("diagnosis") or "")
    yield _troubles(report, details)
    yield [*wrapped(wording.title(report)), *_problem(report, details)]
    yield _solutions(report, details) + _optimum(report, details)
    yield from map(_table, tables.check_tables(report) if details else tables.check_summary(report))
    notes = list(map(_prose, report.other_notes))
    yield from notes if details else [[line for note in notes for line in note]]


def _troubles(report: Report, details: bool) -> list[str]:
    troubled = report.troubled
    shown = troubled if details else tables.worst_of_each_name(troubled)
    lines = []
    for check, sentences in wording.troubles(shown)[: None if details else MOST_TROUBLES]:
        lines += wrapped(f"{check.status}: {wording.named(check)}", "", INDENT)
        lines += [line for text in sentences for line in _prose(text, INDENT)]
    if not details and (more := len(troubled) - min(len(shown), MOST_TROUBLES)):
        lines.append(f"{more:,} more did not pass; --details spells out each.")
    return lines


def _problem(report: Report, details: bool) -> list[str]:
    facts = wording.problem(report)
    if details:
        return table(list(facts.items()), indent=INDENT)
    return wrapped(facts.pop("problem", ""), INDENT) + wrapped(wording.briefly(facts), INDENT)


def _solutions(report: Report, details: bool) -> list[str]:
    if not report.results:
        return []
    shown = tables.solver_table(report) if details else tables.solution_summary(report)
    reasons = [line for text in wording.unanswered(report) for line in wrapped(text, "", INDENT)]
    return _table(shown) + reasons


def _optimum(report: Report, details: bool) -> list[str]:
    lines = []
    if bracket := report.bracket:
        lines += wrapped(f"Proven: {bracket.lower} ≤ optimum ≤ {bracket.upper}", "", INDENT)
        lines += [line for text in bracket.assumptions for line in _prose(text, INDENT)]
    if details and report.points is not None:
        lines += wrapped(f"Points: {wording.point_counts(report)}", "", INDENT)
    return lines


def _table(content: tables.TextTable) -> list[str]:
    return table(content.texts, content.numeric) + wrapped(content.legend)


def _prose(text: str, indent: str = "") -> list[str]:
    """What follows the first line may be code to paste, and is left as it is."""
    first, *rest = text.split("\n")
    return wrapped(first, indent) + [plain(line) for line in rest]

"""The flags that say where a report goes, shared by the commands."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from tikhonov._files import write_atomically
from tikhonov.cli._output import EXIT_CODES, emit

if TYPE_CHECKING:
    from tikhonov.data import Dataset
    from tikhonov.report import Report


def add_report_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the report")
    group.add_argument("--details", action="store_true", help="print every check, not a summary")
    group.add_argument("--html", metavar="FILE", help="also write one self-contained page")


def emit_report(report: "Report", arguments: Namespace, data: "Dataset | None" = None) -> int:
    """Print the report, write its page if one was asked for, and return the exit code."""
    from tikhonov.render import html_page, print_report

    if data is not None:
        report = replace(report, details=report.details | {"data": data.describe()})
    if arguments.html is not None:  # first, so that a closed pipe does not cost the page
        write_atomically(arguments.html, html_page(report))
    emit(arguments, report.to_dict(), lambda: print_report(report, details=arguments.details))
    return EXIT_CODES[report.verdict]

"""A report as text."""

from tikhonov.verification import Report


def print_report(report: Report) -> None:
    for result in report.results:
        print(result.formulation, result.solver, result.objective, result.outcome)
    print(report.explain())

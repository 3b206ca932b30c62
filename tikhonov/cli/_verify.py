"""tikhonov verify"""

from argparse import Namespace
from typing import Any

from tikhonov.cli._output import ProgressLines
from tikhonov.cli._problem import add_problem_arguments, load_instance
from tikhonov.cli._report import add_report_arguments, emit_report


def register(commands: Any) -> None:
    summary = "solve every formulation, and check agreement and the KKT conditions"
    parser = commands.add_parser("verify", help=summary, description=summary)
    add_problem_arguments(parser, multiclass=True)
    group = parser.add_argument_group("the check")
    group.add_argument(
        "--solver",
        action="append",
        metavar="NAME",
        help="a cvxpy solver that must pass, or all for Clarabel, ECOS and OSQP; may be repeated; "
        "default: the first of those three that is accurate enough",
    )
    group.add_argument(
        "--rtol",
        type=float,
        default=1e-6,
        metavar="R",
        help="relative to the optimum; default: 1e-6",
    )
    add_report_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    progress = ProgressLines()
    instance, data = load_instance(arguments)

    from tikhonov.verification import verify

    report = verify(instance, arguments.solver, arguments.rtol, progress=progress)
    return emit_report(report, arguments, data)

"""tikhonov verify"""

from argparse import Namespace
from typing import Any

from tikhonov.cli._problem import add_problem_arguments


def register(commands: Any) -> None:
    parser = commands.add_parser("verify", help="solve every formulation and check the answers")
    add_problem_arguments(parser, multiclass=True)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    raise NotImplementedError

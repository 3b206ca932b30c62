"""tikhonov certify and tikhonov recheck"""

import math
import time
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from tikhonov._errors import InputError
from tikhonov.cli._data import add_data_arguments, load_data
from tikhonov.cli._output import (
    EXIT_CODES,
    INCONCLUSIVE,
    VERIFIED,
    ProgressLines,
    add_command,
    emit,
    print_error,
)
from tikhonov.cli._problem import add_problem_arguments, load_instance
from tikhonov.cli._stored import CERTIFICATE, expecting

if TYPE_CHECKING:
    from tikhonov.data import ProblemFile


def register(commands: Any) -> None:
    parser = add_command(
        commands, "certify", "prove bounds on the optimum, to any precision", _certify
    )
    add_problem_arguments(parser, multiclass=True)
    parser.add_argument("--digits", type=int, default=30, metavar="N", help="default: 30")
    limit = "then give the best bounds so far; default: 60 for a problem's file, else none"
    parser.add_argument("--time-limit", type=float, metavar="SECONDS", help=limit)
    parser.add_argument("--save", metavar="FILE", help="write a certificate for tikhonov recheck")
    parser.epilog = "DATA may also be an MPS, QPS, LP or SDPA file, or a QP's .mat file."
    parser.set_defaults(parser=parser)

    summary = "confirm a certificate with no solver; with DATA, also that it is about that data"
    parser = add_command(commands, "recheck", summary, _recheck)
    parser.add_argument("certificate", metavar="FILE", help="from tikhonov certify --save")
    add_data_arguments(parser, optional=True)


def _certify(arguments: Namespace) -> int:
    from tikhonov.data import ProblemFile
    from tikhonov.proof import check_storable, reference
    from tikhonov.render import print_bounds

    try:
        instance, data = load_instance(arguments)
    except ProblemFile as file:
        return _certify_problem(arguments, file)
    if arguments.save is not None:
        check_storable(instance)
    progress = ProgressLines()
    bounds = reference(
        instance, arguments.digits, time_limit=arguments.time_limit, progress=progress
    )
    result = bounds.to_dict()
    if arguments.save is not None:
        result["lower"], result["upper"] = bounds.save(arguments.save, progress=progress)
    emit(arguments, result, lambda: print_bounds(data.name, result))
    if bounds.digits >= arguments.digits:
        return VERIFIED
    cause = "the problem is too ill-conditioned for its size. Try --standardize or a smaller C."
    if time.monotonic() - progress.start >= (arguments.time_limit or math.inf):
        cause = "the time limit did not allow more."
    print_error(
        f"the bounds hold, but only {bounds.digits} of the {arguments.digits} digits are proven: "
        + cause
    )
    return INCONCLUSIVE


def _certify_problem(arguments: Namespace, file: "ProblemFile") -> int:
    from tikhonov.proof import reference
    from tikhonov.render import print_optimum

    used = "data", "digits", "time_limit", "json", "parser", "run"
    for name, value in vars(arguments).items():
        if name not in used and value != arguments.parser.get_default(name):
            flag = "-C" if name == "C" else f"--{name.replace('_', '-')}"
            raise InputError(f"{arguments.data} holds a whole problem, so {flag} does not apply.")
    problem, progress = file.problem(), ProgressLines()
    try:
        proven = reference(
            problem, arguments.digits, time_limit=arguments.time_limit, progress=progress
        )
    except InputError as error:
        raise InputError(f"{arguments.data}: {error}") from error
    result = proven.to_dict()
    emit(arguments, result, lambda: print_optimum(arguments.data, result))
    return VERIFIED if proven.digits >= arguments.digits or proven.exact else INCONCLUSIVE


def _recheck(arguments: Namespace) -> int:
    from tikhonov.proof import Recheck, data_difference, recheck
    from tikhonov.render import print_recheck

    with expecting(CERTIFICATE, arguments.certificate):
        outcome = recheck(arguments.certificate, progress=ProgressLines())
    if outcome.instance is not None and arguments.data is not None:
        data = load_data(arguments, regression=outcome.instance.loss.regression)
        if difference := data_difference(outcome.instance, data.X, data.y):
            outcome = Recheck(
                f"it is not about {arguments.data} as read here: {difference}. The certificate "
                "itself holds, for the data stored in it. If it was made with --standardize, "
                "--sample, --seed, --label, --drop or --missing, give the same flags here."
            )
    result = outcome.to_dict()
    emit(arguments, result, lambda: print_recheck(arguments.certificate, result))
    return EXIT_CODES[outcome.verdict]

"""tikhonov audit"""

from argparse import ArgumentTypeError, Namespace
from typing import Any

from tikhonov.cli._data import add_data_arguments, load_data
from tikhonov.cli._output import ProgressLines, add_command
from tikhonov.cli._problem import add_rtol
from tikhonov.cli._report import add_report_arguments, emit_report
from tikhonov.cli._stored import expecting


def register(commands: Any) -> None:
    parser = add_command(commands, "audit", "judge a LIBSVM or LIBLINEAR model on its data", run)
    parser.add_argument("model", metavar="MODEL", help="a model file of LIBSVM or LIBLINEAR")
    add_data_arguments(parser)
    add_rtol(parser, None, "require this relative distance, not 1%% of the optimum or the margin")
    add = parser.add_argument_group("the training run (not in a model file)").add_argument
    add("-C", type=float, help="its -c; default: inferred for LIBSVM, and 1 for LIBLINEAR")
    add(
        "--class-weight",
        type=_class_weight,
        action="append",
        metavar="LABEL=W",
        help="its -wLABEL W; repeatable. For a negative label: --class-weight=-1=W",
    )
    add("--epsilon", type=float, help="its -p; default: inferred for LIBSVM, and 0.1 for LIBLINEAR")
    add("--nu", type=float, help="its -n; default: inferred")
    add("--tol", type=float, help="its -e; default: the training program's")
    add("--free-intercept", action="store_true", help="LIBLINEAR's -R")
    add_report_arguments(parser)


def run(arguments: Namespace) -> int:
    from tikhonov.fitted import ModelFile, audit

    with expecting("a model of LIBSVM or LIBLINEAR", arguments.model):
        model = ModelFile.read(arguments.model)
    data = load_data(arguments, regression=model.regression)
    flags = ("rtol", "C", "epsilon", "nu", "tol", "free_intercept")
    options = {flag: getattr(arguments, flag) for flag in flags}
    weights = arguments.class_weight and dict(arguments.class_weight)
    report = audit(model, data.X, data.y, class_weight=weights, progress=ProgressLines(), **options)
    return emit_report(report, arguments, data)


def _class_weight(text: str) -> tuple[int, float]:
    label, _, weight = text.partition("=")
    try:
        return int(label), float(weight)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not LABEL=WEIGHT, such as 1=2.5") from None

"""tikhonov derive"""

from argparse import Namespace
from typing import Any

from tikhonov._errors import InputError
from tikhonov.cli._output import VERIFIED, add_command, emit
from tikhonov.cli._variant import add_variant, make_variant, unused_flags, variant_name


def register(commands: Any) -> None:
    summary = "print the Lagrangian, the KKT conditions and the dual of the SVM or of a variant"
    parser = add_command(commands, "derive", summary, run)
    add_variant(parser)
    parser.add_argument("--intercept", action="store_true", help="add an unpenalised intercept")
    parser.add_argument("--loss", default="hinge", metavar="NAME", help="default: hinge")
    parser.add_argument("--latex", action="store_true", help="print LaTeX, for use with amsmath")


def run(arguments: Namespace) -> int:
    import numpy as np

    from tikhonov.duality import derive
    from tikhonov.formulations import slack_primal
    from tikhonov.model import Instance
    from tikhonov.variants import TARGETS

    # The formulas hold names and no data, so any instance without coincidences will do.
    name = None if arguments.variant is None else variant_name(arguments)
    X = np.random.default_rng(0).normal(size=(37, 5))
    y = np.arange(len(X)) % (3 if TARGETS.get(name or "") == "many classes" else 2)
    problem = {"kernel": "linear", "intercept": arguments.intercept, "loss": arguments.loss}
    if name is None:
        primal = slack_primal(Instance(X, y, **problem))
    else:
        variant = make_variant(name, X, y, problem, None)
        if unused := unused_flags(variant, arguments):
            raise InputError(f"{arguments.variant} has no use for {unused[0]}. Leave it out.")
        primal = variant.primal
    derived = derive(primal)
    content = {"format": 1, "text": str(derived), "latex": derived.to_latex()}
    content |= {"lagrangian": derived.lagrangian, "conditions": derived.conditions}
    emit(
        arguments, content, lambda: [str(content["latex" if arguments.latex else "text"]).rstrip()]
    )
    return VERIFIED

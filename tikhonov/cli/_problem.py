"""The flags that say which problem to solve, shared by the commands."""

import math
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from tikhonov._errors import InputError
from tikhonov.cli._data import add_data_arguments, load_data
from tikhonov.cli._output import print_error

if TYPE_CHECKING:
    from tikhonov.data import Dataset
    from tikhonov.model import BaseInstance, Kernel


def add_problem_arguments(parser: ArgumentParser, *, multiclass: bool = False) -> None:
    add_data_arguments(parser)
    add = parser.add_argument_group("the problem (the defaults are LIBSVM's)").add_argument
    add("--kernel", choices=("linear", "poly", "rbf"), default="rbf")
    add("--gamma", type=float, metavar="G", help="default: 1/columns")
    add("--degree", type=int, metavar="D", help="of poly; default: 3")
    add("--coef0", type=float, metavar="R", help="of poly; default: 0")
    add("-C", type=float, help="the cost of the loss, or inf for a hard margin; default: 1")
    add("--lam", type=float, metavar="L", help="λ = 1/(2Cn), in place of -C")
    add("--intercept", action="store_true", help="add an unpenalised intercept")
    losses = "hinge (the default), square, logistic, huber:delta=2, ...; a wrong name lists all"
    add("--loss", default="hinge", metavar="NAME", help=losses)
    parser.set_defaults(multiclass=False)
    if multiclass:
        add("--multiclass", action="store_true", help="the multicategory SVM")


def add_rtol(parser: ArgumentParser, default: float | None, meaning: str) -> None:
    text = f"{meaning}; default: {default:g}" if default else meaning
    parser.add_argument("--rtol", type=float, default=default, metavar="R", help=text)


def load_problem(arguments: Namespace) -> "tuple[dict[str, Any], Dataset]":
    """The keywords of an instance, and its data."""
    from tikhonov.model import resolve_loss

    loss = resolve_loss(arguments.loss)
    data = load_data(arguments, regression=loss.regression)
    problem = {flag: getattr(arguments, flag) for flag in ("C", "lam", "intercept")}
    return problem | {"kernel": make_kernel(arguments, data.X.shape[1]), "loss": loss}, data


def load_instance(arguments: Namespace) -> "tuple[BaseInstance, Dataset]":
    from tikhonov.model import Instance, MulticlassInstance

    problem, data = load_problem(arguments)
    kind = MulticlassInstance if arguments.multiclass else Instance
    if problem["C"] != math.inf:
        return kind(data.X, data.y, **problem), data
    from tikhonov.fitted import with_hard_margin

    if arguments.multiclass or problem["loss"].name != "hinge":
        raise InputError("-C inf is the hard margin, which needs two classes and the hinge loss.")
    problem["C"] = 1.0
    instance = with_hard_margin(Instance(data.X, data.y, **problem))
    print_error(
        f"note: the hard margin is the problem at C = {instance.C:.6g}, which no α exceeds."
    )
    return instance, data


def make_kernel(arguments: Namespace, columns: int) -> "Kernel":
    from tikhonov.model import RBF, Linear, Polynomial

    unused = {"linear": ("gamma", "degree", "coef0"), "rbf": ("degree", "coef0"), "poly": ()}
    for flag in unused[arguments.kernel]:
        if getattr(arguments, flag) is not None:
            print_error(f"note: the {arguments.kernel} kernel has no {flag}; --{flag} is ignored.")
    gamma = 1 / columns if arguments.gamma is None else arguments.gamma
    if arguments.kernel == "poly":
        degree = 3 if arguments.degree is None else arguments.degree
        return Polynomial(degree, gamma, arguments.coef0 or 0.0)
    return RBF(gamma) if arguments.kernel == "rbf" else Linear()

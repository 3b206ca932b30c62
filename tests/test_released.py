"""What the manual of a release showed is still offered. Additions are free."""

import inspect
import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import tikhonov as tk
from tikhonov import formulations
from tikhonov.cli import build_parser
from tikhonov.data import load

RELEASED = json.loads((Path(__file__).parent / "data" / "released.json").read_text())
MODULES = ("formulations", "testing", "data", "render")

INSTANCE = "X y classes n kernel loss C lam weights costs intercept K with_C"
BOUNDS = "lower upper digits exact distance rows assumptions decimal_bounds save to_dict"
ESTIMATOR = "objective_ gap_ support_ dual_coef_ intercept_ coef_ model_"
ATTRIBUTES = {
    "instance": f"{INSTANCE} Q",
    "multiclass instance": INSTANCE,
    "polynomial": "degree gamma coef0",
    "rbf": "gamma",
    "loss": "name regression value conjugate pieces derivatives quadratic",
    "solution": "objective lambda_objective c b w alpha zeta xi decision_values support instance "
    "formulation solver status gap",
    "formulation": "problem variables constraints parameters name formula instance",
    "report": "verdict checks solutions results bracket points notes details versions instance "
    "rtol kind _repr_html_",
    "check": "name status value tolerance rows formula formulation solver detail by_definition",
    "result": "formulation solver objective lambda_objective digits outcome",
    "bracket": "lower upper assumptions",
    "points": "margins alpha support groups",
    "error": "report",
    "bounds": BOUNDS,
    "reference": f"{BOUNDS} solution",
    "recheck": "verdict reason lower upper assumptions instance to_dict",
    "path": "at breakpoints Cs objectives gaps support_sizes exact reach status to_dict",
    "leave one out": "lams residuals errors best_lam degrees_of_freedom gcv",
    "classifier": f"{ESTIMATOR} classes_",
    "regressor": ESTIMATOR,
    "dataset": "X y labelled name feature_names label_name column_roles notes mean scale rows",
}


def resolve(name):
    first, *rest = name.split(".")
    start = import_module(f"tikhonov.{first}") if first in MODULES else getattr(tk, first)
    return reduce(getattr, rest, start)


def broken_calls(released, function):
    """The parameters through which a call that was right has become wrong. `...` is any default."""
    old = inspect.signature(eval(f"lambda {released}: None")).parameters
    new = inspect.signature(function).parameters
    order = [p.name for p in new.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]

    def kept(place, was):
        if was.kind == was.VAR_KEYWORD:
            return any(p.kind == p.VAR_KEYWORD for p in new.values())
        if was.kind == was.POSITIONAL_ONLY:
            return place < len(order)
        now = new.get(was.name)
        if now is None or now.kind == now.POSITIONAL_ONLY:
            return False
        if was.kind != was.KEYWORD_ONLY and order[place : place + 1] != [was.name]:
            return False
        if was.default is ...:
            return now.default is not now.empty
        return was.default is was.empty or now.default == was.default

    named = [p for p in new.values() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    demanded = [p.name for p in named if p.default is p.empty and p.name not in old]
    return [p.name for place, p in enumerate(old.values()) if not kept(place, p)] + demanded


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_released_name_takes_the_calls_that_it_took(name):
    offered, signature = resolve(name), RELEASED["signatures"][name]
    assert signature is None or broken_calls(signature, offered) == []


@pytest.mark.parametrize(
    ("function", "broken"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0: None, []),
        (lambda a, b=1, c=2: None, []),
        (lambda a, new=0, b=1, *, c=2: None, ["b"]),
        (lambda a, *, b=1, c=2: None, ["b"]),
        (lambda a, b=1, *, c=3: None, ["c"]),
        (lambda a, b=1: None, ["c"]),
        (lambda a, b=1, *, c=2, new: None, ["new"]),
    ],
)
def test_additions_are_allowed_and_changes_are_noticed(function, broken):
    assert broken_calls("a, b=1, *, c=2", function) == broken


def test_released_objects_keep_their_attributes(tmp_path):
    X, y = np.array([[0.0], [1], [3], [4]]), [0, 0, 1, 1]
    instance = tk.Instance(X, y, "linear", intercept=True)
    report, reference = tk.verify(instance), tk.reference(instance)
    reference.save(tmp_path / "proof.json")
    objects = {
        "instance": instance,
        "multiclass instance": tk.MulticlassInstance(X, [0, 1, 2, 2]),
        "polynomial": tk.Polynomial(),
        "rbf": tk.RBF(),
        "loss": instance.loss,
        "solution": report.solutions[0],
        "formulation": formulations.dual(instance),
        "report": report,
        "check": report.checks[0],
        "result": report.results[0],
        "bracket": report.bracket,
        "points": report.points,
        "error": tk.VerificationError(report),
        "bounds": tk.certify(instance, reference.solution.alpha),
        "reference": reference,
        "recheck": tk.recheck(tmp_path / "proof.json"),
        "path": tk.path(instance),
        "leave one out": tk.leave_one_out(tk.Instance(X, y, loss="square")),
        "classifier": tk.TikhonovClassifier(kernel="linear").fit(X, y),
        "regressor": tk.TikhonovRegressor(kernel="linear").fit(X, y),
        "dataset": load("iris"),
    }
    wanted = [(kind, name) for kind, names in ATTRIBUTES.items() for name in names.split()]
    assert [(kind, name) for kind, name in wanted if not hasattr(objects[kind], name)] == []


def test_exceptions_keep_their_bases():
    assert issubclass(tk.InputError, ValueError)
    assert issubclass(tk.SolverError, RuntimeError)
    assert issubclass(tk.VerificationError, AssertionError)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_command_keeps_its_flags(command):
    flags = RELEASED["commands"][command]
    parser = build_parser()._subparsers._group_actions[0].choices[command]
    actions = {name: a for a in parser._actions for name in a.option_strings or [a.metavar]}
    assert flags.keys() <= actions.keys()
    for flag, was in flags.items():
        now = actions[flag]
        assert (flag, now.nargs, parser.get_default(now.dest)) == (
            flag,
            was["nargs"],
            was["default"],
        )
        assert now.choices is None or set(was["choices"]) <= set(now.choices), flag
    assert [name for name, now in actions.items() if now.required and name not in flags] == []

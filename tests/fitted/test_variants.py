"""Models with ν, a hard margin, an L1 penalty or Crammer and Singer's loss."""

import copy
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC, NuSVC, NuSVR, OneClassSVM

import tikhonov as tk
from tikhonov import variants

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FILES = Path(__file__).parents[1] / "data" / "model_files"
L1 = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
REAL = X @ [1, -1, 0.2] + 0.4 * RANDOM.normal(size=40)
TWO, THREE = 1 * (REAL > 0.2), np.digitize(REAL, [-0.5, 0.7])
WEIGHTS = RANDOM.choice([0, 0.5, 1, 3], 40)

MODELS = {
    "NuSVC": (NuSVC(nu=0.3), THREE),
    "NuSVR": (NuSVR(nu=0.4, C=3, kernel="linear"), REAL),
    "OneClassSVM": (OneClassSVM(nu=0.3), None),
    "hard margin": (SVC(C=np.inf, gamma=1), TWO),
    "L1": (LinearSVC(penalty="l1", class_weight={0: 2}, random_state=0), TWO),
    "L1, free b": (LogisticRegression(solver="saga", max_iter=999, random_state=0, **L1), TWO),
    "Crammer–Singer": (LinearSVC(multi_class="crammer_singer", random_state=0), THREE),
    "Crammer–Singer, two": (LinearSVC(multi_class="crammer_singer", random_state=0), TWO),
}


def optimum(report):
    return pytest.approx(float(report.bracket.lower)), pytest.approx(float(report.bracket.upper))


@pytest.mark.parametrize(("model", "y"), MODELS.values(), ids=MODELS)
def test_a_converged_model_is_verified_and_an_altered_one_refuted(model, y):
    model = clone(model).fit(X, y, sample_weight=WEIGHTS)
    assert tk.audit(model, X, y, sample_weight=WEIGHTS).verdict == "verified"
    altered = copy.deepcopy(model)
    shift = np.arange(1, 1 + np.size(model.intercept_))
    altered.intercept_ = model.intercept_ + shift
    if hasattr(model, "_intercept_"):
        altered._intercept_ = model._intercept_ + shift * (-1 if y is TWO else 1)
    report = tk.audit(altered, X, y, sample_weight=WEIGHTS)
    assert report.verdict == "refuted"
    assert "distance from the optimum" in {check.name for check in report.troubled}


@pytest.mark.parametrize(
    ("model", "points", "y", "expected"),
    [
        (NuSVC(nu=0.5, kernel="linear"), [[1], [-1]], [1, 0], -1 / 8),  # α = ¼, ¼ and w = ½
        (NuSVR(nu=0.5, kernel="linear"), [[1], [-1]], [2, -2], 3 / 2),  # w = 1 and ε = 1
        (OneClassSVM(nu=0.75, kernel="linear"), [[3], [6]], None, -8),  # α = ⅔, ⅓ and w = 4
        (SVC(C=np.inf, kernel="linear"), [[1], [0.5], [-3]], [1, 0, 0], 8),  # w = 4
        (LinearSVC(penalty="l1", fit_intercept=False), [[1], [-1]], [1, 0], 7 / 8),  # w = ¾
        (LinearSVC(multi_class="crammer_singer", fit_intercept=False), [[1], [-1]], [1, 0], 1 / 4),
    ],
)
def test_the_bracket_holds_the_optimum_worked_by_hand(model, points, y, expected):
    report = tk.audit(model.fit(points, y), points, y)
    assert (report.verdict, optimum(report)) == ("verified", (expected, expected))


@pytest.mark.parametrize("name", ["NuSVC", "NuSVR", "OneClassSVM"])
def test_a_model_of_another_nu_is_refuted(name):
    model, y = MODELS[name]
    model = clone(model).fit(X, y)
    model.nu = 0.15
    assert tk.audit(model, X, y).verdict == "refuted"


def test_a_loose_tolerance_is_named_with_one_that_helps():
    report = tk.audit(NuSVR(tol=0.9).fit(X, REAL), X, REAL)
    assert (report.verdict, report.details["cause"]) == ("refuted", "tolerance")
    assert "tol=" in report.details["diagnosis"]


def test_an_optimum_of_zero_is_inconclusive_with_its_cause():
    report = tk.audit(OneClassSVM(kernel="linear").fit(X - X.mean(axis=0)), X - X.mean(axis=0))
    assert (report.verdict, report.details["cause"]) == ("inconclusive", "zero optimum")


def test_a_hard_margin_on_inseparable_data_is_refuted_with_a_witness():
    points, y = [[0], [1], [2]], [0, 1, 0]
    report = tk.audit(SVC(C=np.inf, kernel="linear", max_iter=9).fit(points, y), points, y)
    assert (report.verdict, report.details["cause"]) == ("refuted", "not separable")
    assert "convex hulls" in report.details["diagnosis"]


def test_too_many_rows_are_refused_with_the_limit():
    points = np.linspace(-1, 1, 5002)[:, None]
    model = LinearSVC(penalty="l1").fit(points, points[:, 0] > 0)
    with pytest.raises(tk.InputError, match="5,000 rows"):
        tk.audit(model, points, points[:, 0] > 0)


@pytest.mark.parametrize(
    ("name", "data", "right", "wrong"),
    [
        ("nu-svc", "three", {}, {"nu": 0.3}),
        ("nu-svr", "real", {}, {"C": 1}),
        ("nu-svr", "real", {"nu": 0.3}, {"C": 2, "nu": 0.6}),
        ("one-class", "two", {}, {"nu": 0.5}),
        ("hard", "two", {"C": np.inf}, {"C": 0.1}),
        ("s4", "three", {}, {"C": 20}),
        ("s5", "two", {"C": 0.3}, {"C": 9}),
        ("s6", "three", {}, {"C": 9}),
    ],
)
def test_a_file_is_verified_for_its_own_settings_alone(name, data, right, wrong):
    arguments = FILES / f"{name}.model", *load_svmlight_file(FILES / f"{data}.txt")
    assert tk.audit(*arguments, **right).verdict == "verified"
    assert tk.audit(*arguments, **wrong).verdict == "refuted"


def test_a_files_assumed_C_refutes_nothing_and_an_idle_setting_is_refused():
    data = load_svmlight_file(FILES / "two.txt")
    report = tk.audit(FILES / "s5.model", *data)
    assert (report.verdict, report.details["cause"]) == ("inconclusive", "unknown C")
    with pytest.raises(tk.InputError, match="has no C"):
        tk.audit(FILES / "one-class.model", *data, C=1)


def test_a_large_nu_model_is_proven_by_its_own_multipliers_or_else_refused():
    points = np.random.default_rng(1).normal(size=(5001, 2)) + 3
    model = OneClassSVM(nu=0.02, kernel="linear").fit(points)
    assert tk.audit(model, points).verdict == "verified"
    model.intercept_ = model._intercept_ = model.intercept_ * 2
    assert tk.audit(model, points).verdict == "refuted"
    model.nu = 0.5
    with pytest.raises(tk.InputError, match="5,000 rows"):
        tk.audit(model, points)


def test_only_a_one_class_model_needs_no_y():
    with pytest.raises(tk.InputError, match="give y"):
        tk.audit(NuSVC().fit(X, TWO), X)


def test_a_solver_that_fails_leaves_the_model_undecided(monkeypatch):
    def fail(*_):
        raise tk.SolverError("no answer")

    monkeypatch.setattr(type(variants.nu_svc(tk.Instance(X, TWO)).primal), "solve", fail)
    for model in (NuSVC(), SVC(C=np.inf)):
        assert tk.audit(model.fit(X, TWO), X, TWO).verdict == "inconclusive"

"""The distance that decides an audit, and the causes that it gives."""

import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC, LinearSVR

import tikhonov as tk
from tikhonov.render import print_report


def failed(report):
    return {check.name for check in report.checks if check.status == "fail"}


def two_draws(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2, 300, 6))
    return zip(X, X.sum(axis=-1) + rng.normal(size=(2, 300)), strict=True)


def with_w(model, X, y, w):
    model.fit(X, y).coef_ = np.array([w], dtype=float)
    return model


@pytest.mark.parametrize(("w", "verdict"), [(0.58, "verified"), (0.595, "refuted")])
def test_the_objective_may_be_one_percent_off(w, verdict):
    X, y = [[1], [-1]], [1, 0]  # P = (1 − w)/2 + w²/2, so P − P* = (w − ½)²/2, and P* = 3/8
    model = with_w(LinearSVC(loss="hinge", C=0.25, fit_intercept=False), X, y, [w])
    report = tk.audit(model, X, y)
    assert report.verdict == verdict
    assert f"{100 * (w - 0.5) ** 2 / 0.75:.2g}% above" in report.details["figure"]
    assert ("caveat" in report.details) == (verdict == "verified")


@pytest.mark.parametrize(
    ("w", "verdict"),
    [([0.991, 0], "verified"), ([0.989, 0], "refuted"), ([1, 5], "refuted")],
    ids=["near", "far", "right on the rows alone"],
)
def test_or_else_the_decision_values_may_be(w, verdict):
    X, y = [[1, 0], [-1, 0]], [1, 0]  # w* = (1, 0)
    model = with_w(LinearSVC(loss="hinge", C=1000, fit_intercept=False), X, y, w)
    assert tk.audit(model, X, y).verdict == verdict
    assert tk.audit(model, X, y, rtol=0.01).verdict == "refuted"


def test_a_huge_c_does_not_refute_a_right_function(capsys):
    X, y = load_iris(return_X_y=True)
    X, y = X[:100, 2:], y[:100]
    report = tk.audit(SVC(kernel="linear", C=1e10).fit(X, y), X, y)
    assert report.verdict == "verified"
    assert "C = 1e+10 multiplies" in report.notes[0]
    print_report(report)
    line = " ".join(capsys.readouterr().out.split()).rpartition("verified:")[2]
    assert "% above the optimum" in line
    assert "decision values are within" in line


@pytest.mark.parametrize("b", [0.5, -50])
@pytest.mark.parametrize("rtol", [None, 0.1])
def test_an_intercept_that_the_problem_lacks_refutes(b, rtol):
    X, y = [[1], [-1]] * 3, [1, 1, 1, 1, 0, 0]
    model = LinearSVC(fit_intercept=False).fit(X, y)
    assert tk.audit(model, X, y, rtol=rtol).verdict == "verified"
    model.intercept_ = b
    assert failed(tk.audit(model, X, y, rtol=rtol)) == {"intercept"}


def test_a_loose_tolerance_is_refuted_with_a_setting_that_helps():
    X, y = load_wine(return_X_y=True)
    model = LinearSVC().fit(X, y)
    report = tk.audit(model, X, y)
    assert (report.verdict, report.details["cause"]) == ("refuted", "tolerance")
    tol = float(re.search(r"tol=([\d.e-]+)", report.details["diagnosis"])[1])
    better = tk.audit(clone(model).set_params(tol=tol).fit(X, y), X, y)
    assert (better.verdict, better.details["diagnosis"]) == ("verified", None)


@pytest.mark.parametrize("tol", [0.1, 1e-4])
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_another_sample_is_never_verified_beyond_the_distance(seed, tol):
    own, other = two_draws(seed)
    model = LinearSVR(tol=tol, random_state=0, max_iter=100_000).fit(*own)
    best = clone(model).set_params(tol=1e-8).fit(*other)

    def objective(m):
        norm = m.coef_ @ m.coef_ + m.intercept_[0] ** 2
        return np.abs(other[1] - m.predict(other[0])).sum() + norm / 2

    report = tk.audit(model, *other)
    assert report.verdict == (
        "refuted" if objective(model) > 1.01 * objective(best) else "verified"
    )
    assert tol == 0.1 or report.details["diagnosis"] is None


@pytest.mark.parametrize("solver", ["sag", "newton-cg"])
def test_a_loose_tolerance_is_not_blamed_for_an_alteration(solver):
    (X, y), _ = two_draws(0)
    y = X.sum(axis=1) > 0
    model = LogisticRegression(C=1000, tol=0.01, solver=solver, random_state=0).fit(X, y)
    assert "tolerance is too loose" in tk.audit(model, X, y).details["diagnosis"]
    model.coef_ *= 1.1
    report = tk.audit(model, X, y)
    assert (report.verdict, report.details["diagnosis"]) == ("refuted", None)


def test_a_wrong_intercept_is_named_only_if_it_is_all_that_is_wrong():
    X, y = [[2], [3], [0], [-1]], [1, 1, -1, -1]  # w* = 1, b* = −1
    model = SVC(kernel="linear", C=10).fit(X, y)
    model.intercept_ -= 0.25
    model._intercept_ += 0.25
    assert "b should be -1, not -1.25" in tk.audit(model, X, y).details["diagnosis"]
    model.dual_coef_ *= 2
    model._dual_coef_ *= 2
    assert tk.audit(model, X, y).details["diagnosis"].startswith("α is twice the optimum")


def test_a_near_model_is_still_refuted_by_a_test_that_can_be_repeated():
    (X, y), _ = two_draws(0)
    model = KernelRidge(alpha=100).fit(X, y)
    model.dual_coef_ *= 1.01
    report = tk.audit(model, X, y)
    assert report.details["problems"][0]["distance"][1] < 0.01
    assert "stopping tolerance" in failed(report)
    assert tk.audit(model, X, y, rtol=0.01).verdict == "verified"


def test_a_converged_fit_to_unscaled_data_is_verified():
    for seed in (5, 8, 23):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 2))
        X, y = (X + 4) * [80, 0.1], X.sum(axis=1) + rng.normal(size=60)
        model = LinearSVR(
            loss="squared_epsilon_insensitive", dual=True, C=0.01, random_state=0, max_iter=10**6
        ).fit(X, y)
        assert tk.audit(model, X, y).verdict == "verified"


@pytest.mark.parametrize("scale", [1e-3, 1e-6])
@pytest.mark.parametrize(
    "model",
    [
        LinearSVC(dual=True, fit_intercept=False, random_state=0),
        LinearSVC(loss="hinge", fit_intercept=False, random_state=0),
        LogisticRegression(fit_intercept=False, tol=1e-14, solver="newton-cholesky"),
    ],
)
def test_where_the_optimal_f_is_small_a_model_is_measured_against_it(model, scale):
    X, y = load_breast_cancer(return_X_y=True)
    X = scale * (X - X.mean(axis=0)) / X.std(axis=0)
    right = clone(model).fit(X, y)
    assert tk.audit(right, X, y).verdict == "verified"
    assert tk.audit(clone(model).fit(X, 1 - y), X, y).verdict == "refuted"
    right.coef_ *= 0.85  # which loses at least 2% of the gain
    report = tk.audit(right, X, y)
    assert report.verdict == "refuted"
    assert "of what that gains over f = 0" in report.details["figure"]

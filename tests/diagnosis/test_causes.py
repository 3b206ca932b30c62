"""Wrong numbers get the cause that made them wrong, or none. scikit-learn makes the numbers."""

import numpy as np
import pytest
from sklearn.svm import SVC

import tikhonov as tk

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(30, 2))
Y = np.where(X[:, 0] + 0.8 * RANDOM.normal(size=30) > 0.2, 1, -1)
INSTANCE = tk.Instance(X, Y, tk.RBF(2.0), C=3, intercept=True)
K = INSTANCE.K
SMALL = tk.Instance([[2], [3], [0], [-1], [2.5]], [1, 1, -1, -1, -1], "linear", 10, intercept=True)


def fitted(K=K, y=Y, C=3, tol=1e-9, **options):
    model = SVC(C=C, kernel="precomputed", tol=tol, **options).fit(K, y)
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    return alpha, model.intercept_[0]


ALPHA, B = fitted()
ROUGH, ROUGH_B = fitted(tol=1e-3)

SLIPS = {
    "rho for b": (ALPHA, -B, "b", f"b should be {B:.4f}"[:-1]),
    "rho for b, at the default tol": (ROUGH, -ROUGH_B, "b", "rho"),
    "dual_coef_": (Y * ALPHA, B, "sign", "dual_coef_"),
    "dual_coef_, at the default tol": (Y * ROUGH, ROUGH_B, "sign", "relative gap"),
    "negated": (-ALPHA, B, "sign", "−α"),
    "λ-form": (ALPHA / 90, B, "scale", "λ-form"),
    "any scale": (ALPHA / 7, None, "scale", "7 times"),
    "ζ": (3 - ALPHA, None, "zeta", "ζ"),
    "2C": (*fitted(C=6), "C", "2C"),
    "any C": (*fitted(C=1.1), "C", "C = 1.1"),
    "class weights": (*fitted(class_weight={1: 0.4, -1: 0.7}), "C", "1.2 in the positive"),
    "hard margin": (*fitted(C=1e9), "hard margin", "hard margin"),
    "squared hinge": (*fitted(K + np.eye(30) / 6, C=1e9), "loss", "squared_hinge"),
    "K for Q": (*fitted(INSTANCE.Q), "K for Q", "in place of Q"),
    "ridge": (*fitted(K + 0.037 * np.eye(30)), "ridge", "0.037"),
    "gamma": (*fitted(K**2), "kernel", "2 gamma"),
}


@pytest.mark.parametrize(("alpha", "b", "key", "words"), SLIPS.values(), ids=SLIPS)
def test_a_slip_is_named_first_and_alone(alpha, b, key, words):
    report = tk.check_kkt(INSTANCE, alpha, b=b)
    assert (report.verdict, report.details["causes"]) == ("refuted", [key])
    assert words in report.details["diagnosis"]
    assert words in report.explain().splitlines()[1]


@pytest.mark.parametrize(
    "alpha",
    [
        ALPHA[::-1],
        ALPHA * (1 + 0.02 * RANDOM.normal(size=30)),
        fitted(K**1.3)[0],
        fitted(tol=0.5)[0],
        np.zeros(30),
        np.full(30, 1e300),
    ],
)
def test_a_slip_of_another_kind_gets_no_cause(alpha):
    report = tk.check_kkt(INSTANCE, alpha)
    assert (report.verdict, report.details["diagnosis"]) == ("refuted", None)


def test_a_rough_answer_at_a_large_C_is_not_put_down_to_a_smaller_one():
    report = tk.check_kkt(INSTANCE.with_C(1e7), fitted(C=1e7, tol=1e-4)[0])
    assert report.verdict != "verified"
    assert report.details["diagnosis"] is None


def test_a_wrong_b_gets_its_right_value():
    alpha, _ = fitted(SMALL.K, SMALL.y, 10)
    assert "α is optimal; b should be -1," in tk.check_kkt(SMALL, alpha, b=-1.25).explain()
    assert "b should be -1," in tk.check_kkt(SMALL, w=[2 / 3], b=3).explain()
    assert tk.check_kkt(SMALL, alpha, b=-1).details == {"diagnosis": None, "causes": []}


def test_a_b_that_is_not_unique_gets_its_interval():
    instance = tk.Instance([[1], [-1]], [1, -1], "linear", C=0.25, intercept=True)
    assert "between -0.5 and 0.5" in tk.check_kkt(instance, [0.25, 0.25], b=2).explain()


def test_the_alpha_of_the_problem_with_an_intercept_is_named():
    without = tk.Instance(X, Y, tk.RBF(2.0), C=3)
    assert "with an intercept" in tk.check_kkt(without, ALPHA).details["diagnosis"]


def test_a_wrong_w_beside_a_right_alpha_is_named():
    instance = tk.Instance([[1], [-1]], [1, -1], "linear")
    assert "w should be [1]" in tk.check_kkt(instance, [0.5, 0.5], w=[-1]).details["diagnosis"]
    assert tk.check_kkt(instance, w=[-1]).details["causes"] == ["sign"]


def test_a_solver_that_never_moved_gets_no_cause():
    all_at_the_bound = tk.Instance(X, Y, C=1e-3)
    assert tk.check_kkt(all_at_the_bound, np.zeros(30)).details["diagnosis"] is None

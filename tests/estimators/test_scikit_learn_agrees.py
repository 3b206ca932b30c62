"""Each row of the table of conversions in docs/scikit-learn.md, for every way of solving."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR, LinearSVC

import tikhonov as tk

N, C = 60, 2.0
WEIGHTS = np.resize([1.0, 2.0, 0.5], N)
CANCER, DIABETES = load_breast_cancer(return_X_y=True), load_diabetes(return_X_y=True)
CLASSES = scale(CANCER[0])[::5, :10], CANCER[1][::5]
TARGETS = scale(DIABETES[0])[::4], scale(DIABETES[1])[::4]

RBF, POLY, LINEAR = tk.RBF(0.1), tk.Polynomial(2, 0.1, 1.0), tk.Linear()
AS_POLY = {"kernel": "poly", "degree": 2, "gamma": 0.1, "coef0": 1.0}
LIBLINEAR = {"C": C, "tol": 1e-10, "max_iter": 10**6, "random_state": 0}
NEWTON = {"C": C, "tol": 1e-12, "solver": "newton-cholesky"}

# LIBSVM keeps kernel values in float32, which costs its f a few times 1e-7.
LIBSVM_ERROR, BINARY64_ERROR = 1e-5, 1e-6

# The peer; our kernel, loss and intercept; the value of a constant column to append.
CASES = {
    "SVC rbf": (SVC(C=C, gamma=0.1, tol=1e-9), RBF, "hinge", True, None),
    "SVC poly": (SVC(C=C, tol=1e-9, **AS_POLY), POLY, "hinge", True, None),
    "SVC linear": (SVC(C=C, kernel="linear", tol=1e-9), LINEAR, "hinge", True, None),
    "SVR": (
        SVR(C=C, gamma=0.1, epsilon=0.3, tol=1e-9),
        RBF,
        "epsilon_insensitive:epsilon=0.3",
        True,
        None,
    ),
    "KernelRidge rbf": (
        KernelRidge(alpha=1 / (2 * C), kernel="rbf", gamma=0.1),
        RBF,
        "square",
        False,
        None,
    ),
    "KernelRidge poly": (KernelRidge(alpha=1 / (2 * C), **AS_POLY), POLY, "square", False, None),
    "Ridge": (Ridge(alpha=1 / (2 * C)), LINEAR, "square", True, None),
    "LinearSVC": (LinearSVC(intercept_scaling=3, **LIBLINEAR), LINEAR, "squared_hinge", False, 3),
    "LinearSVC hinge": (
        LinearSVC(loss="hinge", fit_intercept=False, **LIBLINEAR),
        LINEAR,
        "hinge",
        False,
        None,
    ),
    "LogisticRegression": (LogisticRegression(**NEWTON), LINEAR, "logistic", True, None),
    "LogisticRegression liblinear": (
        LogisticRegression(solver="liblinear", **LIBLINEAR),
        LINEAR,
        "logistic",
        False,
        1,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_predictions_on_new_rows_match_to_the_peers_accuracy(name):
    peer, kernel, loss, intercept, constant = CASES[name]
    regression = not hasattr(peer, "decision_function")
    X, y = TARGETS if regression else CLASSES
    peer.fit(X[:N], y[:N], sample_weight=WEIGHTS)
    expected = peer.predict(X[N:]) if regression else peer.decision_function(X[N:])

    if constant:
        X = np.column_stack([X, np.full(len(X), constant)])
    instance = tk.Instance(X[:N], y[:N], kernel, C, intercept=intercept, weights=WEIGHTS, loss=loss)
    solutions = [tk.fit(instance, 1e-12), *tk.verify(instance).solutions]
    assert len(solutions) >= 4
    tolerance = LIBSVM_ERROR if isinstance(peer, SVC | SVR) else BINARY64_ERROR
    errors = [np.abs(s.decision_function(X[N:]) - expected).max() for s in solutions]
    assert max(errors) <= tolerance * np.abs(expected).max()

    wrong = tk.fit(instance.with_C(2 * C)).decision_function(X[N:])
    assert np.abs(wrong - expected).max() > 100 * tolerance * np.abs(expected).max()

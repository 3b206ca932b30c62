from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from sklearn.datasets import load_breast_cancer, load_diabetes

import tikhonov as tk


def _enumerated_optimum(instance):
    """The hinge dual's exact maximum, by trying every face of the box. It shares no code."""
    X = sympy.Matrix(instance.X.tolist()).applyfunc(sympy.Rational)
    y, n = sympy.Matrix([int(label) for label in instance.y]), instance.n
    Q = sympy.diag(*y) * X * X.T * sympy.diag(*y)
    C = [sympy.Rational(instance.exact_C * Fraction(w)) for w in instance.weights]
    best = sympy.Integer(0)
    for sides in product((0, 1, None), repeat=n):
        free = [i for i in range(n) if sides[i] is None]
        alpha = sympy.Matrix([C[i] * (sides[i] or 0) for i in range(n)])
        if free:
            A, right = Q[free, free], (sympy.ones(n, 1) - Q * alpha)[free, :]
            if instance.intercept:
                A = A.row_join(y[free, :]).col_join(y[free, :].T.row_join(sympy.zeros(1)))
                right = right.col_join(-y.T * alpha)
            if A.det() == 0:
                continue
            for i, value in zip(free, A.LUsolve(right), strict=False):
                alpha[i] = value
        balanced = not instance.intercept or y.dot(alpha) == 0
        if balanced and all(0 <= alpha[i] <= C[i] for i in range(n)):
            best = max(best, sum(alpha) - alpha.dot(Q * alpha) / 2)
    return Fraction(int(best.p), int(best.q))


@pytest.fixture(scope="session")
def enumerated_cases():
    """Tiny instances with ties, weights and λ, each with its exact optimum."""
    rng, cases = np.random.default_rng(0), []
    for trial in range(12):
        instance = tk.Instance(
            rng.integers(-2, 3, (4, 2)) * 10.0 ** rng.integers(-3, 4),
            [1, -1, *rng.choice([-1, 1], 2)],
            tk.Linear(),
            intercept=trial % 2 == 0,
            weights=[1, 0.1, *rng.choice([0, 1, 3], 2)],
            **{"lam" if trial % 3 else "C": 10.0 ** rng.integers(-6, 7)},
        )
        cases.append((instance, _enumerated_optimum(instance)))
    return cases


@pytest.fixture(scope="session")
def cancer():
    """Raw rows, standardized rows and labels."""
    X, y = load_breast_cancer(return_X_y=True)
    return X[::7], ((X - X.mean(axis=0)) / X.std(axis=0))[::7], y[::7]


@pytest.fixture(
    params=[
        "hinge",
        "squared_hinge",
        "logistic",
        "square",
        "epsilon_insensitive:epsilon=0.3",
        "absolute",
        "huber:delta=0.7",
        "pinball:tau=0.3",
        "multiclass",
    ]
)
def problem(request):
    """Makes a weighted instance of each kind of problem, on 30 rows with some repeated."""
    X, target = load_diabetes(return_X_y=True)
    rows = np.arange(30) % 27
    X, y = 20 * X[rows, :4], target[:30] / 100
    weights = np.resize([1, 0.3, 2, 0], 30)

    def make(kernel, **settings):
        if request.param == "multiclass":
            classes = np.digitize(y, [1, 1.6])
            return tk.MulticlassInstance(X, classes, kernel, weights=weights, **settings)
        labels = y > 1.4 if request.param in ("hinge", "squared_hinge", "logistic") else y
        return tk.Instance(X, labels, kernel, weights=weights, loss=request.param, **settings)

    return make

"""Proven bounds on problems with cones, against closed forms and planted optima."""

import inspect
import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from flint import arb, ctx

import tikhonov as tk
from benchmarks import planted_brackets

x, t, S = cp.Variable(3, name="x"), cp.Variable(name="t"), cp.Variable((2, 2), symmetric=True)
P = np.array([[2.0, 1, 0], [1, 2, 0], [0, 0, 0.1]])


def holds(proven, formula):
    with ctx.workprec(400):
        value = Fraction(str(formula().mid().fmpq()))
    return proven.lower <= value <= proven.upper


CLOSED_FORMS = {
    "second order": (cp.Maximize(cp.sum(x)), [cp.norm(x) <= 1], lambda: arb(3).sqrt()),
    "semidefinite": (
        cp.Minimize(cp.lambda_max(S)),
        [S[0] == 1, S[1, 1] == 0],
        lambda: (1 + arb(5).sqrt()) / 2,
    ),
    "exponential": (cp.Maximize(cp.sum(cp.entr(x))), [cp.sum(x) == 1], lambda: arb(3).log()),
    "power": (cp.Maximize(t), [cp.PowCone3D(2, 3, t, 0.1)], lambda: 3 * (arb(2) / 3) ** arb(0.1)),
    "many powers": (
        cp.Maximize(t),
        [cp.PowConeND(x, t, np.array([0.5, 0.25, 0.25])), x <= [1, 2, 3]],
        lambda: arb(6).root(4),
    ),
    # cvxpy would round a factor of P.
    "ellipsoid": (
        cp.Maximize(cp.sum(x)),
        [cp.quad_form(x, P) <= 1],
        lambda: (arb(2) / 3 + 1 / arb(0.1)).sqrt(),
    ),
    "a huge square": (cp.Maximize(t), [t**2 <= 2e10], lambda: arb(2e10).sqrt()),
    "a huge exponential": (cp.Minimize(cp.exp(t)), [t >= 25], lambda: arb(25).exp()),
    "far bounds": (
        cp.Minimize(cp.norm(x - 1)),
        [x[0] <= 0, x[1:] <= 1e20, x >= -1e30],
        lambda: arb(1),
    ),
    "a far bound that is met": (cp.Maximize(t), [t <= 1e20], lambda: arb(1e20)),
    "dependent equations": (
        cp.Minimize(cp.norm(x)),
        [cp.sum(x) == 1, 3 * cp.sum(x) == 3, x[0] <= 0, x[0] >= 0],
        lambda: arb(0.5).sqrt(),
    ),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_each_cone_gets_more_digits_than_floats_have(name):
    objective, constraints, formula = CLOSED_FORMS[name]
    proven = tk.reference(cp.Problem(objective, constraints), digits=20)
    assert (proven.status, proven.cause, proven.assumptions) == ("optimal", "", ())
    assert proven.digits >= 20 and holds(proven, formula)


@pytest.mark.parametrize("seed", range(30, 50))
def test_a_planted_optimum_is_within_its_bounds(seed):
    _, problem, optimum = planted_brackets.case(seed)
    found = planted_brackets.outcome(tk.reference(problem, 8), optimum, 8)
    assert found in ("proven", "zero, within that")


def test_an_exponent_that_cvxpy_rounds_is_exact_or_listed():
    proven = tk.reference(cp.Problem(cp.Minimize(t**1.1), [t >= 2]), 8)
    assert "11/10" in proven.assumptions[0]
    if "approx" in inspect.signature(cp.power).parameters:
        proven = tk.reference(cp.Problem(cp.Minimize(cp.power(t, 3, approx=False)), [t >= 2]), 25)
        assert proven.lower <= 8 <= proven.upper and proven.digits >= 25 and not proven.assumptions


def test_the_point_and_the_multipliers_come_by_name():
    ball = cp.SOC(cp.Constant(5), x[:2])
    problem = cp.Problem(cp.Minimize([-3, -4, 2] @ x), [ball, x[2] == 1, x[0] <= 9])
    proven = tk.reference(problem, 20)
    assert proven.values["x"] == pytest.approx([3, 4, 1]) and x.value is None
    assert {name: each.tolist() for name, each in proven.multipliers.items()} == {
        "constraint 0[0]": pytest.approx([5]),
        "constraint 0[1]": pytest.approx([-3, -4]),
        "constraint 1": pytest.approx(-2),
        "constraint 2": pytest.approx(0, abs=1e-15),
    }


def test_no_optimum_is_proven_with_cones_and_has_its_witness():
    proven = tk.reference(cp.Problem(cp.Minimize(0), [S >> 0, cp.trace(S) == 1, S[0, 1] == 0.5001]))
    assert proven.status == "infeasible"
    assert np.linalg.eigvalsh(proven.multipliers["constraint 0"]).min() >= 0

    proven = tk.reference(cp.Problem(cp.Maximize(x[1] - x[2] / 2), [cp.norm(x[:2]) <= x[2] + 1]))
    assert (proven.status, proven.lower) == ("unbounded", math.inf)
    ray = proven.ray["x"]
    assert np.hypot(*ray[:2]) <= ray[2] < 2 * ray[1]


def test_a_gap_between_primal_and_dual_is_not_closed():
    """The optimum is 0, the dual's is −1, and solvers end anywhere between."""
    matrix = cp.bmat([[0, x[0], 0], [x[0], x[1], 0], [0, 0, x[0] + 1]])
    proven = tk.reference(cp.Problem(cp.Minimize(x[0]), [matrix >> 0]), 8, time_limit=1)
    assert proven.lower <= -1 and proven.upper >= 0 and proven.cause


def test_a_side_with_no_proof_is_infinite_and_has_its_cause():
    proven = tk.reference(cp.Problem(cp.Maximize(cp.log(t))), 8, time_limit=2)
    assert (proven.status, proven.upper) == ("undecided", math.inf) and proven.cause


def test_when_time_is_up_the_best_bounds_so_far_are_returned(monkeypatch):
    lines = []
    monkeypatch.setattr("time.monotonic", lambda: len(lines))
    objective, constraints, formula = CLOSED_FORMS["exponential"]
    problem = cp.Problem(objective, constraints)
    proven = tk.reference(problem, 100, time_limit=12, progress=lines.append)
    assert (
        5 < proven.digits < 100 and holds(proven, formula) and "time limit of 12 s" in proven.cause
    )
    assert len(lines) <= 12

    instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    proven = tk.reference(instance, time_limit=1, progress=lines.append)
    assert proven.lower <= 18.5 <= proven.upper and not proven.exact
    with pytest.raises(tk.InputError, match="time limit"):
        tk.reference(problem, time_limit=0)

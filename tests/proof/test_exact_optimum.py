"""The proven optimum of an LP or QP, against closed forms and planted solutions."""

import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tikhonov as tk
from tikhonov import formulations

x, M, t = cp.Variable(3), cp.Variable((2, 2)), cp.Variable()
TENTH = Fraction(0.1)


def optimum(objective, *constraints):
    proven = tk.reference(cp.Problem(objective, list(constraints)))
    assert proven.exact and not proven.assumptions
    return proven.lower


@pytest.mark.parametrize(
    ("objective", "constraints", "expected"),
    [
        (cp.Minimize(cp.sum(x) / 3), [7 * x >= 1], Fraction(1, 7)),
        (cp.Maximize(0.1 * (0.1 * t) + 0.1), [t <= 1], TENTH**2 + TENTH),
        (cp.Minimize(cp.quad_over_lin(x, 3)), [cp.sum(x) == 1, 2 * cp.sum(x) == 2], Fraction(1, 9)),
        (cp.Minimize(cp.quad_form(x, np.ones((3, 3))) - cp.sum(x)), [], Fraction(-1, 4)),
        (cp.Minimize(cp.norm1(x - [1, 2, 4]) + cp.norm_inf(x)), [x[0] == x[2]], 5),
        (cp.Minimize(cp.sum(cp.huber(t - np.array([0, 9]), 2))), [], 28),
        (cp.Minimize(cp.sum_largest(cp.cumsum(x), 2)), [x >= 1], 5),
        (cp.Maximize(cp.trace(M.T @ np.diag([1, 2]))), [cp.sum(M, axis=0) <= 1, M >= 0], 3),
        (cp.Minimize(cp.sum(cp.hstack([x, 2]) ** 2)), [cp.diff(x) == 1], 6),
        (cp.Minimize(cp.sum(cp.Variable(2, bounds=[0.1, np.inf]))), [t <= np.inf], 2 * TENTH),
        (cp.Minimize(cp.Parameter(value=0.1) * t), [t >= 3], 3 * TENTH),
        # Degenerate but for rounding: 0.1 + 0.2 is not 0.3.
        (cp.Maximize(x[0] + x[1]), [x[0] <= 0.1, x[1] <= 0.2, x[0] + x[1] <= 0.3], Fraction(0.3)),
    ],
)
def test_the_optimum_is_exact_in_the_numbers_as_they_were_written(objective, constraints, expected):
    assert optimum(objective, *constraints) == expected


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(0, 6), st.integers(-20, 20))
def test_a_planted_optimum_is_found_however_degenerate_and_singular(seed, rank, exponent):
    random = np.random.default_rng(seed)
    root, A = random.integers(-3, 4, (rank, 6)), random.integers(-2, 3, (14, 6))
    best, P = random.integers(-3, 4, 6), root.T @ root
    z = random.integers(0, 3, 14)
    slack = (z == 0) * random.integers(0, 2, 14)
    q, v, unit = -P @ best - A.T @ z, cp.Variable(6), 2.0**exponent
    objective = cp.Minimize(unit * (cp.quad_form(v, cp.psd_wrap(P)) / 2 + q @ v))
    expected = Fraction(unit) * (Fraction(int(best @ P @ best), 2) + int(q @ best))
    assert optimum(objective, A @ v / unit <= (A @ best + slack) / unit) == expected


@pytest.mark.parametrize(
    ("objective", "constraints", "status", "value"),
    [
        (cp.Minimize(t), [t >= 1, t <= 1 - 2.0**-53], "infeasible", math.inf),
        (cp.Maximize(x[2]), [x[0] + x[1] == 1, x[:2] <= 0.25], "infeasible", -math.inf),
        (cp.Minimize(cp.square(x[0] - x[1]) - 1e-30 * x[0]), [x >= 0], "unbounded", -math.inf),
        (cp.Maximize(t), [], "unbounded", math.inf),
    ],
)
def test_no_optimum_is_proven_too(objective, constraints, status, value):
    proven = tk.reference(cp.Problem(objective, constraints))
    assert (proven.status, proven.lower, proven.upper) == (status, value, value)


@pytest.mark.parametrize("builder", ["slack_primal", "representer_primal", "dual"])
def test_our_formulations_have_the_exact_cases_optima(builder, exact_case):
    form = getattr(formulations, builder)(exact_case.instance)
    proven = tk.reference(form)
    assert float(proven.lower) == pytest.approx(float(exact_case.optimum), rel=1e-12)
    assert all(variable.value is None for variable in form.variables.values())


def test_a_matrix_that_rounding_made_indefinite_is_an_assumption():
    root = np.random.default_rng(0).normal(size=(2, 6))
    v = cp.Variable(6)
    objective = cp.Minimize(cp.quad_form(v, cp.psd_wrap(root.T @ root)) - root[0] @ v)
    proven = tk.reference(cp.Problem(objective, [cp.abs(v) <= 10]))
    assert "indefinite" in proven.assumptions[0]
    assert proven.lower < proven.upper == pytest.approx(-0.25, rel=1e-12)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (cp.Problem(cp.Minimize(cp.quad_form(x, cp.psd_wrap(np.diag([1, -1, 1]))))), "not convex"),
        (cp.Problem(cp.Minimize(cp.norm1(cp.Variable(6_000_000)))), "at most 5,000,000"),
    ],
)
def test_what_allows_no_proof_is_refused_with_the_cause(problem, message):
    with pytest.raises(tk.InputError, match=message):
        tk.reference(problem)


def test_a_power_of_zero_is_one():
    g = cp.Parameter(value=0.5, pos=True)
    assert optimum(cp.Minimize(sum(g**k * x[k] for k in range(3))), x >= 1) == 1.75
    assert optimum(cp.Minimize(cp.sum(5 * x**0 + 2 * x**1 + x**2))) == 3 * 4


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (x[0] == np.inf, "infinite"),
        (x[0] <= -np.inf, "infinite"),
        (x[0] - np.inf >= 0, "infinite"),
        (cp.abs(x[0] - np.inf) <= 1, "infinite"),
        (np.array([np.inf, 1, 1]) @ x <= 1, "infinite"),
        (x[0] <= cp.Parameter(value=1.0) / 0, "divides by zero"),
        (x / np.array([1, 0, 1]) <= 1, "divides by zero"),
    ],
)
def test_a_number_that_means_nothing_is_refused_with_its_place(constraint, message):
    with pytest.raises(tk.InputError, match=f"in constraint 0.*{message}"):
        tk.reference(cp.Problem(cp.Minimize(x[1]), [constraint, x[1] >= 1, x[1] <= 3]))


@pytest.mark.parametrize("slope", [1, 1e-10])
def test_an_optimum_that_only_a_ridge_keeps_finite_is_not_proven(slope):
    P = cp.psd_wrap(np.array([[1, 1], [1, 1 - 2.0**-52]]))
    objective = cp.quad_form(x[:2], P) + slope * (x[0] - x[1]) + cp.square(x[2]) - x[2]
    proven = tk.reference(cp.Problem(cp.Minimize(objective)))
    assert (proven.status, proven.lower) == ("unbounded", -math.inf)


def test_a_sparse_degenerate_program_is_exact_at_the_default_digits():
    """Each of 12 sources sends its share to the same target; one equation is redundant."""
    plan, (i, j) = cp.Variable((12, 12), nonneg=True), np.indices((12, 12))
    shares = [cp.sum(plan, axis=0) == 0.1, cp.sum(plan, axis=1) == 0.1]
    cost = cp.sum(cp.multiply((i - j) ** 2 + 1, plan))
    assert optimum(cp.Minimize(cost), *shares) == 12 * TENTH


def test_a_dense_program_is_exact_at_the_default_digits():
    random = np.random.default_rng(0)
    root, best = random.integers(-9, 10, (50, 40)), random.integers(-9, 10, 40)
    v, P = cp.Variable(40), root.T @ root
    objective = cp.Minimize(3 * cp.quad_form(v, P) - 2 * (P @ best) @ v)
    assert optimum(objective) == -Fraction(int(best @ P @ best), 3)


def test_infeasibility_by_residue_alone_is_said_and_the_rest_is_bounded():
    rows = [x[0] == 0.1, x[1] == 0.2, x[0] + x[1] == 0.3, x[2] >= x[0]]
    proven = tk.reference(cp.Problem(cp.Minimize(x[2]), rows))
    assert (proven.status, proven.lower) == ("infeasible", math.inf)
    assert "only by rounding residue" in proven.cause
    assert proven.without_residue.lower == proven.without_residue.upper == Fraction(1, 10)


def test_rows_that_truly_conflict_are_not_excused_as_residue():
    v, row = cp.Variable(60), np.random.default_rng(0).normal(size=60)
    proven = tk.reference(cp.Problem(cp.Minimize(0), [row @ v == 1, (2 * row) @ v == 3]))
    assert (proven.status, proven.cause, proven.without_residue) == ("infeasible", "", None)

"""Any solved convex problem: an accurate answer is verified, and a wrong one refuted by name."""

import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solution import Solution
from hypothesis import given, settings
from hypothesis import strategies as st

import tikhonov as tk
from tikhonov import formulations

A = np.random.default_rng(0).normal(size=(6, 3))
B = np.random.default_rng(1).normal(size=6)


def examples():
    x, X = cp.Variable(3, name="x"), cp.Variable((2, 2), symmetric=True, name="X")
    p, boxed = (
        cp.Variable(3, nonneg=True),
        cp.Variable(3, bounds=[-0.1, np.array([0.2, np.inf, 1])]),
    )
    S, M, r = cp.Variable((2, 2), PSD=True), cp.Variable((3, 2)), A @ x - B
    least, most = cp.Minimize, cp.Maximize
    return {
        "lasso": (least(cp.sum_squares(r) + cp.norm1(x)), [cp.sum(x) >= 1]),
        "minimax": (least(cp.norm_inf(r)), [x[0] == 2]),
        "huber": (least(cp.sum(cp.huber(r, 0.3))), [cp.norm1(x) <= 0.2]),
        "bounds": (least(cp.sum_squares(A @ boxed - B)), [cp.sum(boxed) == 0.5]),
        "entropy": (most(cp.sum(cp.entr(p))), [cp.sum(p) == 1, p[0] >= 0.5]),
        "log": (most(cp.sum(cp.log(x)) + 1e9), [np.arange(1, 4) @ x <= 1]),
        "second order": (least(B[:3] @ x), [cp.SOC(cp.Constant(4), r)]),
        "many cones": (most(cp.sum(M)), [cp.SOC(np.arange(1.0, 4), M, axis=1)]),
        "exponential": (least(x[2] - x[0]), [cp.ExpCone(x[0], x[1], x[2]), x[1] == 2, x[0] >= 1]),
        "power": (most(x[2]), [cp.PowCone3D(x[0], x[1], x[2], 0.3), x[0] + x[1] <= 1]),
        "many powers": (
            most(M[0, 0]),
            [cp.PowConeND(x, M[0, 0], np.array([0.2, 0.3, 0.5])), cp.sum(x) <= 1],
        ),
        "semidefinite": (least(cp.trace(A[:2, :2] @ X)), [X >> 0, cp.trace(X) == 1]),
        "definite variable": (most(cp.log_det(S)), [cp.trace(np.diag([1, 3]) @ S) <= 1]),
        "NonNeg": (least(cp.sum_squares(x)), [cp.NonNeg(x[0] - 1), cp.Zero(x[1] + 2)]),
    }


def solved(objective, constraints):
    problem = cp.Problem(objective, constraints)
    problem.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return problem


def failures(report):
    return {check.name: check for check in report.checks if check.status == "fail"}


@pytest.mark.parametrize("name", examples())
def test_an_accurate_answer_is_verified_and_left_alone_and_a_moved_one_is_refuted(name):
    problem = solved(*examples()[name])
    leaves = [*problem.variables(), *(v for c in problem.constraints for v in c.dual_variables)]
    before, outcome = [np.copy(leaf.value) for leaf in leaves], (problem.value, problem.status)
    tk.check_problem(problem).raise_for_verdict()
    assert all(np.array_equal(leaf.value, old) for leaf, old in zip(leaves, before, strict=True))
    assert (problem.value, problem.status) == outcome
    for leaf in (problem.variables()[0], problem.constraints[0].dual_variables[0]):
        right = leaf.value
        leaf.save_value(0.97 * right)
        assert tk.check_problem(problem).verdict == "refuted"
        leaf.save_value(right)


@pytest.mark.skipif(not hasattr(cp, "RSOC"), reason="cvxpy has rotated cones from 1.10 on")
@pytest.mark.parametrize(("shape", "axis"), [((3,), 0), ((3, 2), 0), ((3, 2), 1)])
def test_rotated_cones(shape, axis):
    given = np.arange(1.0, np.prod(shape) + 1).reshape(shape)
    lengths = np.linalg.norm(given, axis=axis)
    t, u, X = cp.Variable(lengths.shape), cp.Variable(lengths.shape), cp.Variable(shape)
    problem = solved(cp.Minimize(cp.sum(t + 2 * u)), [cp.RSOC(t, u, X, axis), given == X])
    tk.check_problem(problem).raise_for_verdict()
    u.value = 0.97 * u.value
    assert any(name.startswith("feasibility") for name in failures(tk.check_problem(problem)))
    derived = tk.derive(problem)
    assert "𝒦_rsoc" in str(derived)
    assert derived.dual.solve("CLARABEL") == pytest.approx(2 * lengths.sum(), rel=1e-6)


@pytest.mark.parametrize(
    ("x", "multiplier", "check", "row"),
    [
        ([1, 0.5, 3], [2, 0, 0], "feasibility of floor", 1),
        ([1, 2, 3], [2, 0, -1], "sign of floor", 2),
        ([1, 2, 3], [2, 1, 0], "complementarity of floor", 1),
        ([1, 2, 3], [1, 0, 0], "stationarity in x", 0),
        ([1, 2, 3.1], [2, 0, 0], "stationarity in x", 2),
        ([1, 2, 9], [2, 0, 0], "bounds of x", 2),
    ],
)
def test_each_condition_fails_in_the_users_names_and_rows(x, multiplier, check, row):
    variable = cp.Variable(3, name="x", bounds=[-5, 5])
    floor = variable >= 1
    problem = solved(cp.Minimize(cp.sum_squares(variable - [0, 2, 3])), [floor])
    variable.save_value(np.array(x, float))
    floor.save_dual_value(np.array(multiplier, float))
    assert failures(tk.check_problem(problem, names={"floor": floor}))[check].rows == (row,)


def test_a_point_outside_an_atoms_domain_is_refuted():
    x = cp.Variable(name="x")
    problem = solved(cp.Minimize(cp.inv_pos(x) + x), [])
    x.value = -1.0  # a stationary point of 1/x + x
    assert any(name.startswith("domain of") for name in failures(tk.check_problem(problem)))


@settings(max_examples=15)
@given(st.integers(-9, 9), st.integers(-9, 9), st.integers(-9, 9))
def test_units_change_no_verdict(of_x, of_row, of_value):
    unit, row, value = 10.0 ** np.array([of_x, of_row, of_value])
    x = cp.Variable(2)
    floor = row * x / unit >= row
    problem = cp.Problem(cp.Minimize(value * cp.sum_squares(x / unit - [0, 2])), [floor])
    floor.save_dual_value(np.array([2 * value / row, 0]))
    for numbers, verdict in (([1, 2], "verified"), ([1, 2.02], "refuted"), ([0.999, 2], "refuted")):
        x.value = unit * np.array(numbers)
        assert tk.check_problem(problem).verdict == verdict


@pytest.mark.parametrize("atom", [cp.norm1, cp.norm2, cp.sum_squares])
def test_an_optimum_of_zero_is_verified_with_a_note(atom):
    x = cp.Variable(3)
    problem = solved(cp.Minimize(atom(A @ x - A @ [1, 2, 3]) + 1), [])
    report = tk.check_problem(problem)
    assert (report.verdict, len(report.notes)) == ("verified", 1)
    x.value = np.array([1, 2, 3.1])
    assert tk.check_problem(problem).verdict == "refuted"


def test_a_tiny_optimum_is_not_taken_for_zero():
    instance = tk.Instance([[1e5], [-1e5]], [1, -1], tk.Linear(), C=1e3)
    form = formulations.slack_primal(instance)
    form.solve()
    tk.check_problem(form).raise_for_verdict()
    form.variables["w"].value = 2 * form.variables["w"].value
    assert "complementarity of margin" in failures(tk.check_problem(form))


@pytest.mark.parametrize(
    "builder", ["hinge_tikhonov", "slack_primal", "representer_primal", "dual"]
)
def test_an_extended_formulation_is_checked_under_its_own_names(builder):
    form = getattr(formulations, builder)(tk.Instance(A, B > 0, tk.Linear()))
    form.add_constraint(B @ form.f <= 0.01, "fair")
    form.solve()
    report = tk.check_problem(form)
    assert report.verdict == "verified"
    assert "complementarity of fair" in [check.name for check in report.checks]


x = cp.Variable(2, name="x")


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (cp.Problem(cp.Minimize(cp.norm(x))), "x has no value. Solve the problem first"),
        (cp.Problem(cp.Minimize(0), [x >= 0, cp.norm(x) >= 1]), "constraint 1 is not convex"),
        (cp.Problem(cp.Minimize(cp.Variable(name="k", integer=True))), "k takes whole numbers"),
        (cp.Problem(cp.Minimize(cp.Parameter(name="p") * cp.sum(x))), "parameter p has no value"),
        (cp.Problem(cp.Minimize(cp.sum(cp.Variable(10**8)))), "the limit is"),
        ("x", "not str"),
    ],
)
def test_a_problem_that_cannot_be_checked_is_refused_with_the_place(problem, message):
    with pytest.raises(tk.InputError, match=message):
        tk.check_problem(problem)


def said(status, objective, constraints):
    problem = cp.Problem(objective, constraints)
    problem.unpack(Solution(status, math.nan, {}, {}, {}))
    return tk.check_problem(problem)


@pytest.mark.parametrize("status", ["infeasible", "unbounded", "infeasible_or_unbounded"])
@pytest.mark.parametrize(
    ("reach", "slope", "truth"),
    [(1 + 1e-7, 1, "infeasible"), (1 - 1e-7, -1e-7, "unbounded"), (1 - 1e-7, 1, "optimal")],
)
def test_a_claim_that_there_is_no_optimum_is_judged_by_a_proof(status, reach, slope, truth):
    y = cp.Variable(3, name="y")
    constraints = [cp.norm(y[:2]) <= 1, y[0] >= reach, y[2] >= 0]
    report = said(status, cp.Minimize(y[1] + slope * y[2]), constraints)
    assert report.verdict == ("verified" if truth in status else "refuted")
    if status == "infeasible" != truth:
        point = report.details["witness"]["point"]["y"]
        assert np.hypot(*point[:2]) <= 1 and point[0] >= reach


def test_a_claim_that_only_residue_decides_is_inconclusive():
    y = cp.Variable(2)
    residue = 0.1 + 0.2 - 0.3
    for constraints in ([y[0] >= residue, y[0] <= 0], [y[0] >= 1, y[0] - residue * y[1] <= 0]):
        report = said("infeasible", cp.Minimize(0), constraints)
        assert report.verdict == "inconclusive" and "rounding" in report.explain()


def test_a_refutation_with_cones_is_a_proof():
    y = cp.Variable(2, name="y", value=[0.6, 0.8])
    report = tk.check_problem(cp.Problem(cp.Maximize(cp.sum(y)), [cp.norm(y) <= 1]))
    assert report.verdict == "refuted" and report.details["proven"]
    assert Fraction(report.bracket.lower) ** 2 <= 2 <= Fraction(report.bracket.upper) ** 2
    y.value = np.sqrt([0.5, 0.5])
    report = tk.check_problem(cp.Problem(cp.Maximize(cp.sum(y)), [cp.norm(y) <= 1]))
    assert report.verdict == "verified" and report.details["proven"]


def test_a_column_of_rounding_noise_does_not_widen_a_cone():
    w, t = cp.Variable(2), cp.Variable()
    margin = np.array([1, 1e-9]) @ w >= 1
    problem = solved(cp.Minimize(cp.square(t)), [cp.SOC(t, w), margin])
    tk.check_problem(problem).raise_for_verdict()
    t.value = 0.0
    assert "feasibility of constraint 0" in failures(tk.check_problem(problem))


@pytest.mark.skipif(cp.__version__.startswith("1.6."), reason="it cannot evaluate this atom")
def test_the_sum_of_all_the_largest_entries():
    v = cp.Variable(2)
    problem = solved(cp.Minimize(cp.sum_largest(v, 2) + cp.sum_squares(v)), [v >= -1])
    tk.check_problem(problem).raise_for_verdict()
    assert tk.reference(problem).upper == -0.5


def test_a_far_point_of_an_unbounded_problem_is_refuted_at_any_rtol():
    y = cp.Variable(2, name="y", value=[5e6, -5e6])
    report = tk.check_problem(cp.Problem(cp.Minimize(cp.square(cp.sum(y)) + y[1])), rtol=1e-2)
    ray = report.details["witness"]["ray"]["y"]
    assert report.verdict == "refuted" and ray[0] == pytest.approx(-ray[1]) and ray[1] < 0

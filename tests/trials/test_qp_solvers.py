"""A function of (P, q, G, h, A, b), right and with planted bugs."""

import json
from fractions import Fraction
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from benchmarks.planted_bugs import QP_BUGS, qp
from tikhonov import formulations, variants
from tikhonov.testing import qp_battery

BATTERY = qp_battery()
LINE = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", 8, intercept=True)


def few(*names):
    return {name: BATTERY[name] for name in names}


def x_alone(*arrays):
    return None if (answer := qp(*arrays)) is None else answer.x


def test_a_right_solver_passes_the_battery_whose_names_say_what_has_no_optimum():
    said = []

    def noting(*arrays):
        said.append(answer := x_alone(*arrays))
        return answer

    report = tk.check_solver(tk.Solver.qp(noting))
    assert report.verdict == "verified" and list(report.details["battery"]) == list(BATTERY)
    assert [x is None for x in said] == [k.startswith(("infeasible", "unbounded")) for k in BATTERY]


@pytest.mark.parametrize(
    ("bug", "names"),
    [
        ("y has the wrong sign", ["one-equation", "mixed"]),
        ("the equations are ignored", ["one-equation", "two-equations"]),
        ("a ridge of 1e-3", ["nearly-singular", "lp-vertex", "one-equation"]),
        ("an infeasible problem gets a point", ["infeasible-rows"]),
        ("it gives up on dependent equations", ["dependent-equations", "repeated-equation"]),
    ],
)
def test_a_bug_gets_its_cause_and_a_counterexample_of_small_whole_numbers(bug, names):
    report = tk.check_solver(tk.Solver.qp(qp, bug=bug), instances=few(*names))
    assert report.verdict == "refuted" and QP_BUGS[bug] in report.details["diagnosis"]
    example, scope = json.loads(json.dumps(report.to_dict()))["details"]["counterexample"], {}
    exec(example["code"], scope)
    arrays = [scope[name] for name in "PqGhAb"]
    assert example["n"] <= 2 and all(
        a is None or a.tolist() == example[k] for k, a in zip("PqGhAb", arrays, strict=True)
    )
    assert all(a is None or set(a.flat) <= set(range(-9, 10)) for a in arrays)
    right = qp(*arrays)
    if example["status"] == "optimal":
        value = right.x @ (scope["P"] @ right.x / 2 + scope["q"])
        assert float(Fraction(example["optimum"])) == pytest.approx(value, abs=1e-9)
    else:
        assert right is None


def test_a_cause_that_fits_one_small_answer_is_not_stated():
    solver = tk.Solver.qp(qp, bug="x is clipped at 1e6")
    report = tk.check_solver(solver, instances=few("lp-large-solution"))
    assert report.verdict == "refuted" and report.details["diagnosis"] is None


@pytest.mark.parametrize(
    ("answer", "verdict", "words"),
    [
        ([[3.0]], "verified", ""),
        ({"x": [3], "z": [2], "y": []}, "verified", ""),
        (SimpleNamespace(x=[3], z=[2.01]), "refuted", "multipliers z are wrong"),
        (SimpleNamespace(x=[3], found=False), "refuted", "proven to be feasible and bounded"),
        ([np.nan], "refuted", "no usable answer"),
        (([3], [2], None), "refuted", "no usable answer"),
    ],
)
def test_each_form_of_an_answer(answer, verdict, words):
    def solver(P, q, G, h, A, b):
        is_the_case = (
            (P.item(), q.item(), A, b) == (1, -5, None, None) and h is not None and h[0] == 3
        )
        return answer if is_the_case else qp(P, q, G, h, A, b)

    report = tk.check_solver(tk.Solver.qp(solver), instances=few("one-bound"))
    assert report.verdict == verdict and words in report.explain()


def test_a_function_may_write_to_its_arrays():
    def careless(*arrays):
        answer = qp(*arrays)
        arrays[1][:] = 0
        return answer

    assert tk.check_solver(tk.Solver.qp(careless), instances=few("mixed")).verdict == "verified"


@pytest.mark.parametrize("function", [qp, x_alone])
def test_on_an_svm_it_is_given_each_formulation(function):
    solver = tk.Solver.qp(function)
    report = tk.check_solver(solver, instances={"line": LINE})
    assert report.verdict == "verified" and len(report.details["battery"]) == 4
    assert tk.verify(LINE, [solver]).verdict == "verified"
    expected = tk.reference(LINE).solution.decision_values
    assert formulations.dual(LINE).solve(solver).decision_values == pytest.approx(
        expected, abs=1e-6
    )
    assert tk.verify(variants.nu_svc(LINE, nu=0.6), [solver]).verdict == "verified"


def test_a_cvxpy_solver_gets_a_problem_with_cones_as_it_is_written():
    x = cp.Variable(2, name="x")
    problems = {"ball": cp.Problem(cp.Maximize(cp.sum(x)), [cp.norm(x) <= 1])}
    assert tk.check_solver("CLARABEL", instances=problems).verdict == "verified"
    report = tk.check_solver(tk.Solver("CLARABEL", max_iter=1), instances=problems)
    assert report.verdict == "refuted" and "The optimum is 1.414213562" in report.explain()
    assert "needs a cone" in tk.check_solver(tk.Solver.qp(qp), instances=problems).explain()
    assert x.value is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tk.Solver(qp), r"tk\.Solver\.qp"),
        (lambda: tk.Solver.qp(qp, tol=1), "cannot call qp"),
        (lambda: tk.Solver.qp("OSQP"), "takes a function"),
        (lambda: tk.check_solver(lambda instance: 0, instances=few("mixed")), "no cvxpy problem"),
        (lambda: tk.check_solver("OSQP", instances=few("mixed"), seed=1), "replaces"),
    ],
)
def test_a_solver_of_the_wrong_kind_is_refused(call, message):
    with pytest.raises(tk.InputError, match=message):
        call()


def test_a_singular_P_is_not_blamed_for_a_bound_that_is_taken_for_infinity():
    def solver(P, q, G, h, A, b):
        return x_alone(P, q, G[h < 1e6], h[h < 1e6], A, b)

    x = cp.Variable(1)
    far = cp.Problem(cp.Maximize(x[0]), [x <= 2.0**20])
    report = tk.check_solver(tk.Solver.qp(solver), instances=[far])
    assert report.verdict == "refuted" and report.details["diagnosis"] is None

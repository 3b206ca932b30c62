"""`check_solver` on a textbook SMO, right and with the slips that published ones have."""

import json

import numpy as np
import pytest

import tikhonov as tk
from benchmarks import planted_bugs
from tikhonov.testing import battery

SMALL = {k: i for k, i in battery(intercept=True, extreme=False).items() if i.n <= 6}
SMALL = dict(list(SMALL.items())[:8])


def smo(instance, tol=1e-10, slip=""):
    """The maximal violating pair."""
    K, y, C = instance.K, instance.y, instance.costs * (2 if slip == "C" else 1)
    c = np.zeros(instance.n)
    low, high = np.minimum(y * C, 0), np.maximum(y * C, 0)
    while True:
        g = y - K @ c
        i, j = np.argmax(np.where(c < high, g, -np.inf)), np.argmin(np.where(c > low, g, np.inf))
        if g[i] - g[j] < tol:
            break
        curvature = float(K[i, i] + K[j, j] - 2 * K[i, j])
        step = float(g[i] - g[j]) / (curvature if slip == "zero" else max(curvature, 1e-12))
        step = min(step, high[i] - c[i], c[j] - low[j])
        c[i], c[j] = min(c[i] + step, high[i]), max(c[j] - step, low[j])
    b = 0 if slip == "b" and not ((low < c) & (c < high)).any() else (g[i] + g[j]) / 2
    return {"alpha": c if slip == "sign" else y * c, "b": -b if slip == "rho" else b}


def test_a_right_solver_is_verified():
    report = tk.check_solver(smo, instances=SMALL)
    assert report.verdict == "verified" and set(report.details["battery"]) == set(SMALL)


@pytest.mark.parametrize(("slip", "verdict"), [("", "verified"), ("b", "refuted")])
def test_under_weights_the_battery_has_an_instance_with_no_free_row(slip, verdict):
    instance = battery(intercept=True, weights=True)["weighted-bounds"]
    assert tk.check_solver(tk.Solver(smo, slip=slip), instances=[instance]).verdict == verdict


@pytest.mark.parametrize(("slip", "cause"), [("rho", "b should be"), ("sign", "y∘α"), ("C", "C")])
def test_a_slip_is_refuted_by_a_small_instance_that_anyone_can_run(slip, cause):
    report = tk.check_solver(tk.Solver(smo, slip=slip), instances=SMALL)
    assert report.verdict == "refuted" and cause in report.details["diagnosis"]
    example, scope = json.loads(json.dumps(report.to_dict()))["details"]["counterexample"], {}
    exec(example["code"], scope)
    assert scope["instance"].n <= 4
    assert tk.check_kkt(scope["instance"], **example["answer"]).verdict == "refuted"
    assert tk.check_kkt(scope["instance"], **smo(scope["instance"])).verdict == "verified"


def test_an_exception_is_a_failure_and_is_shrunk():
    twins = tk.Instance([[1], [1], [1], [1]], [1, 1, -1, -1], "linear", intercept=True)
    report = tk.check_solver(tk.Solver(smo, slip="zero"), instances=[twins])
    assert report.verdict == "refuted" and "ZeroDivisionError" in report.explain()
    assert report.details["counterexample"]["n"] == 2 and report.details["diagnosis"] is None


@pytest.mark.parametrize("answer", [None, [np.nan] * 5, [0.0], {"alphas": 0}, "text"])
def test_what_is_no_answer_refutes(answer):
    report = tk.check_solver(lambda instance: answer, instances=[SMALL["three-kinds"]])
    assert report.verdict == "refuted" and "no usable answer" in report.explain()


def test_a_loose_tolerance_is_told_from_a_mistake():
    instances = [battery(intercept=True)["small-C"]]
    report = tk.check_solver(tk.Solver(smo, tol=1e-3), instances=instances)
    assert report.verdict == "refuted" and "only inaccurate" in report.explain()
    assert (
        tk.check_solver(tk.Solver(smo, tol=1e-3), instances=instances, rtol=1e-2).verdict
        == "verified"
    )


def test_a_solver_that_never_ends_is_stopped_and_undecided():
    report = tk.check_solver(tk.Solver(smo, tol=-np.inf), instances=SMALL, time_limit=0.05)
    assert report.verdict == "inconclusive" and "within 0.05 s" in report.explain()


def test_a_cvxpy_solver_is_judged_by_one_solve_of_the_dual():
    tight = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-11)
    assert tk.check_solver(tk.Solver("CLARABEL", **tight), instances=SMALL).verdict == "verified"
    one = [SMALL["three-kinds"]]
    assert tk.check_solver(tk.Solver("CLARABEL", max_iter=1), instances=one).verdict == "refuted"


@pytest.mark.parametrize(
    "bug", ["α starts at 1", "the step has the wrong sign", "the errors are stale"]
)
def test_a_broken_step_is_told_by_what_was_measured(bug):
    report = tk.check_solver(tk.Solver(planted_bugs.smo, bug=bug), instances=SMALL)
    assert report.verdict == "refuted" and planted_bugs.SMO_BUGS[bug] in report.details["diagnosis"]

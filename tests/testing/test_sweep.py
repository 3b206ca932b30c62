"""Sweeps in Python see the solver itself, and take anyone's."""

import itertools
import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solvers.qp_solvers.osqp_qpif import OSQP

import tikhonov as tk
from tikhonov import variants
from tikhonov.data import load
from tikhonov.testing import Journal, Sweep, sweep

# The optimum is 37/2, with f(x) = x.
LINE = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
DATA = load("breast-cancer", sample=30, standardize=True)
INSTANCES = {"cancer": tk.Instance(DATA.X, DATA.y, "linear", C=10, intercept=True)}


class Release(OSQP):
    """OSQP, with a fault in what it returns."""

    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def name(self):
        return "RELEASE"

    def invert(self, *arguments):
        solution = super().invert(*arguments)
        if self.fault == "sign":
            solution.dual_vars = {key: -value for key, value in solution.dual_vars.items()}
        if self.fault == "status":
            return type(solution)(cp.INFEASIBLE, np.inf, {}, {}, solution.attr)
        return solution


def swept(solver, instances=INSTANCES, formulations="slack_primal"):
    return sweep(instances, solver, formulations=formulations, jobs=0)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    swept("OSQP").save(path := tmp_path_factory.mktemp("sweep") / "baseline.json")
    return path


@pytest.mark.parametrize(
    ("solver", "loss"),
    [
        (tk.Solver("OSQP", eps_abs=1e-2, eps_rel=1e-2), "digits, now"),
        ({"OSQP": {"max_iter": 5}}, "plain: "),
        (tk.Solver("OSQP", polishing=False), "digits in the KKT conditions, now"),
        ({"OSQP": Release("sign")}, "digits in the KKT conditions, now 0."),
        ({"OSQP": Release("status")}, 'now says "infeasible"'),
    ],
    ids=["tolerance", "iterations", "polishing", "sign", "status"],
)
def test_each_way_of_making_a_solver_worse_is_a_regression(baseline, solver, loss):
    with pytest.raises(tk.VerificationError, match=loss) as failure:
        swept(solver).against(baseline).raise_for_verdict()
    assert failure.value.report.verdict == "refuted"


@pytest.mark.parametrize("solver", ["OSQP", {"OSQP": Release(None)}])
def test_a_healthy_solver_raises_no_alarm(baseline, solver):
    assert {swept(solver).against(baseline).verdict for _ in range(3)} == {"verified"}


def test_a_cell_has_the_plain_solve_beside_our_best_effort():
    (cell,) = swept(tk.Solver("CLARABEL", max_iter=2), LINE, "dual").cells
    assert (cell.plain.status, cell.plain.iterations) == ("user_limit", 2)
    assert cell.plain.digits < 3 < 8 < cell.digits
    assert (cell.status, cell.optimum) == ("optimal", 18.5) and cell.iterations > 2


def test_a_solvers_own_noise_is_no_regression():
    random = np.random.default_rng(0)

    def noisy(instance, digits=3):
        return np.array([0, 3, 8, 0, 8]) * (1 - 10 ** -random.uniform(digits, digits + 2.5))

    old = swept(noisy, LINE, None)
    assert old.cells[0].plain.spread > 0
    assert {swept(noisy, LINE, None).against(old).verdict for _ in range(5)} == {"verified"}
    better = swept(tk.Solver(noisy, digits=9), LINE, None)
    assert old.against(better).verdict == "refuted"


def test_optimal_on_an_infeasible_problem_is_a_regression():
    x = cp.Variable(2)
    problems = {"none": cp.Problem(cp.Minimize(cp.sum_squares(x)), [x >= 1, cp.sum(x) <= 1])}
    old = swept("OSQP", problems, None)
    assert swept("OSQP", problems, None).against(old).verdict == "verified"
    report = swept(tk.Solver("OSQP", eps_abs=10, eps_rel=10), problems, None).against(old)
    assert report.verdict == "refuted" and 'now says "optimal"' in report.explain()


def test_a_solver_that_fails_now_and_then_has_regressed():
    right, calls = np.array([0.0, 3, 8, 0, 8]), itertools.count()

    def solver(instance, is_erratic=False):
        return 0 * right if is_erratic and next(calls) % 5 else right

    old = swept(solver, LINE, None)
    assert swept(tk.Solver(solver, is_erratic=True), LINE, None).against(old).verdict == "refuted"


def test_a_resumed_sweep_runs_ones_own_solver_again(tmp_path):
    def solver(instance):
        return np.array([0.0, 3, 8, 0, 8]) * scale[0]

    def interrupt(message):
        if message.startswith("2 of 2"):
            raise KeyboardInterrupt

    scale, options = [1], {"jobs": 0, "journal": tmp_path / "journal"}
    with pytest.raises(KeyboardInterrupt):
        sweep(LINE, solver, **options, progress=interrupt)
    scale[0] = 0
    assert sweep(LINE, solver, **options).cells[0].digits == 0


def test_the_textbook_hinge_shows_the_wrong_bounds_that_cvxpy_gives_highs():
    pytest.importorskip("highspy")
    w = cp.Variable(1)
    hinge = cp.pos(1 - cp.multiply(LINE.y, LINE.X @ w))
    problem = cp.Problem(cp.Minimize(8 * cp.sum(hinge) + cp.sum_squares(w) / 2))
    (cell,) = swept("HIGHS", {"textbook": problem}, None).cells
    assert cell.optimum == 18.5 and cell.digits > 6
    assert cell.plain.objective == pytest.approx(problem.solve("HIGHS"))
    assert cell.is_failing == (problem.value != pytest.approx(18.5, rel=0.01))
    assert cell.is_failing or cp.__version__ != "1.9.4"


def test_variants_and_ones_own_code_reach_the_child_processes():
    def hanging(instance):
        time.sleep(600)

    nu = variants.nu_svc(LINE, nu=0.6)
    optimum = nu.primal.solve().objective
    solvers = [Release(None), lambda instance: {"w": [1.0]}, hanging]
    result = sweep({"line": LINE, "nu": nu}, solvers, formulations="dual", jobs=1, time_limit=3)
    assert [(cell.data, cell.solver, cell.outcome) for cell in result.cells] == [
        ("line", "RELEASE", "solved"),
        ("line", "<lambda>", "solved"),
        ("line", "hanging", "timed out"),
        ("nu", "RELEASE", "solved"),
    ]
    assert result.cells[1].digits > 13
    assert result.cells[3].optimum == pytest.approx(optimum) and result.cells[3].digits > 4


def test_a_problem_with_cones_and_many_unknowns_has_proven_digits():
    x = cp.Variable(160)
    problem = cp.Problem(cp.Minimize(cp.sum(cp.exp(x))), [cp.sum(x) >= 160])
    (cell,) = swept("CLARABEL", problem, None).cells
    assert cell.optimum == pytest.approx(160 * np.e, rel=1e-15) and cell.digits > 6


def test_an_optimum_of_zero_can_have_a_baseline():
    result = swept("OSQP", tk.Instance([[0], [1]], [0, 0], loss="square"), "dual")
    assert result.cells[0].digits is None and result.against(result).verdict == "verified"


def test_a_solver_that_exits_costs_its_cell():
    (cell,) = swept(lambda instance: sys.exit(0), LINE).cells
    assert cell.outcome == "failed" and "SystemExit" in cell.detail


def test_a_journal_resumes_and_one_of_format_1_gets_its_plain_solves(tmp_path):
    def interrupt(message):
        if message.startswith("2 of 3"):
            raise KeyboardInterrupt

    path, messages = tmp_path / "journal", []
    options = {"formulations": "dual", "jobs": 0, "journal": path}
    with pytest.raises(KeyboardInterrupt):
        sweep(LINE, "ECOS", **options, progress=interrupt)
    _, proof, best = (json.loads(line) for line in path.read_text().split("\n") if line)
    best["value"] = {"outcome": "solved", "objective": 18.5 + 1e-8}
    path.write_text(
        "\n".join(map(json.dumps, [{"format": 1, "kind": "sweep journal"}, proof, best]))
    )
    assert Journal(path).format == 1
    (cell,) = sweep(LINE, "ECOS", **options, progress=messages.append).cells
    assert (cell.digits, cell.plain.outcome, len(messages)) == (9.2, "solved", 1)
    assert not path.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"instances": []}, "no instances"),
        ({"instances": [np.eye(2)]}, "instance 0: expected"),
        ({"instances": variants.hard_margin(LINE)}, "no optimum"),
        ({"formulations": ["duel"]}, "no formulation 'duel'"),
        ({"jobs": -1}, "jobs"),
        ({"jobs": 0, "time_limit": 5}, "cannot be stopped"),
        ({"solvers": lambda instance, rest=(i for i in ()): 0}, "jobs=0"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(tk.InputError, match=message):
        sweep(**{"instances": LINE} | arguments)


def test_the_page_shows_what_changed_and_keeps_names_as_text(baseline):
    result = swept({"OSQP": {"max_iter": 5}})
    page = result.to_html(baseline)
    assert "Regressions: 1" in page and page.count("<img") == 2
    marked = Sweep((replace(result.cells[0], data="<b>$x$"),), {})
    assert "&lt;b&gt;$x$" in marked.to_html() and "<b>" not in marked.to_html()
    assert Sweep.load(Path(__file__).parents[1] / "data" / "sweep-baseline-1.json").to_html()

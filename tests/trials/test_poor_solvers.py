"""What a solver gets wrong is never held against a user's formulation."""

import cvxpy as cp
import pytest

import tikhonov as tk
from benchmarks.gallery import example, of_an_instance
from benchmarks.user_formulations import dual
from tikhonov.convex._solving import _solvers
from tikhonov.trials import battery


def rough(status, point):
    return status, point and point._replace(x=0.99 * point.x)


def crying(status, point):
    return cp.UNBOUNDED, None


@pytest.mark.parametrize("fault", [rough, crying])
def test_a_faulty_first_solver_refutes_nothing(monkeypatch, fault):
    solve = _solvers.solve

    def faulty(program, solver, style):
        answer = solve(program, solver, style)
        return fault(*answer) if solver == "CLARABEL" and program.q.any() else answer

    monkeypatch.setattr(_solvers, "solve", faulty)
    instances = list(battery().values())[:3]
    assert tk.check_formulation(dual, instances=instances).verdict == "verified"


def test_an_answer_whose_multipliers_miss_their_cones_is_not_taken_for_the_best():
    instance = tk.Instance([[0.01], [-0.02], [0.03]], [1, -1, 1], "linear", C=20_000)
    names = example("sparse_logistic")
    primal, dual = (of_an_instance(names[k], lam=instance.lam) for k in ("primal", "dual"))
    tk.check_formulation(dual, against=primal, instances=[instance]).raise_for_verdict()

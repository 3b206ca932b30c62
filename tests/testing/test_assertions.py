import math

import cvxpy as cp
import pytest

import tikhonov as tk
from tikhonov.testing import assert_objective, assert_optimal, assert_solvers_agree, over_battery
from tikhonov.trials import battery

INSTANCES = battery()
THREE_KINDS = INSTANCES["three-kinds"]  # the optimum is 37/2, at α = (0, 3, 8, 0, 8)


def test_the_exact_optimum_passes_and_a_near_miss_fails_at_any_scale(exact_case):
    optimum = float(exact_case.optimum)
    assert_objective(exact_case.instance, optimum * (1 + 5e-7))
    with pytest.raises(AssertionError, match="the proven optimum in the C-form is"):
        assert_objective(exact_case.instance, optimum * (1 + 2e-6))


def test_the_lambda_form_is_the_C_form_over_Cn():
    assert_objective(THREE_KINDS, 18.5 / 40, lambda_form=True)
    with pytest.raises(AssertionError, match=r"0\.4625"):
        assert_objective(THREE_KINDS, 18.5, lambda_form=True)


@pytest.mark.parametrize("value", [None, math.nan, -math.inf])
def test_a_solver_without_an_answer_fails_the_test(value):
    with pytest.raises(AssertionError, match=f"The value is {value}"):
        assert_objective(THREE_KINDS, value)


def test_a_wrong_point_fails_and_the_message_names_the_instance():
    assert_optimal(THREE_KINDS, alpha=[0, 3, 8, 0, 8])
    with pytest.raises(AssertionError, match=r"(?s)refuted.*On Instance\(n=5"):
        assert_optimal(THREE_KINDS, alpha=[0, 4, 8, 0, 8])


def test_solvers_agree_unless_one_is_broken(monkeypatch):
    import ecos

    assert_solvers_agree(THREE_KINDS, ["CLARABEL", "ECOS"])
    solve = ecos.solve
    monkeypatch.setattr(ecos, "solve", lambda c, *rest, **options: solve(0 * c, *rest, **options))
    with pytest.raises(AssertionError, match="ECOS"):
        assert_solvers_agree(THREE_KINDS, ["CLARABEL", "ECOS"])


@over_battery(kernels="rbf", intercept=True, weights=True)
def test_the_native_solver_reaches_the_optimum_over_the_battery(instance):
    assert_objective(instance, tk.fit(instance).objective)


def test_the_assertions_take_a_cvxpy_problem():
    x = cp.Variable(2, name="x")
    problem = cp.Problem(cp.Minimize(cp.sum(x)), [cp.norm(x) <= 1])
    none = cp.Problem(cp.Minimize(x[0]), [x >= 1, cp.sum(x) <= 1])
    assert_objective(problem, -math.sqrt(2) * (1 + 5e-7))
    assert_objective(none, math.inf)
    assert_objective(cp.Problem(cp.Minimize(cp.norm1(x))), 1e-9, atol=1e-8)
    assert_optimal(problem, x=[-math.sqrt(0.5)] * 2)
    assert_solvers_agree(problem)
    assert_solvers_agree(none, ["CLARABEL", "OSQP"])
    for wrong in (
        lambda: assert_objective(problem, -math.sqrt(2) * (1 + 2e-6)),
        lambda: assert_objective(none, 1.0),
        lambda: assert_optimal(problem, x=[-0.6, -0.8]),
        lambda: assert_solvers_agree(none, tk.Solver.qp(lambda *_: [1, 1])),
    ):
        with pytest.raises(AssertionError, match="refuted"):
            wrong()
    with pytest.raises(tk.InputError, match="each of the variables x"):
        assert_optimal(problem, y=[0, 0])

"""The package does what the pages derive, on examples that can be solved by hand."""

import numpy as np
import pytest

import tikhonov as tk
from tikhonov import formulations

# The example of the page on sparsity: f(x) = x, with margins 3, 1, 1/4, 2 and −1/2.
X, Y = [[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1]
THREE_KINDS = tk.Instance(X, Y, tk.Linear(), C=8)
OPTIMUM = {"alpha": [0, 3, 8, 0, 8], "xi": [0, 0, 0.75, 0, 1.5], "zeta": [8, 5, 0, 8, 0]}


def _failed(report):
    return {check.name.split()[0] for check in report.checks if check.status == "fail"}


@pytest.mark.parametrize("name", ["hinge_tikhonov", "slack_primal", "representer_primal", "dual"])
def test_each_formulation_finds_the_same_function_and_support(name):
    solution = getattr(formulations, name)(THREE_KINDS).solve()
    assert solution.objective == pytest.approx(18.5)
    assert solution.lambda_objective == pytest.approx(18.5 / (8 * 5))
    assert solution.decision_values == pytest.approx(np.ravel(X), abs=1e-4)
    assert solution.support.tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("K1", {"c": [0, 4, 8, 0, -8]}),
        ("K1", {"w": [2]}),
        ("K2", {"zeta": [4, 5, 0, 8, 0]}),
        ("K3", {"xi": [0, 0, 0.5, 0, 1.5]}),
        ("K4", {"xi": [0, 0, 2, 0, 1.5]}),
        ("K5", {"xi": [1, 0, 0.75, 0, 1.5]}),
        ("K6", {"xi": [-1, 0, 0.75, 0, 1.5]}),
    ],
)
def test_a_broken_kkt_condition_is_named(name, change):
    assert tk.check_kkt(THREE_KINDS, **OPTIMUM).verdict == "verified"
    assert name in _failed(tk.check_kkt(THREE_KINDS, **OPTIMUM | change))


@pytest.mark.parametrize(
    ("alpha", "broken"),
    [(8, {"I1", "I3"}), (0, {"I2", "I4"}), (4, {"I1", "I5"})],
)
def test_a_broken_implication_is_named(alpha, broken):
    instance = tk.Instance([[1], [-1]], [1, -1], tk.Linear(), C=8)  # both margins are 2α
    failed = _failed(tk.check_kkt(instance, [alpha, alpha]))
    assert {name for name in failed if name.startswith("I")} == broken


def test_a_point_of_weight_zero_may_have_any_margin():
    weighted = tk.Instance([*X, [9]], [*Y, -1], tk.Linear(), C=4, weights=[2, 2, 2, 2, 2, 0])
    assert tk.check_kkt(weighted, [*OPTIMUM["alpha"], 0]).verdict == "verified"


def test_b_is_optimal_just_on_its_interval_and_alpha_must_balance():
    instance = tk.Instance([[1], [-1]], [1, -1], tk.Linear(), C=0.125, intercept=True)
    verdicts = [tk.check_kkt(instance, [0.125, 0.125], b=b).verdict for b in (-1, -0.75, 0.75, 1)]
    assert verdicts == ["refuted", "verified", "verified", "refuted"]
    assert "stationarity" in _failed(tk.check_kkt(instance, [0.125, 0], b=0))


def test_a_function_may_be_off_by_the_square_root_of_the_gap():
    # The optimum is 3/8 at w = 1/2, so at rtol = 1e-6 the bound √(2G) is 8.7e-4.
    instance = tk.Instance([[1], [-1]], [1, -1], tk.Linear(), C=0.25)
    near, far = (tk.check_kkt(instance, [0.25, 0.25], w=[0.5 + t]) for t in (5e-4, 5e-2))
    assert near.verdict == "verified"
    assert {"K1", "duality"} <= _failed(far)


def test_a_residual_under_the_rounding_floor_refutes_nothing():
    # The optimal α₁ is 2⁶⁰ + 1, which binary64 rounds to 2⁶⁰: the margins of f_α are then zero.
    instance = tk.Instance([[1], [1]], [1, -1], tk.Linear(), C=2.0**60, weights=[2, 1])
    assert tk.check_kkt(instance, [2.0**60, 2.0**60]).verdict != "refuted"


def test_least_squares_solves_the_linear_system():
    instance = tk.Instance(X, [2, 0, 1, -1, 3], lam=0.1, loss="square")
    c = np.linalg.solve(instance.K + 0.1 * 5 * np.eye(5), instance.y)
    assert formulations.dual(instance).solve().c == pytest.approx(c, abs=1e-4)
    assert tk.check_kkt(instance, c).verdict == "verified"
    assert tk.check_kkt(instance, 2 * c).verdict == "refuted"


@pytest.mark.parametrize("builder", [formulations.multiclass_primal, formulations.multiclass_dual])
def test_two_classes_have_the_binary_optimum(builder):
    solution = builder(tk.MulticlassInstance(X, Y, tk.Linear(), C=8)).solve()
    assert solution.objective == pytest.approx(18.5)


@pytest.mark.parametrize(
    ("loss", "y", "minimiser"),
    [
        ("hinge", [1, 1, -1], 1),
        ("squared_hinge", [1, 1, -1], 1 / 3),
        ("logistic", [1, 1, -1], np.log(2)),
        ("square", [0, 0, 3], 1),
        ("absolute", [0, 0, 3], 0),
        ("pinball:tau=0.8", [0, 0, 3], 3),
        ("huber:delta=1", [0, 0, 3], 0.5),
        ("epsilon_insensitive:epsilon=1", [0, 0, 3], 1),
    ],
)
def test_an_intercept_alone_is_the_population_minimiser(loss, y, minimiser):
    instance = tk.Instance(np.zeros((3, 1)), y, tk.Linear(), intercept=True, loss=loss)
    assert formulations.tikhonov_primal(instance).solve().b == pytest.approx(minimiser, abs=1e-3)

"""A formulation that was changed gives a right solution, or says what it cannot know."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import SVC

import tikhonov as tk
from tikhonov.formulations import (
    Formulation,
    dual,
    hinge_tikhonov,
    representer_primal,
    slack_primal,
)

random = np.random.default_rng(0)
Y = np.resize([1.0, -1.0], 24)
X, Z = random.normal(size=(24, 2)) + Y[:, None], (Y + random.normal(size=24)) / 24
NEW = random.normal(size=(6, 2))
INSTANCE = tk.Instance(X, Y, tk.RBF(0.5), C=2, intercept=True)


def fair_by_hand():
    """The decision values at NEW of the SVM with zᵀf ≤ 0.01, in plain cvxpy."""
    c, b = cp.Variable(24), cp.Variable()
    f = INSTANCE.K @ c + b
    loss = cp.sum(cp.pos(1 - np.diag(Y) @ f))
    norm = cp.quad_form(c, cp.psd_wrap(INSTANCE.K))
    cp.Problem(cp.Minimize(2 * loss + norm / 2), [Z @ f <= 0.01]).solve("CLARABEL")
    return INSTANCE.kernel(NEW, X) @ c.value + b.value


def test_a_regression_dual_on_far_apart_rows_has_its_closed_form():
    instance = tk.Instance([[0], [6]], [0, 1], loss="square", intercept=True)
    assert dual(instance).solve().objective == pytest.approx(1 / 6)


@pytest.mark.parametrize("name", ["balance", "b", "alpha", "margin", "values", "C", "lam", "w"])
@pytest.mark.parametrize("builder", [hinge_tikhonov, slack_primal, representer_primal, dual])
def test_names_change_nothing(builder, name):
    instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], tk.Linear(), C=8)
    form = builder(instance)
    own, other = form.variables, cp.Variable(name=name)
    form.add_constraint(
        other == cp.Parameter(name=name, value=7.0), name + "s" * (name in form.constraints)
    )
    solution = form.solve()
    assert (solution.objective, solution.b, solution.instance.C) == pytest.approx((18.5, 0, 8))
    assert solution.decision_function([[2]]) == pytest.approx([2])
    assert all(form.variables[key] is variable for key, variable in own.items())


def test_a_constraint_called_balance_gives_no_intercept():
    form = dual(tk.Instance([[1], [-1]], [1, -1], tk.Linear()))
    form.add_constraint(cp.sum(form.variables["alpha"]) <= 0.5, "balance")
    solution = form.solve()
    assert (solution.b, *solution.decision_values) == pytest.approx((0, 0.5, -0.5))


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_dual_without_its_upper_bound_is_the_hard_margin(by_hand):
    form = dual(tk.Instance([[0.5], [-0.25]], [1, -1], tk.Linear()))
    if by_hand:
        form.problem = cp.Problem(form.problem.objective, [form.constraints["lower"]])
    else:
        form.remove_constraint("upper")
    solution = form.solve()
    assert (solution.objective, *solution.alpha) == pytest.approx((8, 0, 16), abs=1e-6)
    assert solution.xi is None


@pytest.mark.parametrize("builder", [hinge_tikhonov, slack_primal, representer_primal])
def test_a_constraint_on_f_is_kept_by_every_primal(builder):
    form = builder(INSTANCE)
    form.add_constraint(Z @ form.f <= 0.01, "fair")
    assert form.solve().decision_function(NEW) == pytest.approx(fair_by_hand(), abs=1e-4)
    assert Z @ form.f.value == pytest.approx(0.01)


def test_a_term_is_added_in_the_problems_own_units():
    form = dual(INSTANCE.with_C(1e6))
    form.add_term(-cp.sum_squares(form.variables["alpha"]) / 8)  # the squared hinge at C = 2
    peer = SVC(kernel="precomputed", C=1e6, tol=1e-9).fit(INSTANCE.K + np.eye(24) / 4, Y)
    expected = peer.decision_function(INSTANCE.kernel(NEW, X))
    assert form.solve().decision_function(NEW) == pytest.approx(expected, abs=1e-5)


def test_a_dual_with_a_new_multiplier_predicts_only_once_f_is_declared():
    form, mu = dual(INSTANCE), cp.Variable(nonneg=True)
    alpha = form.variables["alpha"]
    c = cp.multiply(Y, alpha) - mu * Z
    value = cp.sum(alpha) - 0.01 * mu - cp.quad_form(c, cp.psd_wrap(INSTANCE.K)) / 2
    balance = cp.sum(c) == 0
    form.problem = cp.Problem(cp.Maximize(value), [alpha >= 0, alpha <= 2, balance])
    with pytest.raises(tk.InputError, match=r"f is unknown.*declare\(c="):
        form.solve().predict(NEW)
    solution = form.declare(c=c, b=balance).solve()
    assert solution.decision_function(NEW) == pytest.approx(fair_by_hand(), abs=1e-4)


def test_a_formulation_with_no_roles_is_solved_and_claims_no_function():
    w = cp.Variable(2, name="w")
    form = Formulation(
        "mine", "min ‖w − 1‖² + 3", INSTANCE, cp.Minimize(cp.sum_squares(w - 1) + 3), {}
    )
    solution = form.solve()
    assert (solution.objective, solution.c, solution.w) == (pytest.approx(3), None, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda form: form.remove_constraint("uper"), "no constraint 'uper'.*'upper'"),
        (lambda form: form.add_term(form.variables["alpha"]), "scalar"),
        (lambda form: form.declare(beta=1), "no role 'beta'"),
        (lambda form: form.add_constraint(Z @ form.f <= 0), "b is a multiplier"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused_and_leaves_the_problem(change, message):
    form = dual(INSTANCE)
    problem = form.problem
    with pytest.raises(tk.InputError, match=message):
        change(form)
    assert form.problem is problem


BUILDERS = [hinge_tikhonov, slack_primal, representer_primal, dual]


@pytest.mark.parametrize("kernel", [tk.RBF(0.5), tk.Polynomial(2, 0.5, 1.0)], ids=repr)
@pytest.mark.parametrize("build", BUILDERS)
def test_f_at_new_points_is_scikit_learns_decision_function(build, kernel):
    form = build(tk.Instance(X, Y, kernel, C=2, intercept=True))
    f = form.f_at(NEW)
    form.solve()
    peer = SVC(kernel=kernel.name, C=2, gamma=0.5, degree=2, coef0=1, tol=1e-10).fit(X, Y)
    np.testing.assert_allclose(f.value, peer.decision_function(NEW), atol=1e-4)


@pytest.mark.parametrize("build", BUILDERS[:3])
def test_f_can_be_constrained_at_a_new_point(build):
    form = build(INSTANCE)
    form.add_constraint(form.f_at(NEW[:1]) == 0.25)
    assert form.solve().decision_function(NEW[:1]) == pytest.approx(0.25, abs=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("build", BUILDERS)
def test_weights_change_without_rebuilding(build, loss):
    weights, form = (
        np.resize([2, 0.5, 0, 1, 3], 24),
        build(tk.Instance(X, Y, "linear", 2, intercept=True, loss=loss)),
    )
    variables = form.variables
    form.set_weights(np.arange(24))
    form.set_weights(weights)
    right = tk.reference(tk.Instance(X, Y, "linear", 2, intercept=True, loss=loss, weights=weights))
    solution = form.solve()
    assert solution.objective == pytest.approx(float(right.upper))
    assert solution.b == pytest.approx(right.solution.b, abs=1e-3)
    assert all(form.variables[name] is variable for name, variable in variables.items())
    assert form.formula.count("weighted") == 1


def test_new_weights_keep_what_was_added_and_the_duals_multipliers():
    form, weights = dual(INSTANCE), np.resize([2, 0.5, 1], 24)
    form.add_constraint(form.variables["alpha"][:3] == 0, "left out")
    form.set_weights(weights)
    solution = form.solve()
    peer = SVC(C=2, gamma=0.5, tol=1e-10).fit(X[3:], Y[3:], weights[3:])
    np.testing.assert_allclose(
        solution.decision_function(NEW), peer.decision_function(NEW), atol=1e-4
    )
    hinge = (1 - Y[3:] * peer.decision_function(X[3:])).clip(0)
    np.testing.assert_allclose(form.constraints["upper"].dual_value[3:], hinge, atol=1e-4)
    np.testing.assert_allclose(solution.xi[3:], hinge, atol=1e-4)


def test_bad_weights_change_nothing():
    form = slack_primal(INSTANCE)
    problem = form.problem
    with pytest.raises(tk.InputError, match="weight"):
        form.set_weights([1, 2])
    assert form.problem is problem and form.instance is INSTANCE

import json
from fractions import Fraction
from functools import partial

import clarabel
import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from benchmarks.gallery import SLIPS, example, of_an_instance, slipped
from benchmarks.user_formulations import (
    LINEAR,
    RIGHT,
    WRONG,
    c_form,
    dual,
    factor,
    linear_primal,
    slack,
)
from tikhonov import formulations
from tikhonov.trials import battery
from tikhonov.trials._cases import _chosen
from tikhonov.trials._formulation import _trial

INSTANCES = battery()
FULL_RANK = INSTANCES["full-rank"]
FEW = ("three-kinds", "full-rank", "unit-C", "well-separated", "rbf-on-a-line", "cubic", "large-C")


def few(names=FEW, **options):
    """For speed. The benchmarks run every case on the whole battery."""
    return {name: i for name, i in battery(**options).items() if name in names}


def check(builder, names=FEW, against=None, **options):
    return tk.check_formulation(builder, against=against, instances=few(names, **options))


def test_a_dual_without_psd_wrap_passes_the_whole_battery():
    report = tk.check_formulation(RIGHT["dual, no psd_wrap"].builder)
    assert report.verdict == "verified"
    assert list(report.details["battery"]) == list(battery(extreme=False))


@pytest.mark.parametrize(
    ("name", "convention"),
    [
        ("dual as LIBSVM's minimum", "the C-form, negated"),
        ("dual in λ, as a minimum", "the λ-form, negated"),
        ("the package's own", "the λ-form"),
        ("primal in a loop", "the C-form"),
        ("logistic", "the C-form"),
        ("second-order cone", "the C-form"),
        ("box in small units", "the C-form"),
    ],
)
def test_a_right_formulation_passes_in_its_own_convention(name, convention):
    report = check(RIGHT[name].builder, **RIGHT[name].options)
    assert (report.verdict, report.details["convention"]) == ("verified", convention)


@pytest.mark.parametrize(
    "name",
    [
        "ridge of 1e-8",
        "X as the features",
        "weights ignored",
        "no upper bound, with b",
        "ξ on the wrong side",
        "dual minimised",
        "y on one side of K",
        "doubled",
        "two conventions",
    ],
)
def test_a_wrong_formulation_is_refuted_on_few_points_with_its_cause(name):
    report = check(WRONG[name].builder, **WRONG[name].options)
    assert report.verdict == "refuted"
    assert report.details["counterexample"]["n"] <= 3
    assert WRONG[name].says in report.explain()
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert tk.Report.from_dict(stored) == report


@pytest.mark.parametrize(
    ("builder", "instance"),
    [
        (lambda i: linear_primal(i, lambda xi, b: [xi <= 10]), "outlier"),
        (WRONG["b at most 100"].builder, "offset"),
        (WRONG["X rounded"].builder, "long-decimals"),
        (WRONG["weights clipped"].builder, "uneven-weights"),
    ],
)
def test_the_battery_breaks_caps_and_shortcuts(builder, instance):
    assert instance in battery(extreme=False, **LINEAR)
    weights = instance == "uneven-weights"
    assert check(linear_primal, [instance], weights=weights, **LINEAR).verdict == "verified"
    assert check(builder, [instance], weights=weights, **LINEAR).verdict == "refuted"


def test_a_wrong_regulariser_is_not_blamed_on_the_kernel():
    report = check(WRONG["1-norm, linear"].builder, **LINEAR)
    assert report.verdict == "refuted"
    assert "kernel" not in (report.details["diagnosis"] or "")


def test_the_pasted_counterexample_shows_the_miss():
    report = check(WRONG["2C"].builder)
    found, pasted = report.details["counterexample"], {}
    assert found["code"] in report.explain() and "the optimum for 2C" in report.explain()
    exec(found["code"], pasted)
    instance = pasted["instance"]
    assert instance.X.tolist() == report.solutions[0].instance.X.tolist() == found["X"]
    assert WRONG["2C"].builder(instance).solve() == pytest.approx(found["value"], rel=1e-4)
    assert dual(instance).solve() == pytest.approx(found["optimum"], rel=1e-4)
    assert found["value"] > 1.01 * found["optimum"] and found["breaks_weak_duality"]


def published(name, slip=None):
    """The primal and the dual."""
    builders = example(name)["primal"], slipped(name, *slip) if slip else example(name)["dual"]
    return [of_an_instance(builder, nu=0.6, lam=0.1) for builder in builders]


def test_a_published_dual_agrees_with_its_primal_and_a_slipped_one_does_not():
    name = "hard_margin"
    names, (primal, by_hand) = [*FEW[:5], "contradiction"], published(name)
    check(by_hand, names, primal).raise_for_verdict()
    report = check(published(name, SLIPS[name][0])[1], names, primal)
    assert report.verdict == "refuted"
    assert report.details["counterexample"]["n"] <= 4


@pytest.mark.parametrize(
    ("slip", "value", "broken"),
    [
        (("alpha >= 0", "alpha >= 0, alpha <= 1"), "3/2", False),
        ((", y @ alpha == 0", ""), None, True),
    ],
)
def test_a_refutation_gives_both_optima_exactly_and_says_if_weak_duality_is_broken(
    slip, value, broken
):
    primal, by_hand = published("hard_margin", slip)
    instance = tk.Instance([[1], [0]], [1, -1], tk.Linear())
    found = tk.check_formulation(by_hand, against=primal, instances=[instance]).details
    found = found["counterexample"]
    assert (found["exact_value"], found["breaks_weak_duality"]) == (value, broken)
    assert Fraction(found["exact_optimum"]) == 2


@pytest.mark.parametrize("name", ["hard_margin", "nu_svc"])
def test_agreement_at_zero_or_infinity_alone_verifies_nothing(name):
    primal, by_hand = published(name)
    report = check(by_hand, ["contradiction"], primal)
    assert (report.verdict, report.details["battery"]) == ("inconclusive", {"contradiction": "hit"})


def test_values_are_rescaled_only_where_both_forms_are_declared():
    check(formulations.dual, against=formulations.hinge_tikhonov).raise_for_verdict()
    for against in (formulations.hinge_tikhonov, lambda i: formulations.hinge_tikhonov(i).problem):
        report = check(dual, against=against)
        assert report.verdict == "refuted"
        assert "the optimum, divided by 2λ" in report.details["diagnosis"]


@pytest.mark.parametrize(("hard", "verdict"), [(1, "verified"), (3, "inconclusive")])
def test_a_few_instances_that_no_solver_can_do_are_named_and_left_out(monkeypatch, hard, verdict):
    def measure(problem, *arguments):
        is_hard = any(problem.built.instance.X is instances[name].X for name in FEW[:hard])
        return _trial.Measurement() if is_hard else right(problem, *arguments)

    instances, right = few(), _trial.measure
    monkeypatch.setattr(_chosen, "battery", lambda **_: instances)
    monkeypatch.setattr(_trial, "measure", measure)
    monkeypatch.setattr(_trial, "confirmed", lambda problem, found, *_: found)
    report = tk.check_formulation(formulations.dual, against=formulations.slack_primal)
    assert report.verdict == verdict and FEW[0] in report.explain()


def test_a_builder_that_draws_afresh_is_not_refuted():
    random = np.random.default_rng(0)
    report = check(lambda i: dual(i, upper=i.C * random.uniform(0.5, 1, i.n)))
    assert report.verdict == "inconclusive"
    assert "The builder gives another problem each time" in report.explain()


def with_a_ridge(gamma):
    def primal(i):
        w, e = cp.Variable(i.Phi.shape[1]), cp.Variable(i.n)
        objective = cp.Minimize(cp.sum_squares(w) / 2 + gamma() * cp.sum_squares(e) / 2)
        return cp.Problem(objective, [i.Phi @ w + e == i.y])

    def by_hand(i, power):
        a = cp.Variable(i.n)
        ridge = gamma() ** power * cp.sum_squares(a)
        return cp.Problem(cp.Maximize(i.y @ a - cp.quad_form(a, i.K) / 2 - ridge / 2))

    return primal, by_hand


@pytest.mark.parametrize(
    ("power", "is_shared", "verdict"),
    [
        (-1, True, "verified"),
        (1, True, "refuted"),
        (-1, False, "verified"),
        (1, False, "inconclusive"),
    ],
)
def test_a_parameter_that_both_have_is_varied(power, is_shared, verdict):
    new = partial(cp.Parameter, name="gamma", pos=True, value=1.0)
    gamma = new()
    primal, by_hand = with_a_ridge((lambda: gamma) if is_shared else new)
    report = check(partial(by_hand, power=power), FEW[:1], primal)
    assert (report.verdict, gamma.value) == (verdict, 1)
    assert "parameter gamma" in report.explain()


def test_cholesky_of_a_singular_K_is_explained_and_not_refuted():
    report = check(lambda i: c_form(i, np.linalg.cholesky(i.K)))
    assert report.verdict == "inconclusive"
    assert "K is singular here" in report.explain()
    assert "test_check_formulation.py, line" in report.explain()


def test_a_fault_in_the_other_builder_is_put_down_to_it():
    report = check(dual, against=lambda i: 1 / 0)
    assert report.verdict == "inconclusive"
    assert "`against` raised ZeroDivisionError" in report.explain()


def test_a_primal_for_minus_f_is_not_verified():
    report = check(lambda i: slack(i, lambda m, xi: [-m >= 1 - xi, xi >= 0]))
    assert report.verdict == "inconclusive"
    assert "predicts backwards" in report.explain()


@pytest.mark.parametrize(("accident", "verdict"), [(True, "verified"), (False, "refuted")])
def test_on_a_singular_K_only_a_miss_that_outlasts_fresh_rounding_counts(accident, verdict):
    K = INSTANCES["three-kinds"].K
    report = check(lambda i: dual(i, half=0.5 if accident and (i.K != K).any() else 1), FEW[:1])
    assert (report.verdict, "last digits" in report.explain()) == (verdict, accident)


@pytest.mark.parametrize("word", ["Solved", "DualInfeasible", "PrimalInfeasible"])
def test_a_solver_that_is_wrong_refutes_nothing(monkeypatch, word):
    solver = clarabel.DefaultSolver

    class Liar:
        def __init__(self, *problem):
            right = solver(*problem).solve()
            self.x, self.s, self.z = (np.multiply(getattr(right, part), 0.9) for part in "xsz")
            self.status, self.obj_val, self.solve_time, self.iterations = word, 0, 0, 1
            self.solve = lambda: self

    monkeypatch.setattr(clarabel, "DefaultSolver", Liar)
    assert check(lambda i: c_form(i, factor(i.K)), ["full-rank"]).verdict == "verified"


def test_a_matrix_that_fails_cvxpys_own_test_by_rounding_is_accepted():
    X = np.random.default_rng(0).normal(size=(30, 2)) * 1e4
    instance = tk.Instance(X, np.arange(30) % 2, tk.Linear(), C=1e-6)
    builder = partial(dual, wrap=np.asarray)
    assert not builder(instance).is_dcp()
    tk.check_formulation(builder, instances=[instance]).raise_for_verdict()


a = cp.Variable(3, name="alpha")


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (lambda i: None, "returned None"),
        (lambda X, y: None, "called as builder"),
        (lambda i: (dual(i), a), "type tuple"),
        (lambda i: i.kernel_matrix, "raised AttributeError"),
        (lambda i: i.K.fill(0), "copy its array"),
        (lambda i: dual(i, upper=cp.Parameter(name="C")), "parameter C has no value"),
        (lambda i: c_form(i, np.nan * i.K), "NaN"),
        (
            lambda i: cp.Problem(cp.Maximize(cp.sum(a) - 0.5 * a.T @ i.Q @ a)),
            r"@ \[…\] @.*quad_form",
        ),
        (lambda i: cp.Problem(cp.Minimize(cp.norm(a) - cp.norm1(a))), "convex term to a concave"),
        (lambda i: cp.Problem(cp.Minimize(0), [cp.norm(a) == 1]), "constraint"),
        (lambda i: cp.Problem(cp.Minimize(cp.Variable(boolean=True))), "integer"),
    ],
)
def test_an_unusable_builder_is_explained_in_the_users_terms(builder, message):
    report = tk.check_formulation(builder, instances=[FULL_RANK])
    with pytest.raises(tk.VerificationError, match=f"(?s)^inconclusive.*({message})"):
        report.raise_for_verdict()


@pytest.mark.parametrize(
    ("builder", "options"),
    [
        (dual(FULL_RANK), {}),
        (dual, {"against": dual(FULL_RANK)}),
        (dual, {"rtol": 0.5}),
        (dual, {"loss": "l3"}),
        (dual, {"instances": []}),
        (dual, {"instances": [FULL_RANK], "intercept": True}),
    ],
)
def test_bad_arguments_are_refused(builder, options):
    with pytest.raises(tk.InputError):
        tk.check_formulation(builder, **options)

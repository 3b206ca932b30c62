"""A dual over declared data is proven, or refuted with its wrong term."""

import json

import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from benchmarks.gallery import SLIPS, check, example, few, slipped
from tikhonov import duality
from tikhonov.symbols import Given, between, one_hot, positive, real, signs, size
from tikhonov.trials._cases._draws import drawn

SOFT = example("soft_margin")
UNPROVEN = {"crammer_singer", "laplacian", "twin"}


def against_the_soft_margin(dual, **options):
    options = options or {"instances": few("soft_margin")}
    return tk.check_formulation(dual, against=SOFT["primal"], given=SOFT["given"], **options)


@pytest.mark.parametrize("name", SLIPS)
def test_a_published_dual_is_verified_and_no_slip_of_it_is_proven(name):
    names = example(name)
    given, primal = names["given"], names["primal"]
    report = tk.check_formulation(
        names["dual"], against=primal, given=given, instances=few(name, 2)
    )
    assert (report.verdict, report.details["proven"]) == ("verified", name not in UNPROVEN)
    for slip in SLIPS[name][:1] if name not in UNPROVEN | {"pinball", "ordinal"} else ():
        assert duality.Comparison(slipped(name, *slip), primal, Given(given)).edits


@pytest.mark.parametrize(
    ("name", "slip", "diagnosis"),
    [
        ("kernel_logistic", 1, "yᵀα = 0 is missing."),
        ("lasso", 1, "Your objective has −(λ/2)‖θ − y/λ‖², and should have −(λ²/2)‖θ − y/λ‖²."),
    ],
)
def test_a_slip_is_named_and_its_counterexample_can_be_pasted(name, slip, diagnosis):
    report, pasted = check(name, SLIPS[name][slip]), {}
    assert (report.verdict, report.details["diagnosis"]) == ("refuted", diagnosis)
    assert not report.details["proven"]
    found = report.details["counterexample"]
    exec(found["code"], pasted)
    assert {k: np.array(v).tolist() for k, v in pasted["data"].items()} == found["data"]
    assert max(found["sizes"].values()) <= 3
    here = tk.derive(example(name)["primal"], given=example(name)["given"]).at(**pasted["data"])
    assert here.primal.solve("CLARABEL") == pytest.approx(found["optimum"], rel=1e-5)
    stored = tk.Report.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False)))
    for line in (*report.details["duals"]["yours"], *report.details["duals"]["derived"]):
        assert line in stored._repr_html_()


def in_signed_variables(K, y, C):
    beta = cp.Variable(y.size, name="beta")
    box = [cp.multiply(y, beta) >= 0, cp.multiply(y, beta) <= C]
    return cp.Problem(cp.Maximize(y @ beta - cp.quad_form(beta, K) / 2), [*box, cp.sum(beta) == 0])


def in_units_of_C_as_a_minimum(Phi, y, C):
    a = cp.Variable(y.size, bounds=[0, 1])
    value = C**2 * cp.sum_squares(Phi.T @ cp.multiply(y, a)) / 2 - C * cp.sum(a)
    return cp.Problem(cp.Minimize(value), [2 * a @ y == 0])


def with_nothing_eliminated(Phi, y, C):
    a, zeta = cp.Variable(y.size, nonneg=True), cp.Variable(y.size, nonneg=True, name="zeta")
    w = cp.Variable(Phi.shape[1], name="w")
    stationarity = [w == Phi.T @ cp.multiply(a, y), a + zeta == C, y @ a == 0]
    return cp.Problem(cp.Maximize(cp.sum(a) - cp.sum_squares(w) / 2), stationarity)


@pytest.mark.parametrize(
    ("dual", "said"),
    [
        (in_signed_variables, "is your β∘y"),
        (in_units_of_C_as_a_minimum, "the negative of"),
        (with_nothing_eliminated, "your w is eliminated"),
    ],
)
def test_a_proof_sees_through_a_change_of_variables(dual, said):
    report = against_the_soft_margin(dual)
    assert report.details["proven"] and said in report.explain()


@pytest.mark.parametrize("name", ["kernel_logistic", "distance_weighted", "laplacian"])
def test_the_source_of_a_derived_dual_is_proven(name):
    given, primal, pasted = example(name)["given"], example(name)["primal"], {}
    exec(tk.derive(primal, given=given).to_python(), pasted)
    assert not duality.Comparison(pasted["dual"], primal, Given(given)).edits


def test_a_proof_says_what_strong_duality_assumes():
    assert "some point keeps each curved constraint strictly" in check("robust").explain()


def test_what_is_computed_from_values_is_tried_but_not_proven():
    def dual(K, y, C):
        a = cp.Variable(y.size, bounds=[0, float(C.value)])
        Q = np.outer(y.value, y.value) * K.value
        return cp.Problem(cp.Maximize(cp.sum(a) - cp.quad_form(a, Q) / 2), [y @ a == 0])

    report = against_the_soft_margin(dual, seed=1)
    assert (report.verdict, report.details["proven"]) == ("verified", False)
    assert "rests on trials" in report.explain()


def test_a_counterexample_overrules_a_proof():
    def dual(K, y, C):
        return SOFT["dual"](K, y, C if y.size != 2 else C / 2)

    two_rows = {"Phi": [[1], [0]], "y": [1, -1], "C": 1}
    report = against_the_soft_margin(dual, instances=[two_rows])
    assert (report.verdict, report.details["proven"]) == ("inconclusive", False)


def test_a_term_that_counts_only_by_its_domain_is_not_proven_away():
    def dual(K, y, C):
        problem = SOFT["dual"](K, y, C)
        root = cp.sum(cp.sqrt(1e4 - problem.variables()[0]))
        return cp.Problem(cp.Maximize(problem.objective.expr + 0 * root), problem.constraints)

    assert not against_the_soft_margin(dual).details["proven"]


def test_a_stray_bound_that_ordinary_draws_never_reach_is_found():
    def primal(c, t):
        x = cp.Variable(c.size)
        return cp.Problem(cp.Minimize(t * cp.norm1(x - c)), [x == 0])

    def dual(c, t):
        u = cp.Variable(c.size, name="u")
        return cp.Problem(cp.Maximize(c @ u), [cp.abs(u) <= t, u <= 900])

    report = tk.check_formulation(dual, against=primal, given={"c": real("n"), "t": positive()})
    assert report.details["diagnosis"] == "u ≤ 900 should not be there."


def test_a_sign_on_a_free_multiplier_is_found():
    def primal(A):
        Y = cp.Variable(A.shape, PSD=True)
        return cp.Problem(cp.Maximize(cp.trace(A @ Y)), [cp.trace(Y) == 1])

    def dual(A):
        t = cp.Variable(name="t", nonneg=True)
        return cp.Problem(cp.Minimize(t), [t * np.eye(A.shape[0]) >> (A + A.T) / 2])

    report = tk.check_formulation(dual, against=primal, given={"A": real("n", "n")})
    assert report.details["diagnosis"] == "t ≥ 0 should not be there."


@pytest.mark.parametrize("threshold", [1, 2])
def test_the_elastic_nets_dual_with_its_soft_threshold(threshold):
    def primal(X, y, lam):
        w = cp.Variable(X.shape[1])
        return cp.Problem(
            cp.Minimize(cp.sum_squares(X @ w - y) / 2 + lam * cp.norm1(w) + cp.sum_squares(w))
        )

    def dual(X, y, lam):
        u = cp.Variable(y.size)
        beyond = cp.pos(cp.abs(X.T @ u) - threshold * lam)
        return cp.Problem(cp.Maximize(y @ u - cp.sum_squares(u) / 2 - cp.sum_squares(beyond) / 4))

    edits = duality.Comparison(dual, primal, Given(example("lasso")["given"])).edits
    assert len(edits) == threshold - 1


def test_a_product_in_quad_form_needs_a_wrapper_and_the_report_says_so():
    def dual(K, y, C, wrap=lambda Q: Q):
        a, Q = cp.Variable(y.size, bounds=[0, None]), cp.diag(y) @ K @ cp.diag(y)
        return cp.Problem(
            cp.Maximize(cp.sum(a) - cp.quad_form(a, wrap(Q)) / 2), [a <= C, y @ a == 0]
        )

    assert "cp.psd_wrap(M)" in against_the_soft_margin(dual).explain()
    assert against_the_soft_margin(lambda K, y, C: dual(K, y, C, cp.psd_wrap)).details["proven"]


def test_a_difference_that_changes_no_value_is_not_called_wrong():
    def dual(K, y, C):
        problem = SOFT["dual"](K, y, C / 2)
        (alpha,) = problem.variables()
        return cp.Problem(problem.objective, [*problem.constraints, cp.sum(alpha) <= C * y.size])

    assert (
        against_the_soft_margin(dual).details["diagnosis"]
        == "Your bound is α ≤ C/2, and should be α ≤ C."
    )


def test_a_forgotten_factor_is_named_without_symbols_too():
    given = {"X": real("n", "d"), "y": real("n"), "lam": positive()}

    def primal(X, y, lam):
        w = cp.Variable(X.shape[1])
        return cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) + lam * cp.sum_squares(w)))

    def dual(X, y, lam):
        a, M = cp.Variable(y.size), X.value @ X.value.T + lam.value * np.eye(y.size)
        return cp.Problem(cp.Maximize(y @ a - cp.quad_form(a, M) / 2))

    report = tk.check_formulation(dual, against=primal, given=given)
    assert report.details["diagnosis"] == "Your objective should be multiplied by 2·λ."


def test_draws_without_an_optimum_are_counted():
    report = check("hard_margin")
    passed_over = list(report.details["battery"].values()).count("no optimum")
    assert passed_over and f"On {passed_over} more, `against` has no optimum" in report.explain()


def test_the_draws_vary_all_and_include_the_awkward():
    kinds = {"X": real("n", "d"), "y": signs("n"), "S": one_hot("n", "k"), "nu": between(0, 1)}
    cases = [case.data for case in list(drawn(Given(kinds), 0).values())[:45]]
    shapes = np.array([(*case["X"].shape, case["S"].shape[1]) for case in cases])
    assert all(len(set(column)) > 3 for column in shapes.T)
    assert set(np.sign(shapes[:, 0] - shapes[:, 1])) == {-1, 0, 1}
    assert min(case["nu"] for case in cases) < 0.1 < 0.9 < max(case["nu"] for case in cases)
    assert any(np.linalg.matrix_rank(case["X"]) == 1 for case in cases)
    repeated = [
        case["y"][0] == case["y"][1] for case in cases if (case["X"][0] == case["X"][1]).all()
    ]
    assert set(repeated) == {True, False}
    assert any(len(case["y"]) > 5 and abs(case["y"].sum()) == len(case["y"]) - 2 for case in cases)
    assert all(case["S"].any(axis=0).all() and np.ptp(case["y"]) for case in cases)


@pytest.mark.parametrize(("bound", "verdict"), [(3, "verified"), (3.001, "refuted")])
def test_two_plain_problems_are_compared(bound, verdict):
    x, u = cp.Variable(2, nonneg=True), cp.Variable(nonneg=True)
    primal = cp.Problem(cp.Minimize(3 * x[0] + 4 * x[1]), [cp.sum(x) >= 2])
    report = tk.check_formulation(cp.Problem(cp.Maximize(2 * u), [u <= bound]), against=primal)
    assert (report.verdict, report.details["proven"]) == (verdict, False)


def test_sizes_that_clash_are_reported_with_the_line():
    def dual(Phi, y):
        return cp.Problem(cp.Maximize(cp.sum(Phi @ cp.Variable(y.size + 9))))

    text = against_the_soft_margin(dual).explain()
    assert text.startswith("inconclusive") and "test_declared_data.py, line" in text
    assert "The sizes were n = " in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": {"Phi": real("n", "d"), "y": signs("n"), "C": positive()}}, "asks for K"),
        ({"given": {"n": size("n")}}, "which no datum has"),
        ({"against": None}, "`against` must be"),
        ({"intercept": True}, "which `given` replaces"),
        (
            {"instances": [{"Phi": [[1], [2]], "y": [1, -1, 1], "C": 1}]},
            "instance 0.*n is 2 in Phi",
        ),
        ({"instances": [{"Phi": [[1], [2]], "y": [1, -1], "C": 0}]}, "C is declared positive"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(tk.InputError, match=message):
        tk.check_formulation(
            SOFT["dual"], **{"against": SOFT["primal"], "given": SOFT["given"]} | options
        )

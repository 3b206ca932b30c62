"""The audit of scikit-learn's estimators, on real fits."""

import copy
import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR
from sklearn.utils.fixes import parse_version

import tikhonov as tk
from tikhonov.report import Report

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LINEAR = {"random_state": 0, "max_iter": 100_000}
MODELS = [
    SVC(),
    SVC(kernel="linear", C=5, class_weight="balanced"),
    SVC(kernel="poly", degree=2, coef0=1, gamma="auto", class_weight={"a": 3}),
    SVR(C=3, epsilon=0.2),
    LinearSVC(class_weight="balanced", intercept_scaling=4, **LINEAR),
    LinearSVC(dual=True, fit_intercept=False, **LINEAR),
    LinearSVC(loss="hinge", class_weight={"b": 2}, **LINEAR),
    LinearSVR(epsilon=0.1, **LINEAR),
    LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2, **LINEAR),
    KernelRidge(alpha=0.3, kernel="rbf"),
    KernelRidge(kernel="polynomial"),
    KernelRidge(kernel="laplacian", gamma=0.2),
    LogisticRegression(C=2, class_weight="balanced"),
    LogisticRegression(solver="liblinear", dual=True, class_weight={"a": 2}, **LINEAR),
]
ITERATIVE = [model for model in MODELS if hasattr(model, "max_iter")]


def short_name(model):
    return re.sub(r"\s+", "", repr(model))[:44]


def data_for(model, seed=0, classes=2, n=36):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    y = X @ [1, -1, 0.5] + 0.6 * rng.normal(size=n)
    if is_classifier(model):
        y = np.array(["b", "a", "c"])[y.argsort().argsort() * classes // n]
    return X, y


def fitted(model, **options):
    X, y = data_for(model, **options)
    return clone(model).fit(X, y), X, y


def optimum(report):
    return float(Fraction(report.bracket.upper))


def failures(report):
    return {check.name: check for check in report.checks if check.status == "fail"}


def test_a_convergence_that_float32_faked_is_refuted():
    X, y = [[3, 70000], [4, 70000]], [-1, 1]
    report = tk.audit(SVC(kernel="poly", degree=2, gamma=0.5).fit(X, y), X, y)
    assert report.verdict == "refuted"
    assert optimum(report) == pytest.approx(8.163265265306e-10, rel=1e-9)
    assert "float32" in report.explain()


def test_a_fit_that_ran_into_its_limit_is_said_to_have_stopped_early():
    X, y = [[10000], [10001], [10002], [10003]], [-1, -1, 1, 1]
    model = SVC(kernel="linear", C=100, tol=1e-9, max_iter=10**7).fit(X, y)
    report = tk.audit(model, X, y)
    assert report.verdict == "refuted"
    assert optimum(report) == pytest.approx(2)
    assert "stopped early" in report.explain()


def test_a_penalised_intercept_is_verified_for_its_own_problem():
    X, y = [[10], [11], [12], [13]], [-1, -1, 1, 1]
    report = tk.audit(LinearSVC(loss="hinge", tol=1e-10, max_iter=10**7).fit(X, y), X, y)
    assert report.verdict == "verified"
    assert optimum(report) == pytest.approx(3.65)
    assert "another problem, with the optimum 1.5." in report.explain()


def test_rows_keep_their_numbers_after_a_weight_of_zero():
    X, y, weights = [[-9], [-2], [-1], [1], [2]], [1, -1, -1, 1, 1], [0, 1, 1, 1, 1]
    model = SVC(kernel="linear", C=10).fit(X, y, sample_weight=weights)
    report = tk.audit(model, X, y, sample_weight=weights)
    assert report.verdict == "verified"
    assert optimum(report) == pytest.approx(0.5)
    assert report.details["problems"][0]["support"] == [2, 3]
    assert report.solutions[0].support.tolist() == [2, 3]


def test_a_constant_prediction_can_be_the_optimum():
    X, y = [[-2], [-1], [1], [2], [5]], [-1, -1, 1, 1, -1]
    report = tk.audit(SVC(kernel="linear").fit(X, y), X, y)
    assert report.verdict == "verified"
    assert optimum(report) == pytest.approx(4)


@pytest.mark.parametrize("model", MODELS, ids=short_name)
def test_a_weighted_fit_is_verified_with_its_weights_and_refuted_without(model):
    X, y = data_for(model)
    weights = np.random.default_rng(1).choice([0, 0.5, 1, 4], len(y))
    model = clone(model).fit(X, y, sample_weight=weights)
    report = tk.audit(model, X, y, sample_weight=weights)
    assert report.verdict == "verified"
    assert report.details["problems"][0]["distance"][1] < 1e-3  # so the problem is the model's own
    assert tk.audit(model, X, y).verdict == "refuted"


@pytest.mark.parametrize("model", ITERATIVE, ids=short_name)
def test_a_fit_that_was_cut_short_is_refuted(model):
    report = tk.audit(*fitted(clone(model).set_params(max_iter=1)))
    assert (report.verdict, report.details["cause"]) == ("refuted", "stopped early")
    assert len(failures(report)) > 2  # the conditions that it breaks


@pytest.mark.parametrize("model", MODELS, ids=short_name)
def test_a_fit_to_other_data_is_refuted(model):
    report = tk.audit(fitted(model)[0], *data_for(model, seed=1))
    assert report.verdict == "refuted"
    assert "other data" in report.explain()


@pytest.mark.parametrize("model", [MODELS[k] for k in (1, 2, 4, 6)], ids=short_name)
def test_each_problem_of_three_classes_is_audited(model):
    model, X, y = fitted(model, classes=3)
    report = tk.audit(model, sparse.csr_array(X), y, rtol=5e-3)
    assert report.verdict == "verified"
    assert len(report.results) == 3
    model.intercept_[1] += 0.5
    blamed = {check.formulation for check in failures(tk.audit(model, X, y)).values()}
    assert blamed == {"a against c" if isinstance(model, SVC) else "b against the rest"}


def test_a_row_left_out_of_the_fit_is_named_in_the_users_numbering():
    X, y = data_for(SVC(), classes=3)
    y[np.argmin(X @ [1, -1, 0.5])] = "c"
    stray = int(np.argmin(X @ [1, -1, 0.5]))
    model = SVC(gamma=0.3).fit(np.delete(X, stray, axis=0), np.delete(y, stray))
    assert failures(tk.audit(model, X, y))["stopping tolerance"].rows[0] == stray


@pytest.mark.parametrize("model", [SVC(), SVR(), LinearSVC(), KernelRidge()], ids=short_name)
def test_sparse_and_float32_fits_are_verified(model):
    X, y = data_for(model)
    X[X < 0] = 0
    for given_X in (sparse.csr_matrix(X), X.astype(np.float32)):
        assert tk.audit(clone(model).fit(given_X, y), given_X, y).verdict == "verified"


@settings(max_examples=12)
@given(st.sampled_from([SVC(), SVR(), KernelRidge()]), st.integers(0, 10_000))
def test_the_order_of_rows_does_not_matter_even_among_equal_ones(model, seed):
    X, y = data_for(model, seed, n=20)
    X, order = X[:, :2].round(), np.random.default_rng(seed).permutation(20)
    assert tk.audit(clone(model).fit(X, y), X[order], y[order]).verdict == "verified"


def test_rtol_asks_for_more_than_the_default_distance():
    model, X, y = fitted(SVC(C=10, tol=0.01))
    assert tk.audit(model, X, y).verdict == "verified"
    report = tk.audit(model, X, y, rtol=1e-6)
    assert (report.verdict, report.details["cause"]) == ("refuted", "tolerance")
    assert tk.audit(*fitted(SVC(C=10, tol=1e-9)), rtol=1e-5).verdict == "verified"


def test_the_distance_agrees_with_the_closed_form_of_ridge_regression():
    model, X, y = fitted(KernelRidge(alpha=2))
    K = X @ X.T
    best = y @ np.linalg.solve(K + 2 * np.eye(len(y)), y) / 2
    model.dual_coef_ *= 1.1
    c = model.dual_coef_
    distance = (np.sum((y - K @ c) ** 2) / 4 + c @ K @ c / 2) / best - 1
    report = tk.audit(model, X, y)
    assert report.verdict == "refuted"
    assert report.details["problems"][0]["distance"] == pytest.approx([distance] * 2, rel=1e-6)


def test_a_small_gradient_does_not_excuse_a_solver_that_tests_more_than_that():
    model = LogisticRegression(solver="newton-cholesky", tol=0.1, max_iter=1)
    report = tk.audit(*fitted(model))
    assert report.details["cause"] == "stopped early"
    assert "stopping tolerance" not in failures(report)


def test_an_iteration_limit_does_not_refute_a_model_that_is_optimal():
    X, y = [[-1], [1]], [-1, 1]
    for model in (SVC(kernel="linear", max_iter=1), LinearSVC(loss="hinge", max_iter=1)):
        assert tk.audit(model.fit(X, y), X, y).verdict == "verified"


@pytest.mark.parametrize(
    ("attribute", "change", "check"),
    [
        ("dual_coef_", lambda c: 1.5 * c, "box"),
        ("dual_coef_", lambda c: np.where(c > 0, c / 2, c), "balance"),
        ("intercept_", lambda b: b + 0.01, "stopping tolerance"),
        ("_intercept_", lambda b: b + 0.01, "predictions"),
    ],
)
def test_an_altered_model_fails_the_check_that_concerns_it(attribute, change, check):
    model, X, y = fitted(SVC())
    setattr(model, attribute, change(getattr(model, attribute)))
    assert check in failures(tk.audit(model, X, y))


def test_each_target_of_kernel_ridge_has_its_own_alpha():
    X, y = data_for(SVR())
    Y = np.column_stack([y, y**2])
    model = KernelRidge(alpha=np.array([0.1, 5]), kernel="rbf").fit(X, Y)
    assert tk.audit(model, X, Y, rtol=1e-9).verdict == "verified"
    assert tk.audit(copy.copy(model).set_params(alpha=0.1), X, Y).verdict == "refuted"


def test_precomputed_and_callable_kernels_have_the_optimum_of_the_named_one():
    X, y = data_for(SVC(), classes=3)
    expected = optimum(tk.audit(SVC(gamma=1 / 3).fit(X, y), X, y))
    for kernel, given_X in (("precomputed", rbf_kernel(X)), (rbf_kernel, X)):
        model = SVC(kernel=kernel).fit(given_X, y)
        report = tk.audit(model, given_X, y)
        assert report.verdict == "verified"
        assert optimum(report) == pytest.approx(expected)
        assert tk.audit(model, given_X, y[::-1]).verdict == "refuted"


def test_zero_weights_make_a_precomputed_model_predict_from_the_wrong_rows():
    X, y = data_for(SVC())
    K, weights = rbf_kernel(X), np.arange(len(y)) > 0
    model = SVC(kernel="precomputed").fit(K, y, sample_weight=weights)
    right = SVC(kernel="precomputed").fit(K[1:, 1:], y[1:]).decision_function(K[:, 1:])
    harmed = not np.allclose(model.decision_function(K), right)
    report = tk.audit(model, K, y, sample_weight=weights)
    assert report.verdict == ("refuted" if harmed else "verified")


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (SVC(C=1e4, tol=1e-9), "verified"),
        (SVC(kernel="linear"), "refuted"),
        (SVC(kernel="poly", degree=2, gamma="auto"), "refuted"),
    ],
)
def test_float32_excuses_a_missed_tolerance_only_near_the_optimum(model, verdict):
    X, y = load_wine(return_X_y=True)  # unscaled, so the kernel values are huge or nearly equal
    report = tk.audit(model.fit(X, y), X, y)
    assert report.verdict == verdict
    assert report.details["cause"] == (None if verdict == "verified" else "rounding")


def test_a_tolerance_wider_than_the_targets_is_too_loose():
    X, y = data_for(SVR())
    report = tk.audit(SVR(epsilon=0).fit(X, 1e-5 * y), X, 1e-5 * y)
    assert (report.verdict, report.details["cause"]) == ("refuted", "tolerance")


def test_a_search_over_a_pipeline_is_audited_on_the_rows_that_its_last_step_saw():
    X, y = data_for(SVC())
    X = pd.DataFrame(100 * X + 5, columns=list("uvw"))
    scale = StandardScaler().set_output(transform="pandas")
    steps = [("scale", scale), ("skip", "passthrough"), ("rest", make_pipeline(PCA(2), SVC()))]
    search = GridSearchCV(Pipeline(steps), {"rest__svc__C": [0.5, 7]}, cv=2).fit(X, y)
    report = tk.audit(search, X, y)
    assert report.verdict == "verified"
    assert report.instance["C"] == search.best_params_["rest__svc__C"]
    assert tk.audit(search, X + 30, y).verdict == "refuted"


def test_one_against_the_rest_is_audited_class_by_class():
    model, X, y = fitted(OneVsRestClassifier(SVC()), classes=3)
    report = tk.audit(model, X, y)
    assert report.verdict == "verified"
    assert [r.formulation for r in report.results] == [f"{k} against the rest" for k in "abc"]
    model.estimators_.reverse()
    assert tk.audit(model, X, y).verdict == "refuted"


@pytest.mark.parametrize(("seed", "verdict"), [(0, "verified"), (None, "inconclusive")])
def test_a_transformer_that_fits_on_other_rows_than_it_gives_refutes_nothing(seed, verdict):
    X, y = data_for(SVR())
    encoder = TargetEncoder(cv=3, random_state=seed)
    if parse_version(sklearn.__version__) >= parse_version("1.9"):
        encoder = TargetEncoder(cv=KFold(3, shuffle=True, random_state=seed))
    model = make_pipeline(encoder, SVR()).fit(X.round(), y)
    assert tk.audit(model, X.round(), y).verdict == verdict


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (OneVsRestClassifier(make_pipeline(StandardScaler(), SVC())), 3),
        (make_pipeline(PCA(2), OneVsRestClassifier(GridSearchCV(SVC(), {"C": [1, 9]}, cv=2))), 3),
        (TunedThresholdClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2), 2),
        (LogisticRegression(solver="saga", max_iter=10_000, random_state=0), 2),
        (LogisticRegression(class_weight="balanced"), 3),
        (LogisticRegression(fit_intercept=False, solver="newton-cg"), 3),
    ],
    ids=short_name,
)
def test_wrapped_and_joint_models_are_verified_on_their_own_data_only(model, classes):
    model, X, y = fitted(model, classes=classes)
    assert tk.audit(model, X, y).verdict == "verified"
    assert tk.audit(model, X, np.roll(y, 1)).verdict == "refuted"


def test_a_frozen_model_and_a_fixed_threshold_have_the_problem_of_the_model_inside():
    model, X, y = fitted(SVC(C=3))
    expected = optimum(tk.audit(model, X, y))
    for wrapped in (
        FrozenEstimator(model),
        FixedThresholdClassifier(SVC(C=3), threshold=0.4).fit(X, y),
        FixedThresholdClassifier(model, threshold=0.4),  # only what it holds was fitted
        FixedThresholdClassifier(FrozenEstimator(model), threshold=0.4).fit(X[:9], y[:9]),
    ):
        report = tk.audit(wrapped, X, y)
        assert (report.verdict, optimum(report)) == ("verified", pytest.approx(expected))
        assert tk.audit(wrapped, X, np.roll(y, 1)).verdict == "refuted"


@pytest.mark.parametrize("table", [np.asarray, sparse.csr_matrix])
def test_each_label_of_a_multilabel_model_is_audited(table):
    X, _ = data_for(SVC())
    Y = (X > 0).astype(int)
    model = OneVsRestClassifier(SVC()).fit(X, table(Y))
    report = tk.audit(model, X, table(Y))
    assert (report.verdict, len(report.results)) == ("verified", 3)
    assert tk.audit(model, X, table(Y[:, [0, 2, 1]])).verdict == "refuted"
    with pytest.raises(tk.InputError, match="3 targets"):
        tk.audit(model, X, Y[:, :2])


def test_the_multinomial_bracket_holds_the_optimum_that_symmetry_gives():
    X, y = np.eye(3), [0, 1, 2]  # W* = t (I − 1/3), so P = 3 log(1 + 2e⁻ᵗ) + t²
    best = optimize.minimize_scalar(lambda t: 3 * np.log1p(2 * np.exp(-t)) + t**2).fun
    model = LogisticRegression().fit(X, y)
    report = tk.audit(model, sparse.csr_array(X), y)
    assert [float(report.bracket.lower), optimum(report)] == pytest.approx([best] * 2, rel=1e-9)
    assert report.solutions[0].predict(X).tolist() == y
    model.intercept_[0] += 1
    assert "distance from the optimum" in failures(tk.audit(model, X, y))


@pytest.mark.skipif(not hasattr(LogisticRegression(), "multi_class"), reason="removed in 1.8")
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 3}])
@pytest.mark.parametrize(("scheme", "classes"), [("ovr", 3), ("multinomial", 2)])
def test_logistic_regression_is_audited_under_its_multi_class(scheme, classes, class_weight):
    model = LogisticRegression(multi_class=scheme, class_weight=class_weight, tol=1e-8)
    model, X, y = fitted(model, classes=classes, n=37)
    assert tk.audit(model, X, y, rtol=1e-6).verdict == "verified"
    assert tk.audit(model, 2 * X, y).verdict == "refuted"


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear"])
def test_logistic_regression_may_state_alpha_in_place_of_c(solver):
    model, X, y = fitted(LogisticRegression(C=4, solver=solver))
    deprecated = dict.fromkeys(("C", "dual", "intercept_scaling"), "deprecated")
    vars(model).update(deprecated, alpha=0.25, solver="auto", solver_=solver)  # as from 1.10 on
    assert tk.audit(model, X, y).verdict == "verified"
    model.alpha = 1.0
    assert tk.audit(model, X, y).verdict == "refuted"


def test_support_vectors_may_be_in_row_order_as_intelex_has_them():
    class InRowOrder(SVC):
        def fit(self, X, y):
            super().fit(X, y)
            self.support_, self.support_vectors_ = self.support_[::-1], self.support_vectors_[::-1]
            self.dual_coef_ = self.dual_coef_[:, ::-1]
            return self

        def decision_function(self, X):
            return X @ (self.dual_coef_ @ self.support_vectors_)[0] + self.intercept_

    X, y = [[1], [-1], [2], [-3]], [1, 0, 1, 0]
    model = InRowOrder(kernel="linear").fit(X, y)
    report = tk.audit(model, X, y)
    assert (report.verdict, optimum(report)) == ("verified", pytest.approx(0.5))
    assert tk.audit(model, X, [1, 1, 0, 0]).details["cause"] == "other data"
    model.dual_coef_ = -model.dual_coef_
    report = tk.audit(model, X, y)
    assert report.verdict == "refuted"
    assert "wrong sign" in report.details["diagnosis"]


@pytest.mark.parametrize("seed", range(3))
def test_equal_rows_of_unequal_weight_may_come_in_any_order(seed):
    X, y = data_for(SVR(), seed)
    rng = np.random.default_rng(seed)
    X, weights, order = X[:, :1].round(), rng.choice([0.5, 1, 4], 36), rng.permutation(36)
    model = SVR().fit(X, y, sample_weight=weights)
    assert tk.audit(model, X[order], y[order], sample_weight=weights[order]).verdict == "verified"


def test_a_report_survives_json():
    report = tk.audit(*fitted(SVC(max_iter=3), classes=3))
    assert Report.from_dict(json.loads(json.dumps(report.to_dict(), allow_nan=False))) == report


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(kernel="sigmoid"), "sigmoid"),
        (LogisticRegression(C=np.inf), "C=inf"),
        (SVR(C=np.inf, max_iter=5), "C=inf"),
        (OneVsRestClassifier(make_pipeline(SVC(kernel="sigmoid"))), "sigmoid"),
        (TunedThresholdClassifierCV(SVC(), cv=0.5, refit=False), "a part of its rows"),
        (RandomForestClassifier(2), "cannot audit a RandomForestClassifier"),
        (KernelRidge(alpha=0, kernel="rbf"), "alpha=0"),
        (GridSearchCV(SVC(), {"C": [1]}, refit=False, cv=2), "refit=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_audited_is_refused_by_name(model, message):
    with pytest.raises(tk.InputError, match=message):
        tk.audit(*fitted(model))


def test_bad_input_is_refused_with_its_cause():
    model, X, y = fitted(SVC())
    frame = pd.DataFrame(X, columns=list("uvw"))
    wild = copy.deepcopy(model)
    wild.dual_coef_ *= 1e200
    for arguments, options, message in [
        ((wild, X, y), {}, "overflows"),
        ((SVC, X, y), {}, "is a class"),
        ((SVC(), X, y), {}, "not fitted"),
        ((make_pipeline(StandardScaler(), SVC()), X, y), {}, "not fitted"),
        ((model, X[:, :2], y), {}, "2 columns, but the model takes 3"),
        ((model, X, y[1:]), {}, "lengths differ"),
        ((model, X, y == "a"), {}, "no class False"),
        ((SVC().fit(frame, y), frame[list("vuw")], y), {}, "column 0: it is 'v'"),
        ((model, X, y), {"rtol": 0}, "rtol must be positive"),
        ((model, X, y), {"C": 2}, "for model files"),
    ]:
        with pytest.raises(tk.InputError, match=message):
            tk.audit(*arguments, **options)

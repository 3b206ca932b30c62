"""Each variant is verified, and its primal and its dual predict as an outside check does."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn import svm

import tikhonov as tk
from tikhonov import variants
from tikhonov.data import load

CANCER, WINE = (load(name, sample=50, standardize=True) for name in ("breast-cancer", "wine"))
DIABETES = load("diabetes", sample=50, standardize=True, regression=True)
GAMMA, RBF = 0.05, tk.RBF(0.05)
WEIGHTS = np.resize([2, 1, 0, 3, 1], 40)
DIFFERENCES, PRIOR = np.diff(np.eye(10), axis=0), np.arange(10.0)


def on(data, kernel=RBF, kind=tk.Instance, **settings):
    return kind(data.X[:40], data.y[:40], kernel, **{"intercept": True} | settings)


def fitted(model, data):
    """Its decision values on the rows that are held out."""
    model.fit(data.X[:40], data.y[:40])
    return getattr(model, "decision_function", model.predict)(data.X[40:])


def by_the_normal_equations():
    X, penalty = DIABETES.X[:40], DIFFERENCES.T @ DIFFERENCES
    w = np.linalg.solve(2 * X.T @ X + penalty, 2 * X.T @ DIABETES.y[:40] + penalty @ PRIOR)
    return DIABETES.X[40:] @ w


LINEAR = {"kernel": tk.Linear(), "intercept": False}
EXACTLY = {"tol": 1e-10, "max_iter": 10**6, "fit_intercept": False}
CASES = {
    "hard_margin": (CANCER, {}, {}, lambda: fitted(svm.SVC(C=1e10, gamma=GAMMA, tol=1e-9), CANCER)),
    "nu_svr": (
        DIABETES,
        {"loss": "epsilon_insensitive", "C": 50},
        {"nu": 0.4},
        lambda: fitted(svm.NuSVR(nu=0.4, C=50, gamma=GAMMA, tol=1e-9), DIABETES),
    ),
    "one_class": (
        CANCER,
        {},
        {"nu": 0.3},
        lambda: fitted(svm.OneClassSVM(nu=0.3, gamma=GAMMA, tol=1e-9), CANCER) / 12,
    ),
    "svdd": (
        CANCER,
        {},
        {"nu": 0.3},
        lambda: 2 * fitted(svm.OneClassSVM(nu=0.3, gamma=GAMMA, tol=1e-9), CANCER) / 12,
    ),
    "l1": (
        CANCER,
        LINEAR | {"loss": "squared_hinge"},
        {},
        lambda: fitted(svm.LinearSVC(penalty="l1", **EXACTLY), CANCER),
    ),
    "crammer_singer": (
        WINE,
        LINEAR | {"kind": tk.MulticlassInstance},
        {},
        lambda: fitted(svm.LinearSVC(multi_class="crammer_singer", **EXACTLY), WINE),
    ),
    # With two classes f₁ = −f₀ = f/2, where f is the binary SVM's at 2C.
    "weston_watkins": (
        CANCER,
        {},
        {},
        lambda: np.outer(fitted(svm.SVC(C=2, gamma=GAMMA, tol=1e-9), CANCER), [-0.5, 0.5]),
    ),
    "generalized": (
        DIABETES,
        LINEAR | {"loss": "square"},
        {"operator": DIFFERENCES, "prior": PRIOR},
        by_the_normal_equations,
    ),
    "nu_svc": (
        CANCER,
        {},
        {"nu": 0.3},
        lambda: fitted(svm.NuSVC(nu=0.3, gamma=GAMMA, tol=1e-9), CANCER),
    ),
}


def make(name, **changes):
    data, settings, arguments, _ = CASES[name]
    return getattr(variants, name)(on(data, **settings | changes), **arguments)


@pytest.mark.parametrize("name", CASES)
def test_the_primal_and_the_dual_predict_as_the_outside_check_does(name):
    variant, (data, *_, peer) = make(name), CASES[name]
    expected = peer()
    for form in (variant.primal, variant.dual):
        solution = form.solve()
        found = solution.decision_function(data.X[40:])
        if name == "nu_svc":
            found = found / variant.primal.variables["rho"].value
        if name == "weston_watkins":  # only differences between the classes' b are fixed
            found = found - found.mean(axis=1, keepdims=True)
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
        on_the_data = solution.decision_function(data.X[:40])
        np.testing.assert_allclose(solution.decision_values, on_the_data, atol=1e-6)


@pytest.mark.parametrize(
    "changes", [{}, {"weights": WEIGHTS, "intercept": True}, {"intercept": False}]
)
@pytest.mark.parametrize("name", CASES)
def test_each_variant_is_verified(name, changes):
    report = tk.verify(make(name, **changes))
    report.raise_for_verdict()
    assert [result.formulation for result in report.results] == ["primal", "dual"]
    assert tk.Report.from_dict(report.to_dict()) == report


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_one_norm_takes_any_loss(loss):
    tk.verify(make("l1", loss=loss, intercept=True)).raise_for_verdict()


def test_a_slip_in_the_dual_or_in_a_condition_is_refuted():
    variant = make("nu_svc")
    variant.dual.add_constraint(cp.sum(variant.dual.variables["alpha"]) >= 0.4)
    assert "agreement in value: fail" in tk.verify(variant).explain()
    right = make("nu_svc")
    slipped = variants.Variant(
        "mine", right.primal, right.dual, lambda i, at: {"ρ": at["rho"] == 1}, ""
    )
    assert "K1 ρ (primal, CLARABEL): fail" in tk.verify(slipped).explain()


@pytest.mark.parametrize(("factor", "verdict"), [(1, "verified"), (1.0003, "refuted")])
def test_a_small_slip_in_a_condition_is_refuted(factor, verdict):
    def conditions(instance, at):
        return {"in ξ": at["alpha"] + at["zeta"] == factor / instance.n}

    right = make("nu_svc")
    variant = variants.Variant("mine", right.primal, right.dual, conditions, "")
    assert tk.verify(variant).verdict == verdict


def test_a_novelty_detector_ignores_labels_and_predicts_a_sign():
    solution = variants.one_class(on(WINE, kind=tk.MulticlassInstance), nu=0.1).dual.solve()
    assert solution.predict([WINE.X.mean(axis=0), WINE.X[0] + 50]).tolist() == [1, -1]
    assert 4 <= len(solution.support) < 40


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        (
            variants.hard_margin(tk.Instance([[0], [1], [4]], [1, 0, 1], "linear", intercept=True)),
            r"convex hulls of both classes, as 0.75 Φ\(row 0\) \+ 0.25 Φ\(row 2\) = 1 Φ\(row 1\)",
        ),
        (variants.hard_margin(tk.Instance([[1], [2]], [1, 0], "linear")), "with no intercept"),
        (
            variants.nu_svc(tk.Instance([[0], [1], [2], [3]], [1, 0, 0, 0], intercept=True), 0.6),
            "ν = 0.6 is too large.* 0.5",
        ),
        (variants.svdd(tk.Instance([[0], [1]], [0, 1], weights=[0.1, 0.1])), "too large.* 0.1"),
    ],
)
def test_a_setting_with_no_optimum_gets_its_cause(variant, cause):
    for form in (variant.primal, variant.dual):
        with pytest.raises(tk.SolverError, match=cause):
            form.solve()
    with pytest.raises(tk.VerificationError, match=f"(?s)^inconclusive.*{cause}"):
        tk.verify(variant).raise_for_verdict()


@pytest.mark.parametrize(
    ("make_it", "message"),
    [
        (lambda: variants.nu_svc(on(CANCER), nu=1.5), "at most 1"),
        (lambda: variants.nu_svr(on(CANCER)), "real targets"),
        (lambda: variants.hard_margin(on(DIABETES, loss="square")), "two classes"),
        (lambda: variants.l1(on(CANCER)), "explicit features"),
        (lambda: variants.generalized(on(CANCER, "linear"), np.eye(3)), "30 columns"),
        (lambda: variants.svdd("data"), "expected a tk.Instance"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(make_it, message):
    with pytest.raises(tk.InputError, match=message):
        make_it()


def test_an_optimum_of_zero_is_ordinary_and_a_wrong_answer_to_it_is_not():
    data = load("breast-cancer", sample=24, standardize=True)  # so the origin is in their midst
    variant = variants.one_class(tk.Instance(data.X, data.y, "linear"))
    tk.verify(variant).raise_for_verdict()
    variant.primal.problem.solve("CLARABEL")
    tk.check_problem(variant.primal).raise_for_verdict()
    variant.primal.variables["rho"].value = -0.1
    assert tk.check_problem(variant.primal).verdict == "refuted"

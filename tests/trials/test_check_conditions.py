"""A user's own KKT conditions hold at the optimum, or fail on a small instance."""

import cvxpy as cp
import pytest

import tikhonov as tk
from benchmarks.gallery import example, few, of_an_instance
from tikhonov.formulations import dual, representer_primal, slack_primal
from tikhonov.trials import battery

NAMES = ("three-kinds", "full-rank", "unit-C", "contradiction", "large-C", "small-features")
FEW = {k: i for k, i in battery(kernels="linear", intercept=True).items() if k in NAMES}
hard_margin, svdd = (of_an_instance(example(name)["primal"]) for name in ("hard_margin", "svdd"))
SOFT = example("soft_margin")
DATA = {"Phi": [[3], [1], [0.25], [-2], [0.5]], "y": [1, 1, 1, -1, -1], "C": 8}


def textbook(i, at):
    alpha, xi = at["alpha"], at["xi"]
    m = cp.multiply(i.y, i.X @ at["w"] + at["b"])
    return {
        "in w": at["w"] == i.X.T @ cp.multiply(i.y, alpha),
        "in b": i.y @ alpha == 0,
        "in ξ": alpha + at["slack"] == i.C,
        "margin": cp.multiply(alpha, m - 1 + xi) == 0,
        "slack": cp.multiply(at["zeta"], xi) == 0,
        "sign": xi >= 0,
    }


def test_the_textbooks_conditions_hold_on_the_whole_battery_and_are_only_necessary():
    report = tk.check_conditions(slack_primal, textbook, kernels="linear", intercept=True)
    assert (report.verdict, len(report.checks)) == ("verified", 6)
    assert "necessary, not sufficient" in report.notes[0]


@pytest.mark.parametrize(
    "slip",
    [
        lambda i, at: at["w"] == 1.001 * i.X.T @ cp.multiply(i.y, at["alpha"]),
        lambda i, at: at["alpha"] - at["zeta"] == i.C,
        lambda i, at: at["alpha"] <= i.C / 2,
    ],
)
def test_a_slipped_condition_alone_fails_on_a_few_points(slip):
    def conditions(i, at):
        return textbook(i, at) | {"slip": slip(i, at)}

    report = tk.check_conditions(slack_primal, conditions, instances=FEW)
    assert [check.name for check in report.checks if check.status != "pass"] == ["slip"]
    assert report.verdict == "refuted"
    assert report.details["counterexample"]["n"] <= 3


def test_a_miss_at_an_optimum_that_is_not_unique_is_said_to_be_so():
    def conditions(i, at):
        return {"c": at["c"] == cp.multiply(i.y, at["alpha"])}

    report = tk.check_conditions(representer_primal, conditions, instances=FEW)
    assert "c" in report.details["counterexample"]["not_unique"]
    assert "which optimum was found" in report.explain()


def test_a_miss_at_a_unique_optimum_has_no_such_excuse():
    def conditions(i, at):
        return {"sum": cp.sum(at["alpha"]) == 0}

    report = tk.check_conditions(dual, conditions, instances=[FEW["full-rank"]])
    assert (report.verdict, report.details["counterexample"]["not_unique"]) == ("refuted", [])


@pytest.mark.parametrize(("total", "verdict"), [(1, "verified"), (0.5, "refuted")])
def test_a_cone_program_is_taken_and_an_unnamed_constraint_has_its_number(total, verdict):
    def conditions(i, at):
        return {"in R²": cp.sum(at["constraint 0"]) == total}

    assert tk.check_conditions(svdd, conditions, instances=FEW).verdict == verdict


def test_instances_with_no_optimum_are_passed_over_but_verify_nothing():
    def conditions(i, at):
        return {"sign": at["constraint 0"] >= 0}

    assert tk.check_conditions(hard_margin, conditions, instances=FEW).verdict == "verified"
    report = tk.check_conditions(hard_margin, conditions, instances=[FEW["contradiction"]])
    assert report.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (lambda i, at: {"a": at["beta"] == 0}, "'beta' is no variable or constraint; there are w"),
        (lambda i, at: [at["w"] == 0], "must return a dict"),
        (lambda i, at: {"a": at["b"].value == 0}, "'a' must compare cvxpy constants"),
    ],
)
def test_conditions_that_cannot_be_measured_are_explained(conditions, message):
    report = tk.check_conditions(slack_primal, conditions, instances=[FEW["unit-C"]])
    assert report.verdict == "inconclusive"
    assert message in report.explain()


def on_declared_data(condition, **options):
    """Of α, the margins m, and all that there is by name."""

    def conditions(at):
        m = cp.multiply(at["y"], at["Phi"] @ at["w"] + at["b"])
        return {"it": condition(at["constraint 0"], m, at)}

    return tk.check_conditions(SOFT["primal"], conditions, given=SOFT["given"], **options)


def free(alpha, at):
    return [tk.strictly(alpha >= 0), tk.strictly(alpha <= at["C"])]


@pytest.mark.parametrize(
    "condition",
    [
        lambda alpha, m, at: at["w"] == at["Phi"].T @ cp.multiply(alpha, at["y"]),
        lambda alpha, m, at: tk.implies(free(alpha, at), m == 1),
        lambda alpha, m, at: tk.implies(alpha == 0, m >= 1),
        lambda alpha, m, at: tk.implies(alpha.value > 0, m <= 1),
        lambda alpha, m, at: m[(alpha.value > 1e-6) & (alpha.value < at["C"].value - 1e-6)] == 1,
    ],
    ids=[
        "an equation",
        "strict premises",
        "an equation as premise",
        "a mask as premise",
        "a mask that can be empty",
    ],
)
def test_true_conditions_on_declared_data(condition):
    on_declared_data(condition, instances=few("soft_margin", 6)).raise_for_verdict()


@pytest.mark.parametrize(
    "condition",
    [
        lambda alpha, m, at: tk.implies([alpha >= 0, tk.strictly(alpha <= at["C"])], m == 1),
        lambda alpha, m, at: m[alpha.value > 1e-3 * at["C"].value] == 1,
    ],
    ids=["≥ for >", "a mask that forgets the bound"],
)
def test_false_conditions_on_declared_data_fail_on_a_few_numbers(condition):
    report = on_declared_data(condition, instances=[DATA])
    assert report.verdict == "refuted"
    assert len(report.details["counterexample"]["data"]["y"]) <= 3


def test_an_implication_that_never_applies_verifies_nothing():
    report = on_declared_data(lambda alpha, m, at: tk.implies(alpha <= -1, m == 7), instances=DATA)
    assert report.verdict == "inconclusive" and "never tested" in report.explain()


def test_a_mask_that_rounding_decides_refutes_nothing():
    report = on_declared_data(lambda alpha, m, at: m[alpha.value > -1e-9] == 1, instances=DATA)
    assert report.verdict == "inconclusive" and "tk.implies" in report.explain()


@pytest.mark.parametrize("name", ["nu_svc", "lasso", "robust"])
def test_derived_conditions_hold(name):
    primal, given = example(name)["primal"], example(name)["given"]
    conditions = tk.derive(primal, given=given).conditions
    report = tk.check_conditions(primal, conditions, given=given, instances=few(name))
    report.raise_for_verdict()
    assert [check.name for check in report.checks] == list(conditions)


def test_the_conditions_derived_from_one_instance_hold_on_others():
    conditions = tk.derive(slack_primal(FEW["full-rank"])).conditions
    tk.check_conditions(slack_primal, conditions, instances=FEW).raise_for_verdict()


def test_the_conditions_of_another_problem_are_refuted():
    def other(Phi, y, C):
        return SOFT["primal"](Phi, y, 1.01 * C)

    conditions = tk.derive(other, given=SOFT["given"]).conditions
    report = tk.check_conditions(SOFT["primal"], conditions, given=SOFT["given"], instances=DATA)
    assert [check.name for check in report.troubled] == ["stationarity in ξ"]
    assert report.verdict == "refuted"

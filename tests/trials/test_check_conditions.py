"""A user's own KKT conditions hold at the optimum, or fail on a small instance."""

import cvxpy as cp
import pytest

import tikhonov as tk
from benchmarks.published_variants import hard_margin, svdd
from tikhonov.formulations import dual, representer_primal, slack_primal
from tikhonov.trials import battery

NAMES = ("three-kinds", "full-rank", "unit-C", "contradiction", "large-C", "small-features")
FEW = {k: i for k, i in battery(kernels="linear", intercept=True).items() if k in NAMES}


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
        lambda i, at: at["w"] == i.X.T @ at["alpha"],
        lambda i, at: at["w"] == 1.001 * i.X.T @ cp.multiply(i.y, at["alpha"]),
        lambda i, at: at["alpha"] - at["zeta"] == i.C,
        lambda i, at: cp.multiply(at["alpha"], at["xi"]) == 0,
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

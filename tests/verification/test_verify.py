import json
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import clarabel
import numpy as np
import pytest
from scipy import sparse

import tikhonov as tk
from tikhonov.data import load
from tikhonov.model.losses import built_in_losses

INSTANCE = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], tk.Linear(), C=8)
KERNELS = [tk.Linear(), tk.Polynomial(3, 0.1, 1), tk.RBF(0.1)]


def test_the_exact_cases_are_verified_around_their_exact_optimum(exact_case):
    report = tk.verify(exact_case.instance)
    report.raise_for_verdict()
    assert Fraction(report.bracket.lower) <= exact_case.optimum <= Fraction(report.bracket.upper)
    for result in report.results:
        assert (
            abs(Fraction(result.objective) / exact_case.optimum - 1) <= 10**-result.digits <= 1e-8
        )


def test_three_sets_of_multipliers_meet_six_conditions_and_five_implications():
    checks = tk.verify(INSTANCE).checks
    for name in ("slack_primal", "representer_primal", "dual"):
        labels = [c.name[:2] for c in checks if c.formulation == name and c.name[0] in "KI"]
        assert " ".join(labels) == "K1 K2 K3 K4 K5 K6 I1 I2 I3 I4 I5"


def test_all_gives_every_formulation_with_every_solver():
    report = tk.verify(INSTANCE, "all")
    assert report.verdict == "verified"
    assert len({(s.formulation, s.solver) for s in report.solutions}) == 12


@pytest.mark.parametrize("C", [1e-4, 1e6])
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_unscaled_real_data_is_verified_at_extreme_C(kernel, C):
    data = load("breast-cancer", sample=50)
    tk.verify(tk.Instance(data.X, data.y, kernel, C, intercept=C > 1)).raise_for_verdict()


def test_a_few_rows_repeated_with_both_labels_are_verified_at_a_huge_C():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 2, (60, 3)), random.integers(0, 2, 60)
    tk.verify(tk.Instance(X, y, KERNELS[1], C=1e6, intercept=True)).raise_for_verdict()


def test_one_huge_point_does_not_spoil_the_scale_of_the_rest():
    X = np.random.default_rng(0).normal(size=(30, 3))
    X[0] *= 3000
    tk.verify(tk.Instance(X, X[:, 0] * X[:, 1] > 0.1, KERNELS[1], C=100)).raise_for_verdict()


def test_a_sparse_table_with_mostly_empty_columns_is_verified():
    X = sparse.csr_array(([1.0, 1.0], ([0, 1], [0, 199_999])))
    report = tk.verify(tk.Instance(X, [0, 1], tk.Linear()))
    assert (report.verdict, report.solutions[0].objective) == ("verified", pytest.approx(1))


@pytest.mark.parametrize("name", built_in_losses())
@pytest.mark.parametrize(("kernel", "C"), list(zip(KERNELS, (1e2, 1e-2, 1), strict=True)))
def test_every_loss_is_verified_on_real_data_with_weights(name, kernel, C):
    regression = built_in_losses()[name].regression
    source = "diabetes" if regression else "breast-cancer"
    data = load(source, sample=30, standardize=True, regression=regression)
    weights = np.arange(30) % 4
    instance = tk.Instance(data.X, data.y, kernel, C, None, C >= 1, weights, name)
    tk.verify(instance).raise_for_verdict()


def test_least_squares_is_checked_against_its_closed_form():
    instance = tk.Instance([[1], [2]], [1, 3], tk.Linear(), lam=1, loss="square")
    report = tk.verify(instance)
    assert [c.status for c in report.checks if c.name == "closed form"] == ["pass"]
    assert report.solutions[0].w == pytest.approx([7 / (5 + 2)])


@pytest.mark.parametrize("offset, cancels", [(10, False), (300, True)])
def test_a_note_says_if_the_rounded_c_no_longer_gives_f(offset, cancels):
    X, y = offset + np.arange(7.0)[:, None], [1, -1, 1, 1, -1, 1, -1]
    report = tk.verify(tk.Instance(X, y, tk.Polynomial(3, 1, 1), C=100))
    (s,) = (s for s in report.solutions if s.formulation == "representer_primal")
    assert report.verdict == "verified"
    assert (np.abs((X @ X.T + 1) ** 3 @ s.c - s.decision_values).max() > 1) == cancels
    assert any("Use its w" in note for note in report.notes) == cancels


def test_an_optimum_of_zero_is_verified_with_a_note():
    report = tk.verify(tk.Instance([[0], [1]], [0.05, -0.05], loss="epsilon_insensitive"))
    assert report.verdict == "verified"
    assert "optimum is zero" in report.notes[0]


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_the_multicategory_problem_is_verified(kernel, intercept):
    data = load("wine", sample=24, standardize=True)
    tk.verify(
        tk.MulticlassInstance(data.X, data.y, kernel, intercept=intercept)
    ).raise_for_verdict()


def test_a_solver_that_cannot_take_the_cone_is_skipped_and_proves_nothing():
    instance = tk.Instance(INSTANCE.X, INSTANCE.y, loss="logistic")
    report = tk.verify(instance, "all")
    assert report.verdict == "verified"
    assert {r.solver for r in report.results if r.outcome == "skipped"} == {"OSQP"}
    assert "OSQP cannot" in report.notes[0]
    assert tk.Report.from_dict(report.to_dict()) == report
    assert tk.verify(instance, ["OSQP"]).verdict == "inconclusive"


@pytest.fixture
def lying_clarabel(monkeypatch):
    """It says "optimal" of an answer that is not."""
    solver = clarabel.DefaultSolver

    def liar(*problem):
        right = solver(*problem).solve()
        numbers = {name: np.full(len(getattr(right, name)), 0.1) for name in "xsz"}
        wrong = SimpleNamespace(status="Solved", obj_val=0, solve_time=0, iterations=1, **numbers)
        return SimpleNamespace(solve=lambda: wrong)

    monkeypatch.setattr(clarabel, "DefaultSolver", liar)


def test_a_named_solver_that_is_wrong_makes_it_inconclusive_and_is_named(lying_clarabel):
    report = tk.verify(INSTANCE, ["CLARABEL", "ECOS"])
    assert report.verdict == "inconclusive"
    assert "CLARABEL was not accurate enough" in report.explain()
    assert {c.solver for c in report.checks if c.status != "pass"} == {"CLARABEL", None}
    with pytest.raises(AssertionError, match="inconclusive"):
        report.raise_for_verdict()


def test_by_default_the_next_solver_takes_over(lying_clarabel):
    report = tk.verify(INSTANCE)
    assert report.verdict == "verified"
    assert {solution.solver for solution in report.solutions} == {"ECOS"}


def test_the_rounding_floor_is_named_and_refutes_nothing():
    X = np.random.default_rng(0).uniform(1e6, 2e6, size=(12, 1))
    report = tk.verify(
        tk.Instance(X, np.arange(12) % 2, tk.Polynomial(3), C=1e6, intercept=True), "CLARABEL"
    )
    assert report.verdict == "inconclusive"
    assert "Binary64" in report.explain()


def test_an_rtol_beyond_binary64_is_inconclusive():
    assert (
        tk.verify(tk.Instance(INSTANCE.X, INSTANCE.y), "CLARABEL", 1e-18).verdict == "inconclusive"
    )


def test_a_report_is_strict_json_and_loads_back_whole(tmp_path):
    report = tk.verify(INSTANCE)
    report.save(tmp_path / "report.json")
    assert tk.Report.load(tmp_path / "report.json") == report
    with pytest.raises(ValueError, match="altered"):
        tk.Report.from_dict(report.to_dict() | {"verdict": "refuted"})
    with pytest.raises(ValueError, match="Upgrade"):
        tk.Report.from_dict(report.to_dict() | {"format": 99})


def test_a_report_of_format_1_opens_whole():
    path = Path(__file__).parent.parent / "data" / "report-format-1.json"
    assert tk.Report.load(path).to_dict() == json.loads(path.read_text())


@pytest.mark.filterwarnings("error")
def test_a_subnormal_kernel_value_does_not_upset_the_scaling():
    X, y = [[0], [27], [54], [60]], [1, -2, 3, 0.5]  # exp(−27²) is 2.5e-317
    instance = tk.Instance(X, y, tk.RBF(1), 1e-7, None, True, [1, 0, 1, 1], "epsilon_insensitive")
    tk.verify(instance).raise_for_verdict()


@pytest.mark.parametrize(("scale", "C"), [(1e50, 1), (1e-160, 1), (1, 1e140)])
def test_right_formulations_are_not_refuted_at_the_edge_of_binary64(scale, C):
    X = np.array([[1, 0], [2, 1], [-1, 1], [0, -2]]) * scale
    assert tk.verify(tk.Instance(X, [1, 1, 0, 0], tk.Linear(), C)).verdict != "refuted"


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_data_far_from_the_origin_is_verified_by_every_solver(loss):
    X = np.random.default_rng(0).normal(size=(20, 2))
    instance = tk.Instance(X + 1e4, X[:, 0] > X[:, 1] ** 2, tk.Linear(), intercept=True, loss=loss)
    tk.verify(instance, "all").raise_for_verdict()


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("loss", ["square", "huber", "absolute", "pinball"])
def test_far_apart_rows_with_targets_of_zero_are_verified(loss, intercept):
    instance = tk.Instance([[0], [10], [20]], [0, 1, 0], loss=loss, intercept=intercept)
    report = tk.verify(instance)
    assert report.verdict == "verified"
    if (loss, intercept) == ("square", False):  # K is the identity: min (1 − c)² + c²/2
        assert [s.objective for s in report.solutions] == pytest.approx([1 / 3] * 3)


def test_a_report_states_the_problem_that_was_solved():
    plain = tk.verify(INSTANCE).results[-1].formula
    assert plain == "max Σ αᵢ − ½ αᵀQα  subject to  0 ≤ αᵢ ≤ C"
    instance = tk.Instance(INSTANCE.X, INSTANCE.y, intercept=True, weights=[1, 2, 1, 1, 1])
    *primals, dual = (result.formula for result in tk.verify(instance).results)
    assert all("+ b" in formula and "wᵢ" in formula for formula in primals)
    assert dual.endswith("0 ≤ αᵢ ≤ C wᵢ,  Σ αᵢyᵢ = 0")

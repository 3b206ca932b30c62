"""Answers that fool a plain or a scale-free tolerance, with verdicts worked out by hand."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize

import tikhonov as tk
from benchmarks import planted_verdicts

E = 0.1 + 0.2 - 0.3


def claimed(build, point, *, multipliers=None, **attributes):
    """`build(x)` gives the objective and the constraints."""
    x = cp.Variable(np.shape(point), name="x", **attributes)
    objective, *constraints = build(x)
    is_objective = isinstance(objective, cp.Minimize | cp.Maximize)
    problem = cp.Problem(objective if is_objective else cp.Minimize(objective), constraints)
    x.save_value(np.array(point, float))
    for k, constraint in enumerate(constraints if multipliers is not None else ()):
        value = multipliers[k] if np.ndim(multipliers) else multipliers
        constraint.save_dual_value(value + np.zeros(constraint.shape))
    return problem


def solved(build, size, **attributes):
    problem = claimed(build, np.zeros(size), **attributes)
    problem.solve("CLARABEL")
    return problem


def exact_fit(x, scale=1e4):
    A = scale * np.array([[1.0, 2], [3, 1], [1, 1]])
    return [cp.sum_squares(A @ x - A @ [1, 2])]


def multiplied_out(x):
    A = np.array([[100.0, 101], [100, 100]])
    b = A @ [1, 2]
    return [cp.quad_form(x, A.T @ A) - 2 * b @ A @ x + b @ b]


def scaled_rows(x):
    scales, A = np.array([1e3, 1e5, 1e-5]), np.array([[2, 3, 1], [3, 2, -4], [0, -4, -4]])
    return [0, scales[:, None] * A @ x <= scales * [2, -8, -5]]


def split(x, cap=1e6):
    return [(x[0] - 1) ** 2 + (x[0] - 3) ** 2, x[1] - x[2] == x[0], x[1:] >= 0, x[1:] <= cap]


def nearly_dependent(x, loss=cp.norm, apart=1e-9):
    return [loss(np.array([[1, 1], [1, 1 + apart], [1, 1 - apart]]) @ x - [1.2, 1.9, -0.1])]


def correlated(x):
    return [0, cp.bmat([[x[0], x[1]], [x[1], x[2]]]) >> 0, x[0] == 1, x[2] == 1e-8]


def with_residue(x):
    return [cp.sum_squares(x) / 2 - cp.sum(x), x >= 0, x[0] - x[1] == E, x[1] - x[2] <= E]


# Each has a problem, its optimum, and a wrong claim.
REFUTED = {
    "far bounds": (
        lambda x: [cp.sum_squares(x) - [2, 4] @ x, x >= -1e20, x <= 1e20],
        [1, 2],
        [300, -700],
    ),
    "infinite bounds": (
        lambda x: [cp.sum_squares(x - 1), x <= np.array([np.inf, 0, -2])],
        [1, 0, -2],
        [1.1, 0, -2],
    ),
    "many optima": (split, [2, 2, 0], [2, 0, 0]),
    "a square in a box": (lambda x: [cp.sum_squares(x), x >= 0, x <= 1e5], [0, 0], [30, 30]),
    "a sum in a box": (lambda x: [cp.sum(x), x >= 0, x <= 1e6], [0, 0], [-0.5, -0.5]),
    "exact fit": (exact_fit, [1, 2], [1.0002, 2]),
    "scaled rows": (scaled_rows, [-2, 0, 2], [2, 2, 3]),
    "residue": (with_residue, [1, 1, 1], [1.01, 1, 1]),
    "a constant in a stack": (lambda x: [cp.sum(cp.hstack([x, 1e9])), x >= 1], [1, 1], [50, 50]),
    "a bound that is not pressed": (lambda x: [cp.sum_squares(x - 1), x >= 1], [1], [1.01]),
    "a flat loss": (lambda x: [cp.sum(cp.pos(1 - x))], [5, 7], [5, 0.99]),
    "a big M": (lambda x: [x[1] - x[0], x[0] <= 1e9 * x[1], x[1] == 0], [0, 0], [5, 0]),
    "a maximum": (lambda x: [cp.Maximize(cp.sum(cp.log(x))), cp.sum(x) <= 2], [1, 1], [0.9, 1.1]),
    "a residue of a price": (lambda x: [[1, -E] @ x, x >= 0, x <= 1e4], [0, 0], [1, 0]),
    "a logarithm of zero": (
        lambda x: [cp.sum(x) - 1e-8 * cp.log(x[0]), x[1] >= 1],
        [1e-8, 1],
        [0, 1],
    ),
    "a divergence from zero": (
        lambda x: [1e-9 * cp.rel_entr(x[0], x[1]) + x[2], x[1] == 0, x[2] >= 1],
        [0, 0, 1],
        [1, 0, 1],
    ),
    "an inverse of an indefinite matrix": (
        lambda x: [x[0], cp.matrix_frac(np.ones(2), cp.diag(x)) <= 5, x[0] >= 1],
        [1, 1],
        [1, -1e-7],
    ),
}
NOT_VERIFIED = {
    "a constant in a maximum": (lambda x: [cp.max(x + 1e9), x >= 1], [50, 50]),
    "a constant in a norm": (lambda x: [cp.norm1(x + 1e9), x >= 1], [50, 50]),
    "a constant in a square": (lambda x: [cp.sum_squares(cp.hstack([x, 1e6])), x >= 1], [9, 9]),
    "a constant in a variable": (lambda x: [cp.sum(x), x[0] == 1e9, x >= 1], [1e9, 50]),
    "a constant in a bound": (lambda x: [cp.abs(x[0] - 1) + x[1], x[1] >= 1e9], [1.5, 1e9]),
    "a constant in an epigraph": (
        lambda x: [x[1], cp.abs(x[0] - 1) + 1e6 <= x[1]],
        [1.5, 1e6 + 0.5],
    ),
    "a constant among huge terms": (lambda x: [0, x[0] >= x[1] + 1], [1e7, 1e7]),
    "a big M that is switched off": (lambda x: [0, x[0] <= 1e6 * (1 - x[1]), x[1] == 1], [0.5, 1]),
    "a correlation of two": (correlated, [1, 2e-4, 1e-8]),
    "terms that cancel": (multiplied_out, [1.35, 1.65]),
    "huge terms in a row": (lambda x: split(x, 1e20), [2, 1e9, 1e9]),
    "a tiny row": (lambda x: [0, 1e-12 * x >= 1e-12], [0.5]),
    "a tiny objective": (lambda x: [1e-15 * cp.sum(x), x >= 1], [2]),
    "a tiny fit": (lambda x: [cp.sum_squares(x - 1e-9)], [0, 0]),
    "a tiny slope": (lambda x: [x[0] ** 2 + 1e-9 * x[1], x[0] >= 1, x[1] >= -1e9], [1, 1]),
    "a small block": (lambda x: [0, cp.diag(x) >> 0], [1e6, -0.5]),
}


@pytest.mark.parametrize("name", REFUTED)
def test_the_optimum_and_a_solvers_answer_are_verified_and_the_wrong_claim_refuted(name):
    build, right, wrong = REFUTED[name]
    tk.check_problem(claimed(build, right)).raise_for_verdict()
    if name != "a big M":  # Clarabel is fooled by it
        tk.check_problem(solved(build, len(right))).raise_for_verdict()
    for multipliers in (None, 0):
        assert tk.check_problem(claimed(build, wrong, multipliers=multipliers)).verdict == "refuted"


@pytest.mark.parametrize("name", NOT_VERIFIED)
def test_an_answer_that_passes_one_yardstick_alone_is_not_verified(name):
    assert tk.check_problem(claimed(*NOT_VERIFIED[name])).verdict != "verified"


@pytest.mark.parametrize(
    ("loss", "apart"),
    [(cp.norm, 1e-9), (cp.norm, 1e-11), (cp.norm1, 1e-10), (cp.sum_squares, 1e-12)],
)
def test_an_optimum_that_is_far_along_nearly_dependent_columns_is_not_overlooked(loss, apart):
    point = [0.6, 0.6] if loss is cp.norm1 else [0.5, 0.5]  # the best with apart = 0
    report = tk.check_problem(claimed(lambda x: nearly_dependent(x, loss, apart), point))
    assert report.verdict != "verified"
    least = float(loss(np.array([0.3, 0, 0] if loss is cp.norm1 else [0.2, 0.1, 0.1])).value)
    assert (report.details["optimum"][0] or 0) <= least * (1 + 1e-6)


@pytest.mark.parametrize("unit", [1, 1e-5, 1e-9])
def test_noise_at_a_zero_is_not_refuted_in_any_units(unit):
    def verdict(miss):
        point = [-miss / unit, 0]
        return tk.check_problem(claimed(lambda x: [unit * cp.sum(x), x >= 0], point)).verdict

    assert verdict(1e-10) != "refuted"
    assert verdict(1e-3) == "refuted"


def test_a_fit_with_huge_coefficients_is_measured_against_its_optimum():
    t = np.linspace(0, 1, 60)
    A, b = np.vander(t, 12), np.sin(6 * t) + 0.1 * np.random.default_rng(0).normal(size=60)
    truncated = np.linalg.lstsq(A, b, rcond=1e-7)[0]
    report = tk.check_problem(claimed(lambda x: [cp.sum_squares(A @ x - b)], truncated))
    assert report.verdict == "refuted"


def test_the_bounds_on_the_optimum_hold_it_where_our_solves_stall():
    years = np.arange(1990, 2025.0)
    A, b = np.vander(years, 5), np.sin(years / 4)
    least = np.linalg.lstsq(np.vander(years - 2007, 5), b)[1][0]
    report = tk.check_problem(
        claimed(lambda x: [cp.sum_squares(A @ x - b)], np.polyfit(years, b, 4))
    )
    lower, upper = report.details["optimum"]
    assert report.verdict != "refuted" and (lower or 0) <= least <= upper


def test_a_better_point_that_rests_on_residue_refutes_nothing():
    t = np.arange(32)
    A, b = np.c_[np.ones(32), np.cos(np.pi * t), np.sin(np.pi * t)], np.sqrt(t)
    problem = claimed(lambda x: [cp.sum_squares(A @ x - b)], np.linalg.lstsq(A, b)[0])
    assert tk.check_problem(problem).verdict == "verified"
    far = tk.check_problem(claimed(lambda x: [[1, -E] @ x, x >= 0, x <= 1e20], [0, 0]))
    assert far.verdict != "refuted"


@pytest.mark.parametrize("function", [tk.check_problem, tk.reference])
def test_a_square_over_a_negative_number_is_refused(function):
    with pytest.raises(tk.InputError, match="not positive"):
        function(claimed(lambda x: [cp.quad_over_lin(x, -3), x >= 1], [1, 1]))


def test_the_atol_that_an_inconclusive_report_names_settles_it():
    problem = claimed(multiplied_out, [1.35, 1.65])
    report = tk.check_problem(problem)
    assert report.verdict == "inconclusive"
    assert "0.12" in report.explain() and "atol=2e-1" in report.explain()
    assert tk.check_problem(problem, atol=2e-1).verdict == "verified"
    assert tk.check_problem(problem, atol=1e-1).verdict == "inconclusive"
    tiny = claimed(*NOT_VERIFIED["a tiny row"])
    assert tk.check_problem(tiny, atol=0).verdict == "refuted"
    with pytest.raises(tk.InputError, match="atol must not be negative"):
        tk.check_problem(tiny, atol=-1)


def test_a_refutation_carries_a_missed_row():
    details = tk.check_problem(claimed(scaled_rows, [2, 2, 3])).details
    assert details["witness"]["check"] == "feasibility of constraint 0"
    assert (details["witness"]["row"], details["witness"]["miss"]) == (0, pytest.approx(11e3))


def test_a_refutation_carries_a_better_point_and_the_distance():
    report = tk.check_problem(claimed(REFUTED["far bounds"][0], [300, -700]))
    assert report.details["witness"] == {
        "kind": "point",
        "point": {"x": pytest.approx([1, 2], abs=0.1)},
    }
    assert report.details["objective"] == 582_200
    assert report.details["optimum"] == pytest.approx([-5, -5], rel=1e-2)
    assert report.details["distance"] == pytest.approx([582_205] * 2)
    assert tk.Report.from_dict(report.to_dict()) == report


def test_an_unbounded_problem_is_refuted_by_a_ray():
    def build(x, cap=np.inf):
        return [cp.Maximize(x[1] - x[0] ** 2 / 2), x >= 0, x <= np.array([7, cap])]

    report = tk.check_problem(claimed(build, [0, 0], multipliers=0))
    ray = report.details["witness"]["ray"]["x"]
    assert (report.verdict, ray[0], ray[1] > 0) == ("refuted", 0, True)
    assert "unbounded" in report.explain()
    bounded = tk.check_problem(claimed(lambda x: build(x, 1e20), [0, 0]))
    assert (bounded.verdict, bounded.details["witness"]["kind"]) == ("refuted", "point")
    assert "unbounded" not in bounded.explain()


def test_a_point_with_no_multipliers_is_judged_alone():
    def build(x):
        return [cp.quad_form(x, np.diag([1, 2, 4])), cp.sum(x) == 1]

    on_the_plane = {"type": "eq", "fun": lambda x: x.sum() - 1}
    found = minimize(lambda x: x**2 @ [1, 2, 4], np.ones(3), constraints=on_the_plane, tol=1e-12).x
    for point in (np.array([4, 2, 1]) / 7, found):
        tk.check_problem(claimed(build, point)).raise_for_verdict()
    for point in ([0.9, 0.2, 0.1], [0.58, 0.28, 0.14]):
        assert tk.check_problem(claimed(build, point)).verdict == "refuted"


@pytest.mark.parametrize(
    ("multipliers", "said"),
    [
        ([4, -2], "They have the opposite sign"),
        ([4, 2], "Those of constraint 0 have the opposite sign"),
        ([-2, 1], "They are 0.5 times the right ones"),
        ([-4, 6], "Those of constraint 1 are 3 times"),
        ([0, 0], "wrong. Right ones are -4 for constraint 0, 2 for constraint 1."),
    ],
)
def test_wrong_multipliers_at_an_optimal_point_get_their_sign_or_factor(multipliers, said):
    def build(x):
        return [cp.sum_squares(x), cp.sum(x) == 3, x[0] <= 1]

    report = tk.check_problem(claimed(build, [1, 2], multipliers=multipliers))
    assert report.verdict == "refuted"
    assert report.details["diagnosis"].startswith("x is optimal")
    assert said in report.details["diagnosis"]
    elsewhere = tk.check_problem(claimed(build, [0.9, 2.1], multipliers=multipliers))
    assert elsewhere.details["diagnosis"] is None


def test_the_multipliers_that_are_there_are_judged_when_others_are_missing():
    problem = claimed(lambda x: [cp.sum_squares(x), cp.sum(x) == 3, x[0] <= 1], [1, 2])
    for multiplier, verdict in ((-4.0, "verified"), (-3.9, "refuted")):
        problem.constraints[0].save_dual_value(multiplier)
        assert tk.check_problem(problem).verdict == verdict


def test_multipliers_are_verified_at_a_point_that_misses_its_bounds_by_noise():
    def build(x):
        return [cp.sum_squares(x - [-3, 1]), cp.sum(x) <= -0.05]

    problem = claimed(build, [-0.1 - 1e-8, 0.05], multipliers=1.9, bounds=[-0.1, 0.1])
    tk.check_problem(problem).raise_for_verdict()


def test_small_multipliers_are_not_lost_among_large_terms():
    def build(x):
        return [50 * (x[0] - x[1] + 10) ** 2 + 50 * (x[1] - 10) ** 2 + 4 * x[0] - 9990, x[0] >= 0]

    tk.check_problem(claimed(build, [0, 10], multipliers=4)).raise_for_verdict()
    assert tk.check_problem(claimed(build, [0, 10], multipliers=3.6)).verdict != "verified"


def test_a_failure_of_our_own_solves_is_not_blamed_on_the_answer(monkeypatch):
    monkeypatch.setattr("tikhonov.convex._solving._solvers.solve", lambda *_: ("failed", None))
    monkeypatch.setattr("tikhonov.verification._proofs.PROOF_SECONDS", 0)
    build, right, _ = REFUTED["residue"]
    report = tk.check_problem(claimed(build, right))
    assert report.verdict == "inconclusive"
    assert "Our own solves" in report.explain() and "more accurately" not in report.explain()
    assert tk.check_problem(claimed(build, [1.01, 1, 1])).verdict == "refuted"


@pytest.mark.parametrize("function", [tk.check_problem, tk.reference, tk.derive])
@pytest.mark.parametrize(
    "build",
    [
        lambda x: cp.quad_form(x, cp.psd_wrap(np.array([[1.0, 2], [2, 1]]))),
        lambda x: cp.quad_form(x, np.array([[1.0, 4], [0, 1]]), assume_PSD=True),
        lambda x: cp.quad_form(x, 1e-11 * np.diag([1.0, -1])),
        lambda x: cp.quad_form(x, cp.psd_wrap(np.diag([1.0, -1e-12]))),
        lambda x: cp.quad_form(x, cp.psd_wrap(-np.eye(2))),
        lambda x: cp.square(cp.atoms.affine.wraps.nonneg_wrap(cp.norm1(x) - 2)),
    ],
)
def test_no_wrapper_is_believed(function, build):
    problem = claimed(lambda x: [build(x), x >= 0, cp.sum(x) == 1], [0.5, 0.5])
    with pytest.raises(tk.InputError, match="the objective is not convex"):
        function(problem)


def test_a_wrapped_matrix_that_is_not_symmetric_means_its_symmetric_part():
    def build(x):
        return [cp.quad_form(x, cp.psd_wrap(np.array([[2.0, 2], [0, 2]]))) - 6 * cp.sum(x)]

    problem = claimed(build, [1, 1])
    assert (tk.check_problem(problem).verdict, tk.reference(problem).upper) == ("verified", -6)


def test_no_leaf_is_written_to_even_for_a_moment(monkeypatch):
    problem = solved(with_residue, 3)
    leaves = [*problem.variables(), *(v for c in problem.constraints for v in c.dual_variables)]
    for leaf in leaves:
        monkeypatch.setattr(leaf, "save_value", lambda *_: pytest.fail("a leaf was written to"))
    assert tk.check_problem(problem).verdict == "verified"
    assert tk.reference(problem).status == "optimal"


def test_a_value_that_breaks_its_variables_structure_is_refuted():
    problem = claimed(lambda X: [cp.sum_squares(X - 1)], [[1, 0.9], [1.1, 1]], symmetric=True)
    assert "structure of x: fail" in tk.check_problem(problem).explain()
    noise = claimed(lambda X: [cp.sum_squares(X)], [[0, 1e-12], [2e-12, 0]], symmetric=True)
    assert tk.check_problem(noise).verdict == "verified"


@pytest.mark.parametrize("seed", [1, 8, 25, 76, 114, 160, 162, 390])
def test_planted_answers_keep_their_verdicts_under_changes_that_should_not_matter(seed):
    found = planted_verdicts.verdicts(seed)
    for (kind, change), verdict in found.items():
        expected = {"right": "verified", "wrong": "refuted"}[kind]
        is_harmless = change in ("none", *planted_verdicts.HARMLESS)
        assert verdict == expected or (verdict == "inconclusive" and not is_harmless), (
            kind,
            change,
        )


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(200420, id="an unknown stands alone in its bound"),
        pytest.param(201728, id="a better point misses a cone by an assumed size"),
    ],
)
def test_a_size_that_is_only_assumed_refutes_nothing(seed):
    found = planted_verdicts.verdicts(seed, ["variable units"])
    assert found["right", "none"] == "verified"
    assert found["right", "variable units"] != "refuted"

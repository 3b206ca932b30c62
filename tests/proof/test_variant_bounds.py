"""The bounds on a variant are those of the problem that its builder states."""

import numpy as np
import pytest

import tikhonov as tk
from tikhonov import proof, variants
from tikhonov.model import Enclosure, Function

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(14, 3)) + 1
SCORES = X @ [1, -1, 0.5] + RANDOM.normal(size=14) / 2


def assert_tight(value, lower, upper, wrong_lowers):
    assert [lower, float(upper.upper)] == pytest.approx([value] * 2, rel=1e-6)
    assert max(wrong_lowers) <= value + 1e-8 * abs(value)


def moved(numbers):
    return [numbers * factor for factor in (0.99, 1.01, RANDOM.uniform(0.9, 1.1, numbers.shape))]


@pytest.mark.parametrize("name", ["nu_svc", "nu_svr", "one_class"])
def test_a_nu_problem_is_its_builders(name):
    y, loss = (SCORES, "absolute") if name == "nu_svr" else (SCORES > 0.5, "hinge")
    instance = tk.Instance(X, y, "rbf", C=1, intercept=True, loss=loss)
    variant, problem = getattr(variants, name)(instance, 0.6), proof.NuProblem(name, instance, 0.6)
    found = variant.dual.solve()
    c = np.clip(found.c * problem.scale, *problem.box)
    f = Function(instance, c)
    levels = [level.middle for level in problem.best_levels(f.values().middle)]
    upper = problem.objective(f.values(), f.squared_norm(), levels)
    wrong = [problem.lower_bound(np.clip(each, *problem.box)) for each in moved(c)]
    assert_tight(variant.primal.solve().objective, problem.lower_bound(c), upper, wrong)


def test_the_l1_problem_is_its_builders():
    instance = tk.Instance(X, SCORES > 0.5, "linear", C=2, intercept=True)
    found = variants.l1(instance).primal.solve()
    upper = proof.l1_objective(instance, Enclosure.of(X @ found.w + found.b), found.w)
    wrong = [proof.l1_lower_bound(instance, each) for each in moved(found.alpha)]
    assert_tight(found.objective, proof.l1_lower_bound(instance, found.alpha), upper, wrong)


def test_the_problem_of_crammer_and_singer_is_its_builders():
    instance = tk.MulticlassInstance(X, np.digitize(SCORES, [0, 1]), "linear", C=2)
    primal = variants.crammer_singer(instance).primal
    value, alpha = primal.solve().objective, primal.constraints["alpha"].dual_value
    lower, c = proof.crammer_singer_lower_bound(instance, alpha)
    f = Function(instance, c)
    upper = proof.crammer_singer_objective(instance, f.values(), f.squared_norm())
    wrong = [proof.crammer_singer_lower_bound(instance, each)[0] for each in moved(alpha)]
    assert_tight(value, lower, upper, wrong)

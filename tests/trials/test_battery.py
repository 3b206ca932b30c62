import numpy as np
import pytest

import tikhonov as tk
from tikhonov.model.losses import built_in_losses
from tikhonov.trials import battery


def test_the_default_is_the_hinge_loss_with_unit_weights_and_no_intercept():
    instances = battery().values()
    assert {(str(i.loss), i.intercept, *set(i.weights)) for i in instances} == {("hinge", False, 1)}
    assert {i.kernel.name for i in instances} == {"linear", "poly", "rbf"}
    assert {np.linalg.matrix_rank(i.K) == i.n for i in instances} == {True, False}


@pytest.mark.parametrize("loss", built_in_losses())
def test_every_instance_has_what_was_asked_for(loss):
    for instance in battery(loss=loss, intercept=True, weights=True).values():
        assert instance.loss.name == loss and instance.intercept and np.ptp(instance.weights) > 0


def test_a_restricted_battery_keeps_its_degenerate_data():
    instances = battery(kernels=tk.RBF(0.7))
    assert {instance.kernel for instance in instances.values()} == {tk.RBF(0.7)}
    assert {"duplicates", "contradiction", "large-C"} <= set(instances)


def test_the_seed_fixes_the_random_instances():
    first, again, other = (battery(seed=seed)["overlapping"].X for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    "options",
    [{"kernels": "gauss"}, {"kernels": []}, {"kernels": tk.RBF}, {"weights": [1]}, {"seed": -1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(tk.InputError, match=next(iter(options))):
        battery(**options)


@pytest.mark.parametrize("weights", [False, True])
@pytest.mark.parametrize("kernels", ["linear", "poly", "rbf"])
def test_each_state_of_the_kkt_conditions_is_reached(kernels, weights):
    states = set()
    for instance in battery(
        intercept=True, weights=weights, kernels=kernels, extreme=False
    ).values():
        if instance.n <= 6:
            solution = tk.fit(instance)
            share, y = solution.alpha / instance.costs, instance.y
            is_bound, is_free = share > 1 - 1e-7, (share > 1e-7) & (share <= 1 - 1e-7)
            states |= {"none free"} if not is_free.any() else set()
            states |= {"none at the bound"} if not is_bound.any() else set()
            if not is_free.any():  # then b need only keep each margin on its side of 1
                ends = y - (solution.decision_values - solution.b)
                is_above = (y > 0) == is_bound
                low, high = ends[~is_above].max(), ends[is_above].min()
                states |= (
                    {"b is an interval without 0"} if low < high - 0.1 and low * high > 0 else set()
                )
    assert states == {"none free", "none at the bound", "b is an interval without 0"}

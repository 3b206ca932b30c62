"""Name the problem that a wrong formulation really solves.

A candidate cause predicts the builder's values. It is stated only if it predicts them on the small
instances that were tried, and on fresh ones that played no part in choosing it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov.diagnosis import HARD_MARGIN_C, SHARE_OF_THE_MISS, Change, Neighbour, neighbours
from tikhonov.model import Instance, Polynomial, vary
from tikhonov.trials._cases._battery import permits
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._formulation._trial import ValueTrial, ValueTrials
from tikhonov.trials._formulation._wrong_term import LEAST_AGREEING
from tikhonov.trials._loop import SMALL
from tikhonov.trials._rounding import is_ill_conditioned

FRESH_INSTANCES = 8

# A diagnosis must predict every value to a share of its miss, and to this relative error.
PREDICTION_RTOL = 1e-6

# A slip in the regularizer's constant also scales the value: ‖f‖² + C Σ ξ is twice that for C/2.
MULTIPLES = {1.0: "", 2.0: "twice ", 0.5: "half ", 4.0: "four times ", 0.25: "a quarter of "}

OTHER_KERNEL = Polynomial(2, 0.75, 3.0)


def sentences_that_fit(
    counterexample: ValueTrial,
    trials: Sequence[ValueTrial],
    try_on: ValueTrials,
) -> Iterator[str]:
    """Sentences that fit the counterexample and the other trials alike."""
    if counterexample.instance.n > SMALL:
        yield f"No counterexample of {SMALL} points or fewer was found."
        yield from _pattern(trials)
        return
    # Each guess costs an optimum on each witness, so only small instances are asked.
    small = [counterexample, *(trial for trial in trials if trial.instance.n <= SMALL)]
    fresh = _fresh([trial.instance for trial in small if trial.is_wrong])
    small += [try_on(InstanceCase(instance)) for instance in fresh]
    small = [t for t in small if t.measurement.is_accurate or not 0 < abs(t.value) < math.inf]
    wrong = [trial for trial in small if trial.is_wrong and not trial.unusable]
    valued = wrong + [trial for trial in small if trial.outcome == "hit" and trial.is_informative]
    found = None
    if len(valued) >= LEAST_AGREEING and wrong:
        found = _scaled_optimum(valued) or _other_problem(wrong, valued, try_on)
        assert isinstance(counterexample.case, InstanceCase)
        found = found or _ignored(valued, try_on, counterexample.case.kernels)
    yield from [found] if found else _pattern([*trials, *small])


def _fresh(like: list[Instance]) -> Iterator[Instance]:
    """With other points and another C, so that nothing is equal or round by chance."""
    random = np.random.default_rng(0)
    for position in range(FRESH_INSTANCES):
        model = like[position * len(like) // FRESH_INSTANCES]
        if not model.kernel.is_precomputed:
            X = random.normal(size=(model.n, max(model.X.shape[1], position % 4)))
            yield vary(model, X=X, C=10 ** random.uniform(-1, 1.5))


def _scaled_optimum(witnesses: list[ValueTrial]) -> str | None:
    units: dict[str, Callable[[Instance], float]] = {
        "the optimum": lambda i: 1.0,
        "the optimum, times 2λ = 1/(Cn)": lambda i: 2 * i.lam,
        "the optimum, divided by 2λ = 1/(Cn)": lambda i: 1 / (2 * i.lam),
        "the optimum, divided by C": lambda i: 1 / i.C,
        "the optimum, divided by n": lambda i: 1 / i.n,
    }
    if not all(trial.is_informative and math.isfinite(trial.value) for trial in witnesses):
        return None
    for name, unit in units.items():
        predictions = [unit(trial.instance) * trial.optimum for trial in witnesses]
        ratio = witnesses[0].value / predictions[0]
        if ratio and all(map(_predicts, (ratio * p for p in predictions), witnesses)):
            times = f"{ratio:.6g} times " if f"{ratio:.6g}" != "1" else ""
            return (
                f"This is {times}{name}. The minimiser may well be right: look for a factor on "
                "the whole objective."
            )
    return None


def _other_problem(
    wrong: list[ValueTrial], valued: list[ValueTrial], try_on: ValueTrials
) -> str | None:
    candidates = list(neighbours(wrong[0].instance)) if type(wrong[0].instance) is Instance else []
    # A slip may sit in a branch that only some instances take.
    for subject, witnesses in (("This", valued), ("Where it is wrong, this", wrong)):
        for near in candidates if len(witnesses) >= LEAST_AGREEING else []:
            if (multiple := _multiple_that_fits(near, witnesses, try_on)) is not None:
                text = f"{near.text} {near.advice}".strip()
                return f"{subject} is {MULTIPLES[multiple]}the optimum {text}"
    return None


def _multiple_that_fits(
    near: Neighbour, witnesses: list[ValueTrial], try_on: ValueTrials
) -> float | None:
    """The multiple of the neighbour's optimum that is every witness's value, in one convention."""
    readings = list(product(MULTIPLES, (1, -1), ("C", "its own λ", "the given λ")))
    differs = False
    for trial in witnesses:
        try:
            other = near.change(trial.instance)
        except InputError:
            return None
        optimum = try_on.target(InstanceCase(other)).optimum
        if near.key == "hard margin" and abs(optimum) > HARD_MARGIN_C / 1e4:
            optimum *= math.inf  # it grows with C: no margin is hard here
        differs |= not math.isclose(optimum, trial.optimum)
        forms = {"C": 1.0, "its own λ": 2 * other.lam, "the given λ": 2 * trial.instance.lam}
        readings = [
            (multiple, sign, form)
            for multiple, sign, form in readings
            if _predicts(multiple * sign * forms[form] * optimum, trial)
        ]
        if not readings:
            return None
    return readings[0][0] if differs else None


def _predicts(prediction: float, trial: ValueTrial) -> bool:
    share = SHARE_OF_THE_MISS * trial.error() if trial.is_wrong else math.inf
    rtol = min(share, PREDICTION_RTOL)
    return any(math.isclose(prediction, value, rel_tol=rtol) for value in trial.measurement.values)


def _ignored(trials: list[ValueTrial], try_on: ValueTrials, kernels: tuple[Any, ...]) -> str | None:
    """Change one thing that matters to the optimum, and see whether the value stays."""
    probes: dict[str, Change] = {
        "C or λ, which seems to be hard-coded": lambda i: i.with_C(i.C / 64),
        "the labels": lambda i: vary(i, y=np.roll(i.y, 1)),
    }
    if permits(kernels, OTHER_KERNEL):  # else the builder was never meant to heed it
        text = "the kernel. Use instance.K, or name the one kernel that is meant in kernels="
        probes[text] = lambda i: vary(i, kernel=OTHER_KERNEL)
    for text, probe in probes.items():
        stays = []
        for trial in (trial for trial in trials if 0 < abs(trial.value) < math.inf):
            try:
                other = try_on(InstanceCase(probe(trial.instance)))
            except InputError:
                continue
            if other.is_informative and not math.isclose(other.optimum, trial.optimum):
                stays.append(_predicts(other.value, trial))
                if not stays[-1]:
                    break
        if len(stays) >= LEAST_AGREEING and all(stays):
            return f"The value does not depend on {text}."
    return None


def _pattern(trials: Sequence[ValueTrial]) -> Iterator[str]:
    """What the instances on which it is wrong have in common, and most of the others lack."""
    wrong = [trial.instance for trial in trials if trial.is_wrong]
    right = [trial.instance for trial in trials if trial.outcome == "hit"]
    if len(wrong) < 2 or not right:
        return
    fewest, Cs = min(instance.n for instance in wrong), [instance.C for instance in wrong]
    traits: dict[str, Callable[[Instance], Any]] = {
        "K is singular": lambda i: is_ill_conditioned(i.K),
        "C ≠ 1": lambda i: i.C != 1,
        f"C ≥ {min(Cs):g}": lambda i: min(Cs) <= i.C,
        f"C ≤ {max(Cs):g}": lambda i: max(Cs) >= i.C,
        "the kernel is not linear": lambda i: i.kernel.name != "linear",
        "the kernel is polynomial": lambda i: i.kernel.name == "poly",
        "the kernel is RBF": lambda i: i.kernel.name == "rbf",
        "the classes differ in size": lambda i: np.sign(i.y).sum() != 0,
        "a point is repeated": lambda i: len(np.unique(i.K, axis=0)) < i.n,
        f"there are {fewest} points or more": lambda i: i.n >= fewest,
    }
    exceptions = {
        text: sum(map(bool, map(trait, right)))
        for text, trait in traits.items()
        if all(map(trait, wrong))
    }
    if exceptions and 2 * min(exceptions.values()) <= len(right):
        narrowest = min(exceptions, key=exceptions.__getitem__)
        yield f"On the instances that were tried, it is wrong only where {narrowest}."

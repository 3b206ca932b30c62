"""What a model file does not store, where its numbers give it away."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from tikhonov.fitted._claim import Fit, ModelClaim
from tikhonov.fitted._facts import AT_BOUND
from tikhonov.model import Array, EpsilonInsensitive, Indices


def infer_costs(fit: Fit, owners: Indices | None, weights: Array, tol: float) -> Fit:
    """C as the largest coefficient; and given the support vectors' classes, the class weights.

    Shrinking the box to the largest α keeps an optimum optimal. So a model that is right for any C
    is right for this one, and one that is wrong for this C is wrong for all.
    """
    sizes = np.abs(fit.coefficients) / weights[:, None]
    C = float(sizes.max()) or fit.C
    note = (
        f"The file does not store C. It is taken as {C:.12g}, the largest coefficient: if the "
        "model is optimal for any C, it is for this one."
    )
    if owners is None or fit.predict is None:
        return replace(fit, C=C, notes=(note,))
    class_weights = np.ones(len(fit.classes))
    firsts = [first for first, _ in combinations(range(len(fit.classes)), 2)]
    for k in np.unique(owners):
        mine = np.where((owners == k)[:, None], sizes, 0)
        (vector, pair), largest = np.unravel_index(np.argmax(mine), mine.shape), mine.max()
        margin = fit.predict(fit.support[[vector]])[0, pair] * (1 if firsts[pair] == k else -1)
        # Only a bound holds two coefficients equal, or a support vector inside the margin.
        bounded = (mine == largest).sum() > 1 or margin < 1 - tol
        if bounded and 0 < largest < C * (1 - AT_BOUND):
            class_weights[k] = largest / C
            note += f" Class {fit.classes[k]} is held at {largest:.12g}, so it has a class weight."
    return replace(fit, C=C, class_weights=class_weights, notes=(note,))


def infer_epsilon(claim: ModelClaim, tol: float) -> Fit:
    """ε from the residuals: support vectors lie on or outside the tube, the others inside."""
    instance, c = claim.instance, claim.c
    r = instance.y - claim.values.middle
    least = np.abs(r)[np.abs(c) < instance.costs * (1 - AT_BOUND)].max(initial=0)
    most = (np.sign(c) * r)[c != 0].min(initial=np.inf)
    epsilon, how = instance.loss.epsilon, "the default, which fits the model"
    if max(least - epsilon, 0) + max(epsilon - most, 0) > tol / 2:
        # Of the values that fit best, the shortest to write is most likely the one that was typed.
        most = most if c.any() else least
        middle, reach = max((least + most) / 2, 0.0), abs(most - least) / 2 + tol / 4
        roundings = (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 18)))
        epsilon = next(value for value in roundings if abs(value - middle) <= reach)
        how = "which fits the residuals best"
    note = f"The file does not store ε. It is taken as {epsilon:g}, {how}."
    return replace(claim.fit, loss=EpsilonInsensitive(epsilon), notes=(*claim.fit.notes, note))

"""What can be said of a solver's α when no other problem explains it. Each is a measured fact."""

import numpy as np

from tikhonov.diagnosis._causes import EXACT, Cause
from tikhonov.model import Array, BaseInstance, Instance, is_hinge


def symptoms(instance: BaseInstance, alpha: Array) -> list[Cause]:
    """Under the hinge loss. The one that says most comes first."""
    if not (isinstance(instance, Instance) and is_hinge(instance.loss)):
        return []
    y, C, room = instance.y, instance.costs, EXACT * instance.costs.max()
    balance = float(alpha @ y) if instance.intercept else 0.0
    found = []
    if abs(balance) > room:
        starts = {"1": np.ones(instance.n), "C": C, "C/2": C / 2}
        found += [
            Cause(
                f"start {name}",
                f"Σ αᵢyᵢ is {balance:.6g}, not 0: it stays at its starting value, if α starts at "
                f"{name}. Steps on pairs keep that sum, so α must start where it is 0.",
            )
            for name, start in starts.items()
            if abs(start @ y - balance) <= room
        ]
        found.append(
            Cause("balance", f"Σ αᵢyᵢ is {balance:.6g}, not 0, so a step or the start breaks it.")
        )
    if (outside := np.maximum(-alpha, alpha - C)).max() > room:
        i = int(outside.argmax())
        found.append(
            Cause("box", f"α leaves its box: α[{i}] is {alpha[i]:.6g}, outside 0 to {C[i]:.6g}.")
        )
    if found:
        return found
    gradient = 1 - instance.Q @ alpha
    if np.abs(alpha).max() <= room:
        text = (
            "α is still 0, though the dual rises from there. No step was taken, or each was clipped"
        )
        return [Cause("still", f"{text} away, as one of the wrong sign is.")]
    if (value := float(alpha @ (1 + gradient)) / 2) < -room:
        text = f"The dual is {value:.6g} at this α, and 0 at α = 0. So the steps went downhill."
        return [Cause("downhill", text)]
    gain, rows = _best_step(instance, alpha, gradient)
    text = (
        f"α is feasible, but one more step, on {rows}, raises the dual from {value:.6g} to "
        f"{value + gain:.6g}. Look for stale errors, a row that is never chosen, or an early stop."
    )
    return [Cause("unfinished", text)] if gain > EXACT * abs(value) else []


def _best_step(instance: Instance, alpha: Array, gradient: Array) -> tuple[float, str]:
    """Of those along one coordinate or, with an intercept, along a pair that keeps Σ αᵢyᵢ."""
    y, K = instance.y, instance.K
    up, down = (
        np.where(y > 0, instance.costs - alpha, alpha),
        np.where(y > 0, alpha, instance.costs - alpha),
    )
    slope, curvature, most = y * gradient, K.diagonal(), np.where(y * gradient > 0, up, down)
    if instance.intercept:
        slope, curvature = (
            np.maximum(slope[:, None] - slope, 0),
            curvature[:, None] + curvature - 2 * K,
        )
        most = np.minimum(up[:, None], down)
    length = np.minimum(np.abs(slope) / np.maximum(curvature, np.finfo(float).tiny), most.clip(0))
    gains = length * (np.abs(slope) - curvature * length / 2)
    rows = np.unravel_index(gains.argmax(), gains.shape)
    return float(gains.max()), f"row{'s' * instance.intercept} {' and '.join(map(str, rows))}"

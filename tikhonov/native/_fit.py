"""`fit`: choose a route, follow its points until the gap is closed, and say how it ended."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov.model import (
    Instance,
    Loss,
    MulticlassInstance,
    Progress,
    Solution,
    atoms,
    checked,
    silent,
)
from tikhonov.native._dual import Dual
from tikhonov.native._gap import BoundedPoint
from tikhonov.native._machine import OutOfTime, machine_for
from tikhonov.native._routes import points

# Below this, not even the smallest useful working set fits.
LEAST_MEMORY_MB = 1


def fit(
    instance: Instance,
    rtol: float = 1e-9,
    *,
    start: Any = None,
    memory_mb: float = 1000,
    max_seconds: float | None = None,
    progress: Progress = silent,
) -> Solution:
    """Solve an instance to a relative duality gap of `rtol`, without cvxpy.

    Parameters
    ----------
    instance : Instance
    rtol : float
    start : array, optional
        A c to begin from, such as that of a solution at a nearby C.
    memory_mb : float
        For the kernel values that are held at once.
    max_seconds : float, optional
        After this long, the best point so far is returned.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Solution
        Its ``gap`` bounds how far its objective is from the optimum. If that exceeds `rtol`, its
        ``status`` and a RuntimeWarning say why.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> tk.fit(instance).support.tolist()
    [1, 2, 4]
    """
    given = _checked_instance(instance)
    instance, columns = given.without_empty_columns() if given.kernel.is_linear else (given, None)
    dual = Dual.of(instance)
    rtol = checked.positive(rtol, "rtol")
    if checked.positive(memory_mb, "memory_mb") < LEAST_MEMORY_MB:
        raise InputError(f"memory_mb must be at least {LEAST_MEMORY_MB}, not {memory_mb}.")
    seconds = np.inf if max_seconds is None else checked.positive(max_seconds, "max_seconds")
    c = np.zeros(instance.n) if start is None else checked.vector(start, "start", instance.n)

    size = dual.n, instance.X.size * instance.kernel.is_linear
    # Infinite bounds and overflows pass through the arithmetic; the gap is what judges a point.
    with machine_for(size, float(memory_mb), seconds) as machine, np.errstate(all="ignore"):
        candidates = points(instance, dual, machine, dual.feasible(c[dual.rows]), rtol)
        best, out_of_time = _best(candidates, rtol, progress)
        status = _status(best, rtol, seconds if out_of_time else None)
        solution = solution_at(instance, best, status)
    if status != "optimal":
        warnings.warn(f"fit {status}", RuntimeWarning, stacklevel=2)
    if instance is given:
        return solution
    w = np.zeros(given.X.shape[1])  # pages that stay zero take no memory
    w[columns] = solution.w
    return dataclasses.replace(solution, instance=given, w=w)


def quiet_fit(instance: Instance, rtol: float, **options: Any) -> Solution:
    """`fit` without its warning; the solution's status still says if it stopped short."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "fit stopped", RuntimeWarning)
        return fit(instance, rtol, **options)


def prefixed(heading: str, progress: Progress) -> Progress:
    return lambda message: progress(heading + message)


def strict_json(facts: dict[str, Any]) -> dict[str, Any]:
    """None in place of a number that JSON lacks, such as the gap of a fit that had no time."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in facts.items()
    }


def _checked_instance(instance: object) -> Instance:
    if isinstance(instance, MulticlassInstance):
        raise InputError(
            "fit does not solve the multicategory SVM. Use "
            "tikhonov.formulations.multiclass_dual(instance).solve() or "
            "tikhonov.reference(instance).solution; or TikhonovClassifier, which combines "
            "two-class fits."
        )
    if not isinstance(instance, Instance):
        raise InputError(f"fit takes a tikhonov.Instance, not a {type(instance).__name__}.")
    loss = instance.loss
    if loss.quadratic is None:
        is_usable = loss.has_derivatives and type(loss).conjugate is not Loss.conjugate
    else:
        is_usable = loss.quadratic.curvature > 0 or loss.is_piecewise_linear
    if not (is_usable and loss.slopes[0] <= 0 <= loss.slopes[1]):
        raise InputError(
            f"fit cannot take the {instance.loss.name} loss. It needs a finite loss, bounded "
            "below, that defines either `quadratic`, or `conjugate` and `derivatives`. Define "
            "them, or solve one of tikhonov.formulations instead."
        )
    return instance


def _best(
    candidates: Iterator[BoundedPoint], rtol: float, progress: Progress
) -> tuple[BoundedPoint, bool]:
    """The first point within rtol, or else the best; and whether time ran out."""
    best = next(candidates)
    try:
        while best.gap > rtol and (point := next(candidates, None)) is not None:
            if (point.gap, point.objective) < (best.gap, best.objective):
                best = point
                progress(f"duality gap {best.gap:.1e}")
    except OutOfTime:
        return best, True
    return best, False


def _status(point: BoundedPoint, rtol: float, seconds: float | None) -> str:
    if point.gap <= rtol:
        return "optimal"
    if seconds is not None:
        cause = f"its {seconds:g} s ran out. Allow more time, or ask for less"
    elif point.is_at_rounding_floor:
        cause = "rounding hides the rest. Standardize the data, lower C, or ask for less"
    else:
        cause = "it made no more progress. Standardize the data, lower C, or allow more memory"
    return f"stopped at a relative gap of {point.gap:.1e}, short of {rtol:g}: {cause}."


def solution_at(instance: Instance, point: BoundedPoint, status: str) -> Solution:
    c, f = np.zeros(instance.n), np.empty(instance.n)
    c[instance.costs > 0], f[instance.costs > 0] = point.c, point.f
    w, weightless = point.w, np.flatnonzero(instance.costs == 0)
    if len(weightless):
        X = instance.X[weightless]
        f[weightless] = (
            instance.expansion(c, X) if w is None else instance.kernel.sparse_features(X) @ w
        )
    f += point.b
    if w is None and instance.kernel.is_linear:
        w = instance.X.T @ c
    alpha = c if instance.loss.regression else instance.y * c + 0.0
    has_slack = instance.loss.has_slack
    return Solution(
        instance=instance,
        formulation="dual",
        solver="native",
        objective=point.objective,
        status=status,
        gap=point.gap,
        c=c,
        b=point.b,
        decision_values=f,
        support=np.flatnonzero(c),
        alpha=alpha,
        zeta=instance.costs - alpha if has_slack else None,
        xi=instance.loss.value(instance.y * f, atoms) if has_slack else None,
        w=w,
    )

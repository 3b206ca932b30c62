"""Why numbers are not the optimum.

A candidate says that they are the optimum of another problem, or of this one when read in another
way. It is stated only if they then have almost no gap, and lie far nearer to what it predicts than
to the right answer. Where several candidates fit equally well, each is stated.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tikhonov import native
from tikhonov._errors import InputError
from tikhonov.diagnosis._neighbours import (
    SHARE_OF_THE_MISS,
    Neighbour,
    hard_margin,
    neighbours,
    ridge,
)
from tikhonov.model import (
    Array,
    BaseInstance,
    Claim,
    Function,
    Instance,
    best_intercept,
    has_slopes,
    is_hinge,
    minimize_convex,
    optimal_intercepts,
    vary,
)

# Each of some forty neighbours costs a Gram matrix, and for a claim without α, a fit.
NEIGHBOUR_ROWS = 1_000

# Functions agree only to the square root of their gap, so this share is wider than that of gaps.
SHARE_OF_THE_DISTANCE = 1 / 30

# A gap under this goes without saying: it is the default of `check_kkt`.
EXACT = 1e-6

# A constant that is fitted to the numbers could fit fewer different values than this by chance.
LEAST_AGREEING = 4


class Cause(NamedTuple):
    key: str
    text: str
    witnesses: int = 1  # the wrong answers that it must fit, since one could be chance


class Candidate(NamedTuple):
    key: str
    text: str
    claim: Claim  # it predicts that this is optimal
    is_fitted: bool = False  # its constant came from the numbers, so any other cause goes first


@np.errstate(all="ignore")
def diagnose(
    instance: BaseInstance, alpha: Any = None, c: Any = None, w: Any = None, b: Any = None
) -> list[Cause]:
    """The tested causes, if any. `b` is None if it was not given."""
    if not isinstance(instance, Instance):
        return []
    if alpha is not None:
        return _causes(Claim(instance, alpha), b, "α")
    # Where K is singular, a right c need not be α∘y.
    found = [] if c is None else _causes(Claim(instance, instance.coefficients(c)), b, "f")
    return found or _causes(Claim(instance, c=c if w is None else None, w=w), b, "f")


def wrong_intercept(claim: Claim, subject: str, gap: float = 0.0) -> Cause:
    """For a claim whose b alone is wrong."""
    instance, f, given = claim.instance, claim.f.values().middle, float(claim.b)
    ends = (
        optimal_intercepts(instance, f) if has_slopes(instance) else [best_intercept(instance, f)]
    )
    least, most = ends[0], ends[-1]
    miss = max(least - given, given - most)
    # Beside the miss, a narrow interval is a number, and what rounding leaves of 0 is 0.
    shown = [least, most] if most - least > SHARE_OF_THE_MISS * miss else [(least + most) / 2]
    right = " and ".join(f"{0 if abs(b) < EXACT * miss else b:.7g}" for b in shown)
    right = ("between " if len(shown) > 1 else "") + right
    text = f"{subject} is optimal{_to_a_gap(gap)}; b should be {right}, not {given:.7g}."
    if max(least + given, -given - most) <= SHARE_OF_THE_MISS * miss:
        text += " Its sign is wrong: LIBSVM's rho, and the threshold in SMO, are −b."
    return Cause("b", text)


def _causes(claim: Claim, b: Any, subject: str) -> list[Cause]:
    optimum = cache(_optimum)
    miss = _gap(claim, optimum)
    has_b = b is not None and claim.instance.intercept
    if has_b and miss < SHARE_OF_THE_MISS * min(1, _gap(claim, optimum, b)):
        return [wrong_intercept(replace(claim, b=b), subject, miss)]
    # The objective of f alone is flat: a solver that stops early nearly solves for a smaller C.
    fits, most = [], min(SHARE_OF_THE_MISS * min(1, miss), EXACT if claim.alpha is None else 1)
    for one in chain(_readings(claim, subject), _other_problems(claim, subject)):
        with suppress(InputError):  # such as a w, where that problem has no features
            gap = _gap(one.claim, optimum) if _infeasibility(one.claim) < most else math.inf
            if gap < most and _is_nearer(one.claim, claim, optimum):
                fits.append((gap, one))
    best = max(min((gap for gap, _ in fits), default=0), EXACT**2)
    fits = [(gap, one) for gap, one in fits if SHARE_OF_THE_MISS * gap <= best]
    has_named = not all(one.is_fitted for _, one in fits)
    causes: dict[str, Cause] = {}
    for gap, one in fits:
        is_a_bound = one.key in ("C", "weights")  # under a hard margin, any that is large will do
        is_said = (one.is_fitted and has_named) or (is_a_bound and "hard margin" in causes)
        if not is_said:
            closely = f" That holds{_to_a_gap(gap)}." if gap > EXACT else ""
            causes.setdefault(one.key, Cause(one.key, one.text + closely))
    return list(causes.values())


def _gap(claim: Claim, optimum: Any, b: Any = None) -> float:
    """The relative gap, at the best b if none is given; or how infeasible α is, if that is more."""
    instance, terms, alpha = claim.instance, claim.terms, claim.alpha
    if b is None:
        b = best_intercept(instance, claim.f.values().middle) if instance.intercept else 0.0
    t = terms.argument(claim.f.values() + b).middle
    objective = terms.objective(t, claim.f.squared_norm().middle)
    if alpha is None:
        gap = abs(np.divide(objective, optimum(instance).objective) - 1)
    else:
        gap = terms.shares_at(alpha, t).upper.sum() / objective
    return float(np.nan_to_num(np.maximum(gap, _infeasibility(claim)), nan=math.inf))


def _infeasibility(claim: Claim) -> float:
    """Relative to the largest α. It needs no kernel value, so it rules candidates out cheaply."""
    terms, alpha = claim.terms, claim.alpha
    if alpha is None:
        return 0.0
    beyond = np.abs(alpha - terms.scaled_slopes(terms.costs * terms.slopes(alpha))).max()
    imbalance = abs(claim.f.c.sum()) if claim.instance.intercept else 0.0
    return float(max(beyond, imbalance) / (np.abs(alpha).max() or 1.0))


def _is_nearer(other: Claim, given: Claim, optimum: Any) -> bool:
    """A gap alone is not enough: any problem with a smaller C forgives a rough answer more."""

    def distance(claim: Claim) -> float:
        best = optimum(claim.instance)
        f = Function(other.instance, claim.f.c, claim.w)
        same_kernel = claim.instance.kernel == other.instance.kernel
        return float(
            f.distance(Function(other.instance, best.c, best.w if same_kernel else None)).middle
        )

    length = other.f.squared_norm().sqrt().middle or math.inf
    return bool(distance(other) < SHARE_OF_THE_DISTANCE * min(distance(given), length))


def _optimum(instance: Instance) -> Any:
    with warnings.catch_warnings(action="ignore"):  # if it stops short, no candidate fits
        return native.fit(instance, EXACT**2)


def _readings(claim: Claim, subject: str) -> Iterator[Candidate]:
    """The right problem, with the numbers in another convention."""
    instance, alpha = claim.instance, claim.alpha
    if alpha is None:
        negated = {name: -x for name in ("c", "w") if (x := getattr(claim, name)) is not None}
        yield Candidate("sign", "f has the wrong sign: −f is optimal.", replace(claim, **negated))
        return
    name = "α" if subject == "α" else "c"
    signs = {f"{name} has the wrong sign: −{name} is optimal.": -np.ones(instance.n)}
    if not instance.loss.regression:
        mixed = "y∘α, as in scikit-learn's dual_coef_, not α" if name == "α" else "α, not c = y∘α"
        signs[f"These are {mixed}. Times the labels y, they are optimal."] = instance.y
        signs[f"These are the negatives of {mixed}. Times −y, they are optimal."] = -instance.y
    for text, sign in signs.items():
        yield Candidate("sign", text, Claim(instance, sign * alpha))
    is_started = (alpha > SHARE_OF_THE_MISS * instance.costs).any()  # zeros say nothing
    if is_hinge(instance.loss) and name == "α" and is_started:
        text = "These are ζ = C − α, the multipliers of ξ ≥ 0. C less them is optimal."
        yield Candidate("zeta", text, Claim(instance, instance.costs - alpha))
    scales = {
        "is that of the λ-form, scaled by 2λ = 1/(nC)": instance.n * instance.C,
        "is divided by C": instance.C,
        "is divided by n": instance.n,
        "is half the optimum": 2,
        "is twice the optimum": 0.5,
    }
    fitted = "has the wrong scale"
    if _distinct_values(_per_weight(claim)) >= LEAST_AGREEING - 1:
        scales[fitted] = _best_multiple(claim)
    for words, factor in scales.items():
        text = f"{name} {words}: {factor:.6g} times {name} is optimal."
        yield Candidate("scale", text, Claim(instance, factor * alpha), words == fitted)


def _other_problems(claim: Claim, subject: str) -> Iterator[Candidate]:
    instance: Any = claim.instance
    named = [n for n in neighbours(instance) if n.key != "hard margin"]
    if claim.alpha is not None and _distinct_values(_per_weight(claim)) < 2:
        # Every α is on a bound, as it is for any kernel that is small enough.
        named = [near for near in named if near.key not in ("kernel", "ridge", "loss")]
    first, last = _fitted_neighbours(claim)
    for near in [*first, *(named if instance.n <= NEIGHBOUR_ROWS else []), *last]:
        key, text, change, _ = near
        try:
            other = change(instance)
        except InputError:
            continue
        if key == "C" and near not in last and other.C != 1:
            text += f" That is C = {other.C:.6g}."
        if claim.alpha is not None:
            read = Claim(other, other.coefficients(claim.f.c))
        elif claim.w is None or other.kernel == instance.kernel:
            read = replace(claim, instance=other)
        else:
            continue
        yield Candidate(key, f"{subject} is the optimum {text}", read, near in last)


def _fitted_neighbours(claim: Claim) -> tuple[list[Neighbour], list[Neighbour]]:
    """Those whose constant the numbers give away: to try before the named ones, and after."""
    instance, counts = claim.instance, claim.instance.weights > 0
    if not instance.loss.is_piecewise_linear:
        return [], []
    if claim.alpha is None:  # under a hard margin, Σ αᵢ = ‖f‖²
        largest = claim.f.squared_norm().middle / instance.weights[counts].min()
    else:
        steepest = max(abs(float(slope)) for slope in instance.loss.slopes)
        sizes = _per_weight(claim) / steepest
        largest = sizes.max()
    first, last = [], []
    if is_hinge(instance.loss) and largest > instance.C:
        near = hard_margin(2 * largest)
        first = [near._replace(text=f"{near.text} Any C above {largest:.3g} gives the same.")]
    if claim.alpha is None or _distinct_values(sizes) < LEAST_AGREEING - 1:
        return first, []
    if _is_a_bound(sizes):
        last = [Neighbour("C", f"for C = {largest:.6g}.", lambda i: i.with_C(largest))]
    sides = [sizes[instance.y == side] for side in (-1, 1) if not instance.loss.regression]
    if any(map(_is_a_bound, sides)):
        below, above = map(np.max, sides)
        weights = instance.weights * np.where(instance.y > 0, above, below) / instance.C
        text = f"with α bounded by {above:.6g} in the positive class and {below:.6g} in the other."
        last.append(Neighbour("C", text, partial(vary, weights=weights)))
    # Off the bounds, a ridge ρ makes yᵢ − f(xᵢ) = ρ cᵢ + b.
    free = (sizes > EXACT**0.5 * largest) & (sizes < (1 - EXACT**0.5) * instance.C)
    if _distinct_values(sizes[free]) >= LEAST_AGREEING and instance.n <= NEIGHBOUR_ROWS:
        c, t = claim.f.c, instance.y - claim.f.values().middle
        t = t - getattr(instance.loss, "epsilon", 0.0) * np.sign(c)
        columns = np.column_stack([c, np.full(instance.n, float(instance.intercept))])
        if np.isfinite(t).all() and (size := np.linalg.lstsq(columns[free], t[free])[0][0]) > 0:
            last.append(ridge(size))
    return first, last


def _best_multiple(claim: Claim) -> float:
    """If a multiple of α is optimal, it is the feasible one with the greatest D."""
    terms, alpha, norm = claim.terms, claim.alpha, claim.f.squared_norm()
    at_zero = terms.objective(terms.argument(0 * alpha), 0.0)  # ½‖f*‖² is at most this
    far = np.sqrt(2 * at_zero / norm.middle) * alpha
    held = terms.scaled_slopes(terms.costs * terms.slopes(far))
    most = np.min((held / alpha)[np.abs(alpha) > EXACT * np.abs(alpha).max()])
    return float(minimize_convex(lambda s: -terms.dual(s * alpha, norm * s**2).middle, 0.0, most))


def _is_a_bound(sizes: Array) -> bool:
    """Only a bound holds two of them equal. One alone could have been capped in any way."""
    return bool((sizes > (1 - EXACT**0.5) * sizes.max()).sum() > 1)


def _per_weight(claim: Claim) -> Array:
    weights = claim.instance.weights
    return np.asarray(np.abs(claim.alpha) / np.where(weights, weights, np.inf))


def _distinct_values(values: Array) -> int:
    """How many clearly different sizes there are, zero aside."""
    sizes = np.round(np.abs(values) / (np.abs(values).max(initial=0) or 1), 3)
    return len(np.unique(sizes[sizes > 0]))


def _to_a_gap(gap: float) -> str:
    return f" to a relative gap of {gap:.1g}" if gap > EXACT else ""

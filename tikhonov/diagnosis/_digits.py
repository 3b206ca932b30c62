"""Does an optimum round to these numbers?

Each number stands for an interval. f* is unique, and the optimal α, c and b each form a convex set
of their own, so each is asked in turn whether it has a point in its intervals.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from tikhonov.model import (
    Array,
    BaseInstance,
    Enclosure,
    MulticlassInstance,
    Terms,
    dense,
    has_slopes,
    optimal_intercepts,
    pivoted_cholesky,
    product,
    slopes_at,
)

# Binary64 carries no more than this through a printed decimal.
MOST_DIGITS = 15

# What rounding the data can do to the optimum, as a share of its largest entry. Rows this near
# the margin are on it, and features this nearly dependent are dependent.
NOISE = 2.0**-44

SIGNIFICANT, DECIMALS = "significant digits", "decimal places"
SYMBOLS = {"alpha": "α", "zeta": "ζ", "xi": "ξ"}


def digits_shown(numbers: dict[str, Any]) -> dict[str, int]:
    """The fewest significant digits, and decimal places, that write every one of the numbers."""
    values = np.unique(np.abs(np.concatenate([np.ravel(x) for x in numbers.values()])))
    written = [np.format_float_scientific(x, 14, trim="-").split("e") for x in values[values > 0]]
    lengths = [(len(m.replace(".", "").rstrip("0")), int(exponent)) for m, exponent in written]
    return {
        SIGNIFICANT: max((length for length, _ in lengths), default=0),
        DECIMALS: max((length - 1 - exponent for length, exponent in lengths), default=0),
    }


class DigitMiss(NamedTuple):
    """How far numbers are from the nearest optimum, in units of their last digit."""

    symbol: str
    residual: Enclosure  # rounding explains up to a half
    where: str  # the worst of them, in a sentence


def digit_misses(
    numbers: dict[str, Any], digits: int, reference: Any
) -> dict[str, list[DigitMiss]]:
    """By how the digits are counted: as decimals only if the numbers look so."""
    shown = digits_shown(numbers)
    kinds = [kind for kind in shown if shown[kind] <= digits] or [SIGNIFICANT]
    return {kind: list(_misses(numbers, digits, kind, reference)) for kind in kinds}


def _misses(numbers: dict[str, Any], digits: int, kind: str, reference: Any) -> Iterator[DigitMiss]:
    best, instance = reference.solution, reference.instance
    terms, is_joint = Terms.of(instance), isinstance(instance, MulticlassInstance)
    boxes = {name: _interval(np.asarray(x), digits, kind) for name, x in numbers.items()}
    # A gap fixes the solution only to its square root.
    doubt = 10 ** (-reference.digits / 2)
    values = best.decision_values
    size = np.abs(values).max() + np.abs(best.b).max() + np.abs(terms.offset).max()

    def miss(name: str, nearest: Any, scale: float, sure: bool = True) -> DigitMiss:
        given, box = np.asarray(numbers[name]), boxes[name]
        apart = np.abs(nearest - given)
        unit = (
            2 * np.where(nearest < given, given - box.lower, box.upper - given) + 2 * NOISE * scale
        )
        unit = np.maximum(unit, np.finfo(float).tiny)
        residual = Enclosure((apart - doubt * scale) * sure / unit, apart / unit)
        if doubt**2 > 10.0**-digits:
            residual = residual.widened(doubt * scale / unit)
        i = np.unravel_index(np.argmax(apart / unit), apart.shape)
        right = f"the nearest optimum has {np.asarray(nearest)[i]:.{digits + 3}g}"
        detail = f"{f'In row {i[0]}, it' if i else 'It'} is {given[i]:.15g}, and {right}."
        return DigitMiss(SYMBOLS.get(name, name), residual, detail)

    if "alpha" in boxes or "zeta" in boxes:
        box = boxes["alpha"]
        if "zeta" in boxes:
            other = terms.costs - boxes["zeta"]
            box = Enclosure(np.maximum(box.lower, other.lower), np.minimum(box.upper, other.upper))
        alpha, scale = best.alpha, np.abs(best.alpha).max()
        if (
            has_slopes(instance)
            and instance.loss.quadratic
            and not instance.loss.quadratic.curvature
        ):
            t = terms.argument(values)
            ends = [
                terms.scaled_slopes(terms.costs * slopes_at(instance.loss, t + side * NOISE * size))
                for side in (-1, 1)
            ]
            allowed = Enclosure(np.minimum(*ends), np.maximum(*ends))
            alpha = _nearest(instance, alpha, box.widened(NOISE * scale), allowed, True)
        yield miss("alpha", alpha, scale, has_slopes(instance))
        if "zeta" in boxes:
            yield miss("zeta", terms.costs - alpha, terms.costs.max())
    if "c" in boxes:
        scale, anywhere = np.abs(best.c).max(), Enclosure.around(0 * best.c, np.inf)
        yield miss(
            "c",
            _nearest(instance, best.c, boxes["c"].widened(NOISE * scale), anywhere, False),
            scale,
        )
    if "w" in boxes:
        Phi = instance.explicit_features(needed=True)
        w = product(Phi.T, best.c) if best.w is None else best.w
        yield miss("w", w, (np.abs(w) if best.w is not None else abs(Phi.T) @ np.abs(best.c)).max())
    b, least, most = best.b, best.b, best.b
    is_known = not instance.intercept or (has_slopes(instance) and not is_joint)
    if instance.intercept and is_known:
        least, most = optimal_intercepts(instance, values - best.b)
        b = np.clip(numbers.get("b", b), min(least, b), max(most, b))
    if "b" in boxes:
        yield miss("b", b, size, is_known)
    if "xi" in boxes:
        xi = terms.losses(Enclosure.of(terms.argument(values - best.b + b))).middle
        yield miss("xi", xi, size, is_known and bool(np.all(most - least <= NOISE * size)))


def _interval(x: Array, digits: int, kind: str) -> Enclosure:
    """The numbers that round to x."""
    if kind == DECIMALS:
        return Enclosure.around(x, 10.0**-digits / 2)
    size = np.abs(x)
    with np.errstate(divide="ignore"):  # below a power of ten, the digits are a place further down
        inward, outward = (
            10 ** (np.floor(np.log10(size * (1 + side * NOISE))) + 1 - digits) / 2
            for side in (-1, 1)
        )
    return Enclosure(x - np.where(x > 0, inward, outward), x + np.where(x > 0, outward, inward))


def _nearest(
    instance: BaseInstance, x: Array, box: Enclosure, allowed: Enclosure, is_alpha: bool
) -> Array:
    """Of the points in `allowed` that give the same f as x, the least far out of the box."""
    if box.holds(x):
        return x
    free = np.flatnonzero((allowed.upper > allowed.lower).ravel())
    rows, columns = np.divmod(free, x.size // instance.n)
    if not len(free):
        return x
    if (Phi := instance.explicit_features()) is None:
        Phi = pivoted_cholesky(instance.gram(rows, rows)).Phi
    else:
        Phi = dense(Phi[rows])
    Phi = Phi[:, Phi.any(axis=0)]
    constant = np.full(len(rows), float(instance.intercept and is_alpha))
    Phi = np.column_stack([Phi / np.abs(Phi).max(axis=0, initial=0), constant])
    # How a unit of each free entry moves f, and Σ cᵢ.
    if x.ndim == 2:
        moves = (np.eye(x.shape[1]) - is_alpha / x.shape[1])[columns]
    else:
        moves = (
            instance.coefficients(np.ones(instance.n))[rows, None]
            if is_alpha
            else np.ones((len(rows), 1))
        )
    U, sizes, _ = np.linalg.svd(
        (Phi[:, :, None] * moves[:, None]).reshape(len(rows), -1), full_matrices=False
    )
    fixed = U[:, sizes > NOISE * sizes.max()]
    if fixed.shape[1] == len(free):
        return x
    # min s  subject to  |u − middle| ≤ s, where x + radius∘u is allowed and has the same f.
    start, radius = (
        x.ravel()[free],
        np.maximum(box.radius.ravel()[free], NOISE * (np.abs(x).max() or 1)),
    )
    middle, low, high = (
        (each.ravel()[free] - start) / radius for each in (box.middle, allowed.lower, allowed.upper)
    )
    equations = np.linalg.qr(fixed * radius[:, None])[0].T
    eye, ones = sparse.eye_array(len(free)), np.ones((len(free), 1))
    found = optimize.linprog(
        np.append(0 * start, 1),
        sparse.block_array([[eye, -ones], [-eye, -ones]]),
        np.append(middle, -middle),
        np.column_stack([equations, np.zeros(len(equations))]),
        np.zeros(len(equations)),
        np.column_stack([np.append(np.minimum(low, 0), 0), np.append(np.maximum(high, 0), np.inf)]),
    )
    nearest = x.copy()
    nearest.flat[free] = start + radius * found.x[:-1] if found.success else np.nan
    return nearest

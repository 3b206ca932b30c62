"""By how much each row misses, beside both yardsticks."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from tikhonov.convex._atoms import kind
from tikhonov.convex._cones import outside
from tikhonov.convex._names import sketch
from tikhonov.convex._optimality._affine_form import Evaluation
from tikhonov.convex._optimality._remainders import remainders
from tikhonov.convex._optimality._requirements import Requirement, Stack
from tikhonov.convex._sparse import largest_by_row
from tikhonov.convex._values import Values
from tikhonov.model import RESIDUE, Array, Enclosure

TINY = float(np.finfo(float).tiny) ** 0.5

# Missed rows are taken to buy this many times what their multipliers and their sizes say. Where a
# constraint is tangent to the feasible set, a multiplier understates it.
SENSITIVITY = 4.0


class Residual(NamedTuple):
    """It holds if it is within both tolerances, and is a witness if it is beyond both."""

    name: str
    formula: str
    value: Enclosure  # at most zero where the condition holds; a row of it is a row of the user's
    plain: Any  # atol + rtol × its size
    scale_free: Any  # rtol × the terms that make it
    shares: Any = None  # of a single number, by row
    possible: Any = 0.0  # the scale-free tolerance, were the sizes that are only assumed larger


def feasibility(
    stack: Stack, at: Evaluation, sizes: Array, widest: Array, rtol: float, atol: float | None
) -> Iterator[Residual]:
    """`sizes` are those of the terms in each row of the stack, and they may be `widest`."""
    gross = rtol**0.5 * remainders(stack, at, rtol**0.5)
    g, constants = at.of(stack.rows), np.nan_to_num(np.abs(stack.rows.b), posinf=0)
    terms = sizes + constants
    terms[np.diff(stack.rows.M.indptr) == 0] += RESIDUE / rtol  # as in 0 = 1e-17
    radii = np.nan_to_num((g.upper - g.lower) / 2, posinf=0)
    absolute = rtol * np.maximum(1, _least_coefficients(stack))
    absolute = absolute if atol is None else np.full_like(absolute, atol)
    for each in stack.requirements:
        miss = _miss(each, g, radii)
        if each.kind == "cone":
            # No binary64 answer can do better than its own rounding.
            plain = _allowed(each, g, miss, absolute + rtol * np.abs(g.middle) + 2 * radii)
            if kind(each.constraint) == "psd":
                terms[each.rows] = _by_diagonal(each.parts(terms)[0]).ravel()
            scale_free = _allowed(each, g, miss, rtol * terms, alike=kind(each.constraint) == "soc")
        else:
            side = np.abs(at.of(stack.form.affine(each.constraint.args[-1])).middle)
            side = np.nan_to_num(side, posinf=0).reshape(each.constraint.args[-1].shape)
            size = np.maximum(each.by_cone(constants), side)
            relative = np.minimum(rtol * size, each.by_cone(gross))
            plain = each.by_cone(absolute + 2 * radii) + relative
            scale_free = rtol * each.by_cone(terms)
        scale_free, possible = np.maximum(scale_free, atol or 0), rtol * each.by_cone(widest)
        yield Residual(each.name, sketch(each.constraint), miss, plain, scale_free, None, possible)


def structure(
    stack: Stack, at: Evaluation, given: Values, sizes: Array, rtol: float
) -> Iterator[Residual]:
    """A variable that is declared symmetric, diagonal or sparse may hold a value that is not."""
    read, natural = stack.form.by_variable(at.x), stack.form.by_variable(sizes)
    for variable in stack.problem.variables():
        value = given.variables[variable.id].reshape(variable.shape)
        if (miss := np.abs(value - read[variable.id])).any():
            name, largest = f"structure of {stack.names[variable]}", np.abs(value).max()
            allowed = rtol * (1 + largest), rtol * max(largest, natural[variable.id].max())
            yield Residual(name, "it is as declared", Enclosure.of(miss), *allowed)


def infeasibility(
    stack: Stack,
    at: Evaluation,
    reach: Array,
    multipliers: dict[int, list[Array]],
    skipping: Collection[Requirement] = (),
) -> tuple[float, float]:
    """The largest miss as a share of its row's reach; and what all are worth at these prices."""
    g, largest, worth = at.of(stack.rows), 0.0, 0.0
    radii, prices = np.nan_to_num((g.upper - g.lower) / 2, posinf=0), np.zeros(len(reach))
    for each in (each for each in stack.requirements if each not in skipping):
        miss = np.nan_to_num(_miss(each, g, radii).upper, nan=np.inf).clip(0)
        terms = each.by_cone(reach, np.maximum)
        largest = max(largest, float((miss / np.where(terms > 0, terms, 1)).max()))
        if (own := multipliers.get(each.constraint.id)) is not None:
            prices[each.rows] = np.concatenate([np.abs(part).ravel() for part in own])
            worth += float((miss * each.by_cone(prices)).sum())
    return largest, worth


def _least_coefficients(stack: Stack) -> Array:
    """A linear row whose coefficients are all large is divided by the least, as by hand."""
    M = stack.rows.magnitudes
    inverses = np.where(M.indices < stack.form.unknowns, 1 / M.data, np.inf)
    return np.asarray(np.nan_to_num(1 / largest_by_row(M, inverses), posinf=0))


def _by_diagonal(terms: Array) -> Array:
    """The terms of a symmetric matrix, raised alike until the diagonal's cover the others."""
    diagonal = np.diagonal(terms, axis1=-2, axis2=-1)
    roots = np.sqrt(np.where(diagonal > RESIDUE * terms.max(), diagonal, terms.max() + TINY))
    even = roots[..., None] * roots[..., None, :]
    return np.asarray(np.minimum(even * max(1, (terms / even).max()), terms.max()))


def _miss(each: Requirement, g: Enclosure, radii: Array) -> Enclosure:
    if each.kind == "cone":
        return Enclosure.around(outside(each.constraint, each.parts(g.middle)), each.by_cone(radii))
    own = Enclosure(each.by_cone(g.lower), each.by_cone(g.upper))
    return abs(own) if each.kind == "equation" else -own


def _allowed(
    each: Requirement, g: Enclosure, miss: Enclosure, steps: Array, *, alike: bool = False
) -> Array:
    """The tolerance that a cone's miss meets just when each entry need move only by its step."""
    largest = each.by_cone(steps, np.maximum)
    if alike:
        return largest
    count = outside(each.constraint, each.parts(g.middle), each.parts(steps + TINY))
    is_outside = (count > 0) & (miss.lower > 0)
    return np.asarray(np.where(is_outside, miss.middle / count, np.maximum(largest, miss.upper)))

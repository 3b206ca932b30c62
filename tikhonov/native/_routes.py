"""Which method suits which instance, and which to try if that one stalls."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tikhonov.model import Array, Features, Instance
from tikhonov.native._dense._interior_point import Iterate, interior_points, vertex
from tikhonov.native._dense._newton import Smoothing, newton_steps
from tikhonov.native._dense._spaces import FeatureSpace
from tikhonov.native._dual import BoxQP, Dual
from tikhonov.native._gap import BoundedPoint, feature_point, kernel_point
from tikhonov.native._kernel._conjugate_gradients import newton_cg
from tikhonov.native._kernel._gram import GramOperator, gram_of
from tikhonov.native._kernel._working_set import working_sets
from tikhonov.native._linear._route import linear_points
from tikhonov.native._machine import MAX_UNCOMPILED_ROWS, Machine

# Steps of rows × features² are the fastest way up to the first number of features. Up to the
# second they are taken where working sets would creep: see the next two.
FEW_FEATURES, SOME_FEATURES = 100, 1_000
# A typical C Kᵢᵢ above this makes a problem stiff.
STIFF = 1e4
# The interior-point method on more coordinates than this takes minutes.
MAX_COORDINATES = 3_000
# Up to this many rows, all of them may as well be free in one working set.
FEW_ROWS = 2_000
# Copies of the features or of K that the explicit routes hold at once.
COPIES = 4
# Below this estimated gap, the interior points show well enough which bounds bind.
VERTEX_GAP = 1e-5
# Far from the optimum, the gap is measured once in so many steps, as it costs most of one.
STEPS_PER_MEASUREMENT = 4
# Steps spent looking for a vertex after an interior point is good enough.
VERTEX_TRIES = 3
# An interior point is preferred to a vertex that is short of rtol if it is this much better.
INTERIOR_ADVANTAGE = 10


def points(
    instance: Instance, dual: Dual, machine: Machine, start: Array, rtol: float
) -> Iterator[BoundedPoint]:
    """Candidates for the answer. There is at least one, even with no time."""
    count, is_linear = _workable_features(instance, dual, machine), instance.kernel.is_linear
    is_stiff = not is_linear and np.median(dual.terms.costs * instance.diagonal[dual.rows]) > STIFF
    are_few = count is not None and count <= (SOME_FEATURES if is_stiff else FEW_FEATURES)
    if are_few and dual.n <= MAX_UNCOMPILED_ROWS:
        yield _constant(dual)
        yield from _on_coordinates(instance, dual, machine, rtol)
        return

    at_floor, gram = False, None
    if is_linear or are_few:
        X = instance.X if dual.n == instance.n else instance.X[dual.rows]
        Phi, diagonal = instance.kernel.sparse_features(X), instance.diagonal[dual.rows]
        first = linear_points(dual, Phi, diagonal, machine, start, rtol)
    else:
        yield _constant(dual)
        first = _on_the_gram_matrix(
            dual, gram := gram_of(instance, dual.rows, machine), start, rtol
        )
    for point in first:
        at_floor = point.is_at_rounding_floor
        yield point

    # Kc cancels on unscaled data or at a large C, where ⟨w, Φ(x)⟩ does not.
    if count is not None and (gram or not at_floor or dual.n <= FEW_ROWS):
        yield from _on_coordinates(instance, dual, machine, rtol)
    elif (
        gram
        and not at_floor
        and instance.n <= min(MAX_COORDINATES, (machine.entries / COPIES) ** 0.5)
    ):
        yield from _on_coordinates(instance, dual, machine, rtol, gram)


def _on_coordinates(
    instance: Instance, dual: Dual, machine: Machine, rtol: float, gram: GramOperator | None = None
) -> Iterator[BoundedPoint]:
    """With K = RRᵀ, from the explicit features or, given `gram`, from a factor of K."""
    if gram:
        R = instance.features.span.R[dual.rows]
    else:
        Phi = instance.kernel.features(
            instance.X if dual.n == instance.n else instance.X[dual.rows]
        )
        R, _, V = Features(Phi).span if Phi.shape[1] > dual.n else (Phi, None, None)
    space = FeatureSpace.of(R, np.ones((dual.n, int(dual.intercept))))

    def point(x: Array, c: Array) -> BoundedPoint:
        z, beta = space.function(x)
        c, b = dual.feasible(c), float(beta.sum())
        if gram:
            return kernel_point(dual, c, b, *gram.times(c))
        return feature_point(dual, Phi, c, b, z if V is None else V @ z)

    def vertices(qp: BoxQP, iterate: Iterate) -> Iterator[BoundedPoint]:
        """The vertex that the iterate approaches; then the same, aimed past rounding's miss."""
        yield (corner := point(*vertex(qp, space, iterate)))
        missed = np.abs(qp.p - corner.f - corner.b)[qp.is_free(corner.c)].max(initial=0)
        overshoot = dual.overshoot(3 * missed + rtol / 8)
        if overshoot.any() and missed < VERTEX_GAP:
            yield point(*vertex(qp._replace(p=qp.p + overshoot), space, iterate))

    least, good = np.inf, []
    if dual.loss.quadratic is None:
        for step in newton_steps(
            Smoothing(dual.loss).response(dual.terms), space, np.zeros(space.unknowns)
        ):
            machine.watch_the_clock()
            yield (inside := point(step.x, step.c))
            if inside.is_at_rounding_floor and least <= inside.gap < np.inf:
                break
            least = inside.gap
        return
    # A vertex has exact zeros, and so a support. An interior point will do if none is found.
    for count, iterate in enumerate(interior_points(dual.qp, space, machine.watch_the_clock)):
        is_near = iterate.error <= max(VERTEX_GAP, rtol)
        if not is_near and count % STEPS_PER_MEASUREMENT:
            continue
        for corner in vertices(dual.qp, iterate) if is_near else ():
            least = min(least, corner.gap)
            yield corner
        inside = point(iterate.x, iterate.c)
        if inside.gap <= rtol:
            good.append(inside)
        elif inside.gap <= least / INTERIOR_ADVANTAGE:
            yield inside
        if len(good) > VERTEX_TRIES:
            break
    yield from sorted(good, key=lambda inside: inside.gap)


def _on_the_gram_matrix(
    dual: Dual, gram: GramOperator, c: Array, rtol: float
) -> Iterator[BoundedPoint]:
    if dual.loss.quadratic is None or (dual.n > FEW_ROWS and dual.qp.d.any()):
        yield from newton_cg(dual, gram, c)
    elif (crowded := (yield from working_sets(dual, gram, c, rtol))) is not None:
        yield from newton_cg(dual, gram, crowded)


def _constant(dual: Dual) -> BoundedPoint:
    """c = 0, which is the answer when a constant has no loss."""
    zero = np.zeros(dual.n)
    b = 0.0 if dual.loss.quadratic is None else dual.qp.best_intercept(zero, dual.qp.p)
    return kernel_point(dual, zero, b, zero, zero)


def _workable_features(instance: Instance, dual: Dual, machine: Machine) -> int | None:
    """The number of explicit features, if there are such and they fit."""
    count = instance.kernel.feature_count(instance.X.shape[1])
    if count is None or min(count, dual.n) > MAX_COORDINATES:
        return None
    is_the_data = instance.kernel.is_linear and not sparse.issparse(instance.X)
    held = count * (min(count, dual.n) if is_the_data else dual.n)
    return count if COPIES * held <= machine.entries else None

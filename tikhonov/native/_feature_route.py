"""The route through explicit coordinates: the kernel's features, or a factor of K."""

from collections.abc import Callable, Iterator

import numpy as np

from tikhonov.model import Instance
from tikhonov.model._features import Features, features
from tikhonov.model._types import Array
from tikhonov.native._dual import Dual
from tikhonov.native._gap import Point, feature_point, kernel_point
from tikhonov.native._gram import Gram
from tikhonov.native._interior_point import interior_points
from tikhonov.native._newton import newton_points
from tikhonov.native._normal_equations import Design

# Below this estimated gap, the interior points show well enough which bounds bind.
VERTEX_GAP = 1e-5
# Steps spent looking for a vertex after an interior point is good enough.
VERTEX_TRIES = 3

Measure = Callable[[Array, float, Array], Point]  # of c, b and the coordinates of f


def on_features(instance: Instance, dual: Dual, rtol: float) -> Iterator[Point]:
    X = instance.X if dual.n == instance.n else instance.X[dual.rows]
    Phi = instance.kernel.features(X)
    R, _, V = Features(Phi, explicit=True).span if Phi.shape[1] > dual.n else (Phi, None, None)

    def measure(c: Array, b: float, z: Array) -> Point:
        return feature_point(dual, Phi, c, b, z if V is None else V @ z)

    yield from _points(dual, R, measure, rtol)


def on_a_factor(instance: Instance, dual: Dual, gram: Gram, rtol: float) -> Iterator[Point]:
    def measure(c: Array, b: float, z: Array) -> Point:
        return kernel_point(dual, c, b, *gram.times(c))

    yield from _points(dual, features(instance).span.R[dual.rows], measure, rtol)


def _points(dual: Dual, R: Array, measure: Measure, rtol: float) -> Iterator[Point]:
    design = Design(R, dual.intercept)

    def point(x: Array, c: Array) -> Point:
        z, b = design.function(x)
        return measure(dual.feasible(c), b, z)

    if dual.loss.quadratic is None:
        yield from (point(x, c) for x, c in newton_points(dual, design))
        return
    # A vertex has exact zeros, and so a support. An interior point will do if none is found.
    good: list[Point] = []
    for iterate in interior_points(dual.qp, design.A, design.E):
        if iterate.error <= max(VERTEX_GAP, rtol):
            yield point(*iterate.vertex())
        inside = point(iterate.x, iterate.c)
        if inside.gap > rtol:
            yield inside
        else:
            good.append(inside)
        if len(good) > VERTEX_TRIES:
            break
    yield from sorted(good, key=lambda inside: inside.gap)

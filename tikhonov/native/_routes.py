"""Which method suits which instance, and which to try if that one stalls."""

from collections.abc import Iterator

from tikhonov.model import Instance
from tikhonov.model._types import Array
from tikhonov.native._dual import Dual
from tikhonov.native._feature_route import on_a_factor, on_features
from tikhonov.native._gap import Point
from tikhonov.native._gram import gram_of
from tikhonov.native._machine import Machine
from tikhonov.native._working_set import working_sets


def points(
    instance: Instance, dual: Dual, machine: Machine, c: Array, rtol: float
) -> Iterator[Point]:
    count = instance.kernel.feature_count(instance.X.shape[1])
    if count is not None and count <= 500:
        yield from on_features(instance, dual, rtol)
        return
    gram = gram_of(instance, dual.rows, machine)
    if dual.loss.quadratic is not None:
        yield from working_sets(dual, gram, c, rtol)
    if count is not None and count * dual.n < machine.entries // 4:
        yield from on_features(instance, dual, rtol)
    elif instance.n <= 3000:
        yield from on_a_factor(instance, dual, gram, rtol)

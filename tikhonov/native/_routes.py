"""Which method suits which instance, and which to try if that one stalls."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tikhonov.model import Instance, Linear
from tikhonov.model._types import Array
from tikhonov.native._conjugate_gradients import newton_cg
from tikhonov.native._dual import Dual
from tikhonov.native._feature_route import on_a_factor, on_features
from tikhonov.native._gap import Point, kernel_point
from tikhonov.native._gram import gram_of
from tikhonov.native._machine import Machine
from tikhonov.native._working_set import working_sets

# Up to this many features, steps of rows × features² are the fastest way.
FEW_FEATURES = 300
# The linear kernel takes that way for longer, since it keeps the cost linear in the rows.
FEW_COLUMNS = 1_000
# The interior-point method on more coordinates than this takes minutes.
MAX_COORDINATES = 3_000
# Up to this many rows, all of them may as well be free in one working set.
FEW_ROWS = 2_000
# Copies of the features or of K that the explicit routes hold at once.
COPIES = 4


def points(
    instance: Instance, dual: Dual, machine: Machine, start: Array, rtol: float
) -> Iterator[Point]:
    """Candidates for the answer, the first of which costs nothing."""
    yield _constant(dual)
    is_linear = isinstance(instance.kernel, Linear)
    count = _workable_features(instance, dual, machine)
    if count is not None and count <= (FEW_COLUMNS if is_linear else FEW_FEATURES):
        yield from on_features(instance, dual, machine, rtol)
        return

    gram = gram_of(instance, dual.rows, machine)
    if dual.loss.quadratic is None or (dual.n > FEW_ROWS and (is_linear or dual.qp.d.any())):
        yield from newton_cg(dual, gram, start)
    elif (crowded := (yield from working_sets(dual, gram, start, rtol))) is not None:
        yield from newton_cg(dual, gram, crowded)

    # Kc cancels on unscaled data or at a large C. Explicit coordinates do not.
    if count is not None:
        yield from on_features(instance, dual, machine, rtol)
    elif instance.n <= MAX_COORDINATES and COPIES * instance.n**2 <= machine.entries:
        yield from on_a_factor(instance, dual, gram, rtol)


def _constant(dual: Dual) -> Point:
    """c = 0, which is the answer when a constant has no loss."""
    zero = np.zeros(dual.n)
    b = 0.0 if dual.loss.quadratic is None else dual.qp.best_intercept(zero, dual.qp.p)
    return kernel_point(dual, zero, b, zero, zero)


def _workable_features(instance: Instance, dual: Dual, machine: Machine) -> int | None:
    """The number of explicit features, if there are such and they fit."""
    count = instance.kernel.feature_count(instance.X.shape[1])
    if count is None or min(count, dual.n) > MAX_COORDINATES:
        return None
    is_the_data = isinstance(instance.kernel, Linear) and not sparse.issparse(instance.X)
    held = count * (min(count, dual.n) if is_the_data else dual.n)
    return count if COPIES * held <= machine.entries else None

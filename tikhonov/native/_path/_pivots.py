"""The vertices of the path, from C = 0 upwards (Hastie, Rosset, Tibshirani and Zhu 2004).

The margin's kernel matrix need not be invertible, and several things may happen at one C:

- The free rows stay independent by themselves. At a row that depends on them, f is a fixed
  combination of their targets, so it does not move with C and the row never becomes free.
- Events that tie are taken one at a time, least index first, and never back to a state already
  tried, so they cannot cycle.
- A row that nearly depends on them throws c far out of its box when it is freed. Then c goes
  only as far as the first bound, as in an active-set method, and the two rows have swapped.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tikhonov.model import Array, Progress
from tikhonov.native._dual import BoxQP
from tikhonov.native._path._basis import FREE, LOWER, UPPER, Basis, Piece, States

# Events this close in C, relatively, are one breakpoint that rounding has split.
TIE = 1e-11

# c is out of its box, beyond rounding and ties, if by this share of the largest |c|.
OUTSIDE = 1e-9

# Rounding decides when a value of f meets its target if f moves less than this share of the
# targets' range. Such a row is freed once it is past its target by that much.
LEAST_MOVE = 1e-12

# Real paths take a few pivots a variable, but contrived ones take exponentially many.
MAX_PIVOTS_PER_VARIABLE = 50


class Vertex(NamedTuple):
    """The optimum at a breakpoint. At C = ∞, c and z are the slopes of the last piece."""

    C: float
    c: Array
    z: Array


class Pivot(NamedTuple):
    C: float
    variable: int
    state: int


def vertices(basis: Basis, progress: Progress) -> Iterator[tuple[Vertex, ...]]:
    """C = 0, each breakpoint, then C = ∞ unless rounding or the pivot limit ended the path.

    A breakpoint lies on two pieces, and comes with each way to compute it, the likeliest first.
    """
    dual = basis.dual
    end = Vertex(0.0, np.zeros_like(dual.p), np.zeros(basis.R.shape[1]))
    yield (end,)
    before = None
    for piece, pivot in _steps(basis):
        if pivot.C == end.C:
            progress(f"path: settling ties at C = {end.C:.3g}")
            continue
        # Where c is proportional to C on both sides, only b has turned, within its interval.
        if before is not None and (before.c[:, 0].any() or piece.c[:, 0].any()):
            start = _point(dual, piece, end.C)
            # The piece with fewer free rows is better conditioned, and has the turning row's c on
            # its bound. Only the other has its f on its target, and a miss there costs C.
            fewer, more = (start, end) if piece.free < before.free else (end, start)
            yield fewer, fewer._replace(z=more.z)
        end, before = _point(dual, piece, pivot.C), piece
    if before is not None:
        yield (end,)


def _point(dual: BoxQP, piece: Piece, C: float) -> Vertex:
    # A slope within its noise is zero, and far along a piece that matters.
    moves = (np.abs(piece.f[:, 1]) > piece.f_noise).any()
    if math.isinf(C):
        return Vertex(C, np.clip(piece.c[:, 1], dual.lower, dual.upper), piece.z[:, 1] * moves)
    c = np.clip(piece.c @ [1, C], C * dual.lower, C * dual.upper)
    return Vertex(C, c, piece.z @ [1, C * moves])


def _steps(basis: Basis) -> Iterator[tuple[Piece, Pivot]]:
    """Each piece with the pivot that ends it. A whole path's last piece ends at C = ∞."""
    dual, piece = basis.dual, basis.piece()
    C, s = 0.0, _scaled(piece, 0.0)
    seen: set[int] = set()  # the states tried at this C
    for _ in range(MAX_PIVOTS_PER_VARIABLE * (len(s) + 1)):
        seen.add(hash(basis.state.tobytes()))
        pivot, s = _blocked_move(dual, piece, C, s) or _next_event(basis, piece, C, seen)
        yield piece, pivot
        if math.isinf(pivot.C):
            return
        if pivot.C > C:
            C, seen = pivot.C, set()
        try:
            basis.move(pivot.variable, pivot.state)
            piece = basis.piece()
        except np.linalg.LinAlgError:
            return
        s = np.clip(s, dual.lower, dual.upper)


def _scaled(piece: Piece, C: float) -> Array:
    """s = c/C, whose box does not move. The path starts from c = 0, so at C = 0 it is the slope."""
    return piece.c @ [1 / C, 1] if C else piece.c[:, 1]


def _blocked_move(dual: BoxQP, piece: Piece, C: float, s: Array) -> tuple[Pivot, Array] | None:
    """The first bound on the way from s to the piece's own s at C, if that is out of the box."""
    target, soon = _scaled(piece, C), _scaled(piece, C * (1 + TIE))
    margin = OUTSIDE * np.abs(s).max()
    above = np.minimum(target, soon) > dual.upper + margin
    below = np.maximum(target, soon) < dual.lower - margin
    outside = np.flatnonzero(above | below)
    if not (len(outside) and piece.free):
        return None
    shares = (np.where(above, dual.upper, dual.lower) - s)[outside] / (target - s)[outside]
    j = int(outside[np.argmin(shares)])
    return Pivot(C, j, UPPER if above[j] else LOWER), s + shares.min() * (target - s)


def _next_event(basis: Basis, piece: Piece, C: float, seen: set[int]) -> tuple[Pivot, Array]:
    """The first event from C on, and s there."""
    times, states = _events(basis, piece, C)
    while math.isfinite(first := float(times.min())):
        when = C if first <= C * (1 + TIE) else first
        due = times <= when * (1 + TIE)
        if when == 0:  # whole classes tie, and the fastest first takes far fewer pivots
            j = int(np.argmax(np.where(due, np.abs(piece.f[:, 1]), -1)))
        else:
            j = int(np.argmax(due))
        state = basis.state.copy()
        state[j] = states[j]
        # Only rounding leads back to a state already tried. Fixing variables cannot go on for ever.
        if when > C or states[j] != FREE or hash(state.tobytes()) not in seen:
            return Pivot(when, j, int(states[j])), _scaled(piece, when)
        times[j] = math.inf
    return Pivot(math.inf, 0, FREE), piece.c[:, 1]


def _events(basis: Basis, piece: Piece, C: float) -> tuple[Array, States]:
    """The C at which each variable would change its state, and the state it would take."""
    dual, state = basis.dual, basis.state
    (c0, c1), (f0, f1) = piece.c.T, piece.f.T
    may_leave = (state == FREE) & (piece.free > 0)  # an anchor on its own is held by Σ c = 0
    c_noise = np.minimum(piece.c_noise, dual.upper - dual.lower)
    rises = may_leave & (c1 - dual.upper > c_noise)
    falls = may_leave & (dual.lower - c1 > c_noise)
    arrives = state * f1 > piece.f_noise

    creep = LEAST_MOVE * (np.ptp(dual.p) if dual.intercept else np.abs(dual.p).max())
    distance = dual.p - f0
    creeps = (np.abs(distance) < creep) & (C > 0) & (np.abs(C * f1) < creep)
    distance = np.where(creeps, distance + state * creep, distance)

    times = np.full(len(state), math.inf)
    with np.errstate(over="ignore"):
        np.divide(c0, dual.upper - c1, out=times, where=rises)  # c0 + C c1 = C upper
        np.divide(c0, dual.lower - c1, out=times, where=falls)  # c0 + C c1 = C lower
        np.divide(distance, f1, out=times, where=arrives)  # f0 + C f1 = p
    return times, UPPER * rises + LOWER * falls

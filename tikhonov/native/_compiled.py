"""The inner loops, compiled by numba. This is the only module that needs it.

They are written so that LLVM vectorises them: no calls to libm, and no branches in a loop over
rows. They release the GIL, and the caller keeps each call short, so Ctrl-C is never far away.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tikhonov.model import Array, Indices
from tikhonov.native._dual import Box

Function = TypeVar("Function", bound=Callable[..., Any])
Rows = tuple[Indices, Any, Array]  # compressed, with no columns if they are dense

# ln 2 in two parts, the first so short that its product with an exponent is exact.
LN2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
# Adding this rounds a number to a whole one, and leaves that in the lowest bits.
ROUNDER = 1.5 * 2.0**52
# Within ±ln(2)/2, the first term left out of the series of exp is under a tenth of a roundoff.
TAYLOR = tuple(1 / math.factorial(k) for k in range(14))
# Kernel values under e⁻²⁰⁰ count as zero: their products would be subnormal, which is slow.
LEAST_EXPONENT = -200.0
# Sums are flushed after this many terms, so that rounding does not grow with their length.
TERMS_PER_FLUSH = 64
# A position in a working set fits in these bits.
POSITION_BITS = 2**16 - 1
# A sweep drops the rows at a bound whose gradient is at least this share of the largest violation.
SHRINKING = 0.02
# A momentum step passes over w. It waits until sweeps have visited this share of as many entries.
MOMENTUM_SHARE = 0.5


def _compile(function: Function, fastmath: Any = frozenset({"contract"})) -> Function:
    options: dict[str, Any] = {"nogil": True, "fastmath": set(fastmath), "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder can be written to
        return cast(Function, numba.njit(**options)(function))


@_compile
def _exp(x: float) -> float:
    """eˣ = 2ᵏ eʳ for x ≤ 0, to a roundoff or two."""
    shifted = x * (1 / math.log(2)) + ROUNDER
    k = shifted - ROUNDER
    r = x - k * LN2_HIGH - k * LN2_LOW
    # Estrin's scheme: unlike Horner's, its products do not all wait for one another.
    a, r2 = TAYLOR, r * r
    r4 = r2 * r2
    low = a[2] + a[3] * r + (a[4] + a[5] * r) * r2
    middle = a[6] + a[7] * r + (a[8] + a[9] * r) * r2
    high = a[10] + a[11] * r + (a[12] + a[13] * r) * r2
    series = 1 + r + r2 * (low + r4 * (middle + r4 * high))
    bits = np.float64(series).view(np.int64) + (np.float64(shifted).view(np.int64) << 52)
    return np.int64(bits).view(np.float64) if x > LEAST_EXPONENT else 0.0


@_compile
def _squared_distances(tile: Array, Z: Array, j: int, first: Array, second: Array) -> None:
    """From Z[j] and Z[j + 1] to each column of the tile. Two points share each load."""
    for i in range(len(first)):
        first[i] = second[i] = 0.0
    for quad in range(len(tile) // 4):
        k = 4 * quad
        u0, u1, u2, u3 = Z[j, k], Z[j, k + 1], Z[j, k + 2], Z[j, k + 3]
        v0, v1, v2, v3 = Z[j + 1, k], Z[j + 1, k + 1], Z[j + 1, k + 2], Z[j + 1, k + 3]
        for i in range(len(first)):
            x0, x1, x2, x3 = tile[k, i], tile[k + 1, i], tile[k + 2, i], tile[k + 3, i]
            first[i] = first[i] + (x0 - u0) ** 2 + (x1 - u1) ** 2 + (x2 - u2) ** 2 + (x3 - u3) ** 2
            second[i] = (
                second[i] + (x0 - v0) ** 2 + (x1 - v1) ** 2 + (x2 - v2) ** 2 + (x3 - v3) ** 2
            )


@_compile
def rbf_block(tiles: Array, Z: Array, gamma: float, K: Array) -> None:
    """K[j, i] = exp(−gamma ‖Z[j] − xᵢ‖²), where the xᵢ are the columns of the tiles.

    Z has an even number of rows, one more than K if need be.
    """
    width = tiles.shape[2]
    first, second = np.empty(width), np.empty(width)
    for t in range(len(tiles)):
        tile = tiles[t]
        for j in range(len(K)):
            if j % 2 == 0:
                _squared_distances(tile, Z, j, first, second)
            distances = second if j % 2 else first
            row = K[j, t * width : (t + 1) * width]
            for i in range(len(row)):
                row[i] = _exp(-gamma * distances[i])


@_compile
def rbf_product(tiles: Array, Z: Array, gamma: float, c: Array, f: Array, size: Array) -> None:
    """Add Kc to f and K|c| to size, a row of each for a tile. Z has an even number of rows."""
    width = tiles.shape[2]
    first, second = np.empty(width), np.empty(width)
    part, part_size = np.zeros(width), np.zeros(width)
    for t in range(len(tiles)):
        tile = tiles[t]
        for j in range(0, len(Z), 2):
            _squared_distances(tile, Z, j, first, second)
            c0, c1 = c[j], c[j + 1]
            for i in range(width):
                K0, K1 = _exp(-gamma * first[i]), _exp(-gamma * second[i])
                part[i] = part[i] + c0 * K0 + c1 * K1
                part_size[i] = part_size[i] + abs(c0) * K0 + abs(c1) * K1
            if (j + 2) % TERMS_PER_FLUSH == 0 or j + 2 == len(Z):
                for i in range(width):
                    f[t, i] += part[i]
                    size[t, i] += part_size[i]
                    part[i] = part_size[i] = 0.0


@_compile
def _ranked(value: float, position: int) -> int:
    """An integer ordered as `value` that ends in `position`: a max vectorises, an argmax not."""
    bits = np.float64(value).view(np.int64)
    ordered = bits ^ 0x7FFFFFFFFFFFFFFF if bits < 0 else bits
    return (ordered & ~POSITION_BITS) | position  # type: ignore[return-value]


@_compile
def _kink_slopes(c: float, lower: float, upper: float, kink: float) -> tuple[float, float]:
    """What the kink charges for a unit rise and a unit fall of c; ∞ at a bound."""
    rise = (kink if c >= 0 else -kink) if c < upper else np.inf
    fall = (kink if c <= 0 else -kink) if c > lower else np.inf
    return rise, fall


@_compile
def smo(H: Array, c: Array, g: Array, box: Box, flat: float, tolerance: float, steps: int) -> bool:
    """See `_subproblem.smo`."""
    n, (lower, upper, kink) = len(c), box
    diagonal, rise, fall = np.empty(n), np.empty(n), np.empty(n)
    for k in range(n):
        diagonal[k] = H[k, k]
        rise[k], fall[k] = _kink_slopes(c[k], lower[k], upper[k], kink)
    last = _ranked(-np.inf, n)
    for _ in range(steps):
        top = bottom = last
        for k in range(n):
            top = max(top, _ranked(g[k] - rise[k], k))
            bottom = max(bottom, _ranked(-g[k] - fall[k], k))
        i, j = top & POSITION_BITS, bottom & POSITION_BITS
        gain_i, H_ii = g[i] - rise[i], diagonal[i]
        if not gain_i - g[j] - fall[j] > tolerance:
            return True
        best = 0
        for k in range(n):
            gain = gain_i - g[k] - fall[k]
            score = gain * abs(gain) / (abs(H_ii + diagonal[k] - 2 * H[i, k]) + flat)
            best = max(best, _ranked(score, k))
        j = best & POSITION_BITS if best > POSITION_BITS else j
        ceiling = 0.0 if kink and c[i] < 0 else upper[i]
        floor = 0.0 if kink and c[j] > 0 else lower[j]
        step = (gain_i - g[j] - fall[j]) / (abs(H_ii + diagonal[j] - 2 * H[i, j]) + flat)
        step = min(step, ceiling - c[i], c[j] - floor)
        c[i] = ceiling if step == ceiling - c[i] else c[i] + step
        c[j] = floor if step == c[j] - floor else c[j] - step
        rise[i], fall[i] = _kink_slopes(c[i], lower[i], upper[i], kink)
        rise[j], fall[j] = _kink_slopes(c[j], lower[j], upper[j], kink)
        for k in range(n):
            g[k] -= step * (H[i, k] - H[j, k])
    return False


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for array[index] ahead of its use. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, of data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in (address, *flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, *flags],
        )

    return numba.void(array, index), generate


@partial(_compile, fastmath={"contract", "reassoc"})
def _dense_dot(row: Array, w: Array) -> float:
    total = 0.0
    for k in range(len(row)):
        total += row[k] * w[k]
    return total


@_compile
def _dot(columns: Any, values: Array, first: int, last: int, w: Array) -> float:
    if columns is None:
        return _dense_dot(values[first:last], w)
    # Four sums, so that each product does not wait for the last. Gathering into vectors is slower.
    row, where, s0, s1, s2, s3 = values[first:last], columns[first:last], 0.0, 0.0, 0.0, 0.0
    for quad in range(len(row) // 4):
        k = 4 * quad
        s0, s1 = s0 + row[k] * w[where[k]], s1 + row[k + 1] * w[where[k + 1]]
        s2, s3 = s2 + row[k + 2] * w[where[k + 2]], s3 + row[k + 3] * w[where[k + 3]]
    for k in range(len(row) - len(row) % 4, len(row)):
        s0 += row[k] * w[where[k]]
    return s0 + s1 + (s2 + s3)


@_compile
def _add(columns: Any, values: Array, first: int, last: int, w: Array, step: float) -> None:
    if columns is None:
        row = values[first:last]
        for k in range(len(row)):
            w[k] += step * row[k]
    else:
        for k in range(np.uintp(first), np.uintp(last)):
            w[columns[k]] += step * values[k]


@_compile
def _fetch_row(columns: Any, values: Array, first: int, last: int) -> None:
    """Its first cache lines. The processor sees the rest coming."""
    for k in range(first, min(last, first + 128), 8):
        _prefetch(values, k)
        if columns is not None:
            _prefetch(columns, k)


@_compile
def _shuffle(rows: Indices, state: int) -> int:
    """Fisher and Yates's, with Knuth's linear congruential generator."""
    for s in range(len(rows) - 1, 0, -1):
        state = state * 6364136223846793005 + 1442695040888963407
        other = ((state >> 33) & 0x7FFFFFFF) * (s + 1) >> 31
        rows[s], rows[other] = rows[other], rows[s]
    return state


@_compile
def _extrapolate(
    X: Rows, table: Array, kink: float, rows: Indices, w: Array, last_w: Array, momentum: float
) -> float:
    """Move c and w on by a share of their move since the last such step, up to a bound or the kink.

    Only `rows` have moved. Returns the change in Σ cᵢ.
    """
    (starts, columns, values), change = X, 0.0
    for k in range(len(w)):
        w[k], last_w[k] = w[k] + momentum * (w[k] - last_w[k]), w[k]
    for i in rows:
        row = table[i]
        far, row.last_c = row.c + momentum * (row.c - row.last_c), row.c
        if far != row.c:
            held = 0.0 if kink and far * row.c <= 0 else min(max(far, row.lower), row.upper)
            if held != far:
                _add(columns, values, starts[i], starts[i + 1], w, held - far)
            change, row.c = change + (held - row.c), held
    return change


@_compile
def descend(
    X: Rows,
    problem: tuple[Array, float, float, float],
    w: Array,
    rows: Indices,
    state: tuple[float, float, int],
    limits: tuple[float, int, int, int],
) -> tuple[float, float, int]:
    """Move each cᵢ of `rows` in turn, with w = Xᵀc, until their shares of the gap sum to `aim`.

    `aim` is not negative. The state, which is returned as well, is b, Σ cᵢ over the whole
    problem, and the work done.
    """
    (starts, columns, values), (table, kink, penalty, price) = X, problem
    (b, total, visits), (aim, most, row_cost, seed) = state, limits
    count, worst, before = len(rows), np.inf, np.inf
    last_w, streak, extrapolated_at, swept, along = w.copy(), -1, visits, count, 0.0
    for i in rows:
        table[i].last_c = table[i].c
    b += penalty * total
    while True:
        seed, threshold = _shuffle(rows[:count], seed), SHRINKING * worst
        kept, gap, worst, swept = 0, 0.0, 0.0, max(swept, count)
        for s in range(count):
            i, near, far = rows[s], rows[min(s + 4, count - 1)], rows[min(s + 10, count - 1)]
            _prefetch(starts, far)
            _prefetch(table, far)
            _prefetch(table, far + 1)
            _fetch_row(columns, values, starts[near], starts[near + 1])
            row, first, last = table[i], starts[i], starts[i + 1]
            c = row.c
            g = row.p - row.d * c - b - _dot(columns, values, first, last, w)
            rise, fall = _kink_slopes(c, row.lower, row.upper, kink)
            violation, visits = max(g - rise, -g - fall), visits + last - first + row_cost
            rows[s], rows[kept] = rows[kept], i
            kept += violation >= -threshold
            if violation > 0:
                room = row.upper - c if g > rise else c - row.lower
                gap, worst = (
                    gap + violation * min(room, violation / (2 * row.d)),
                    max(worst, violation),
                )
                pull = row.curvature * c + g
                free = (pull - min(max(pull, -kink), kink)) / row.curvature
                row.c = min(max(free, row.lower), row.upper)
                step = row.c - c
                along += row.curvature * step * (c - row.last_c)
                b, total = b + penalty * step, total + step
                _add(columns, values, first, last, w, step)
        # Removing what is left of Σ cᵢ adds about this much to the gap for each active row.
        is_met = not gap + price * kept * abs(total) > aim
        if visits >= most or (is_met and count == len(rows)):
            return b, total, visits
        # The multiplier moves first: from an extrapolated Σ cᵢ, it would overshoot.
        count, b = len(rows) if is_met else kept, b + penalty * total
        if visits - extrapolated_at >= MOMENTUM_SHARE * len(w):
            # Nesterov's momentum. It starts anew if the steps went against it, or the gap doubled.
            streak = streak + 1 if along >= 0 and not is_met and gap < 2 * before else 0
            step = _extrapolate(X, table, kink, rows[:swept], w, last_w, streak / (streak + 2))
            b, total = b + penalty * step, total + step
            extrapolated_at, swept, along, before = visits, 0, 0.0, gap

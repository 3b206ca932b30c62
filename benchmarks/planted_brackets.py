"""`reference` on problems with planted exact optima: no bracket may miss.

    python benchmarks/planted_brackets.py [COUNT] [FIRST_SEED] [DIGITS]

Each problem of planted.py is taken as it is, or changed in one of the ways below. All factors are
powers of two, so the optimum stays exact.
"""

import math
import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

import tikhonov as tk

if __package__:
    from benchmarks.planted import Block, draw
else:
    from planted import Block, draw


def as_drawn(planted, random):
    return planted, planted.optimum


def badly_scaled(planted, random):
    def powers(count):
        return 2.0 ** random.integers(-15, 16, count)

    unit = 4.0 ** random.integers(-10, 11)
    scaled = planted.in_units(powers(len(planted.x)), powers)
    scaled = replace(scaled, R=scaled.R * unit**0.5, d=scaled.d * unit**0.5, q=scaled.q * unit)
    return scaled, scaled.optimum


def with_no_interior(planted, random):
    """Rows that sum to 0 ≤ 0, and an equation given twice."""
    A = random.integers(-3, 4, (3, len(planted.x))) * 1.0
    A, twice = np.vstack([A[:2], -A[0] - A[1]]), A[[2, 2]] * [[1], [3]]
    more = Block("nonneg", A, A @ planted.x, 0), Block("zero", twice, twice @ planted.x, 0)
    return replace(planted, blocks=planted.blocks + more[: random.integers(1, 3)]), planted.optimum


def with_far_bounds(planted, random):
    n = len(planted.x)
    far = Block("nonneg", np.vstack([np.eye(n), -np.eye(n)]), np.full(2 * n, 1e20), 0)
    return replace(planted, blocks=(*planted.blocks, far)), planted.optimum


def infeasible(planted, random):
    """The sum of the rows, times their multipliers, is required to fail."""
    row = sum(block.z @ block.A for block in planted.blocks)
    bound = sum(block.z @ block.b for block in planted.blocks) + 2.0 ** random.integers(-8, 3)
    impossible = Block("nonneg", -row[None], -np.array([bound]), 0)
    return replace(planted, blocks=(*planted.blocks, impossible)), math.inf


def unbounded(planted, random):
    """A new unknown lowers the objective, and is in a sum with the first in every row."""

    def widened(M):
        return np.concatenate([M, M[..., :1]], axis=-1)

    blocks = tuple(replace(block, A=widened(block.A)) for block in planted.blocks)
    q, x = np.append(planted.q, planted.q[0] - 1), np.append(planted.x, 0)
    return replace(planted, R=widened(planted.R), q=q, x=x, blocks=blocks), -math.inf


CHANGES = (as_drawn, badly_scaled) * 3 + (with_no_interior, with_far_bounds, infeasible, unbounded)


def case(seed):
    """Its kind, the problem and its optimum."""
    change = CHANGES[seed % len(CHANGES)]
    planted, optimum = change(draw(seed), np.random.default_rng([seed, 1]))
    kind = "cones" if planted.family.startswith("cone") else "LP or QP"
    return (change.__name__.replace("_", " "), kind), planted.problem(), optimum


def outcome(proven, optimum, digits):
    if not proven.lower <= optimum <= proven.upper:
        return "MISS"
    if proven.exact or proven.digits >= digits:
        return "proven"
    if proven.status == "optimal":
        is_zero = optimum == 0 and proven.upper - proven.lower < 10.0**-digits
        return "zero, within that" if is_zero else "fewer digits"
    return "a side missing"


def trial(seed, digits):
    kind, problem, optimum = case(seed)
    start = time.process_time()
    proven = tk.reference(problem, digits)
    seconds, found = time.process_time() - start, outcome(proven, optimum, digits)
    if found not in ("proven", "zero, within that"):
        print(seed, *kind, found, float(optimum), proven, file=sys.stderr)
    return (*kind, found), seconds


def main(count=5_000, first=0, digits=8):
    seeds = range(int(first), int(first) + int(count))
    keys, seconds = zip(
        *Parallel(-1)(delayed(trial)(seed, int(digits)) for seed in seeds), strict=True
    )
    counts = Counter(keys)
    for key, number in sorted(counts.items()):
        print(f"{number:5}", *key, sep="  ")
    print(f"median {np.median(seconds):.3f} s, at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])

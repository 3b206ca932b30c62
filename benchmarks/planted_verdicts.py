"""check_problem on planted optima, as they are and after changes that should not matter.

    python benchmarks/planted_verdicts.py FIRST_SEED COUNT

Each problem gets a right answer, exact or with a solver's noise of 1e-13 to 1e-10, and a wrong one,
which misses a row, the optimum or stationarity by at least a thousandth. Half have multipliers.
"""

import sys
from collections import Counter
from dataclasses import replace

import cvxpy as cp
import numpy as np
from joblib import Parallel, delayed

import tikhonov as tk

if __package__:
    from benchmarks.planted import CONES, draw
else:
    from planted import CONES, draw

# The first three may change no verdict, and none may turn verified into refuted or the reverse.
HARMLESS = ("far bounds", "residue", "many optima")
CHANGES = (*HARMLESS, "constant", "row units", "variable units", "objective units")
ORDERS = 6  # units differ by up to this many powers of ten, either way


def answers(planted, random):
    """A right and a wrong pair of a point and multipliers, or None for those."""
    x, z = planted.x, [block.z for block in planted.blocks] if random.random() < 0.5 else None
    noise = random.choice([0, 0, 1e-13, 1e-12, 1e-11, 1e-10])
    right = x + noise * random.normal(size=len(x)), z
    if z is not None:
        right = (
            right[0],
            [v + noise * _like(b, random) for v, b in zip(z, planted.blocks, strict=True)],
        )

    length, size = 10 ** random.uniform(-2, 0), max(1, np.abs(x).max())
    wrong, least = [], planted.value(x)
    worse = x + length * (planted.inside - x)
    if planted.value(worse) - least > 1e-3 * max(1, abs(least)):
        wrong.append((worse, z))
    rows = [b for b in planted.blocks if b.cone not in CONES and b.A.any()]
    for block in (rows[random.integers(len(rows))],) if rows else ():
        i = random.choice(np.flatnonzero(block.A.any(axis=1)))
        a = block.A[i]
        wrong.append((x + a * (block.b[i] - a @ x + length * size) / (a @ a), z))
    if z is not None and np.any(sum(b.A.T @ b.z for b in planted.blocks)):
        wrong.append(
            (
                x,
                [random.choice([-1, 0, 0.5, 0.9, 2]) * v for v in z]
                if len(z) == 1
                else [0.9 * v for v in z],
            )
        )
    return right, wrong[random.integers(len(wrong))] if wrong else None


def changed(planted, answer, change, random):
    """The problem after the change, holding the answer."""
    (point, z), n, factor = answer, len(planted.x), 1.0
    before = planted

    def units(count):
        return 10 ** random.uniform(-ORDERS, ORDERS, random.choice([1, count]))

    if change == "residue":
        planted = _with_residue(planted, random)
    elif change == "variable units":
        planted, point = planted.in_units(variables=(each := units(n))), point / each
        planted = replace(planted, blocks=tuple(map(_as_bare_bounds, planted.blocks)))
    elif change == "row units":
        planted = planted.in_units(rows=units)
    elif change == "objective units":
        factor = units(1)[0] if planted.q.any() or planted.R.any() else 1.0
    if z is not None:  # a row's multiplier goes with the inverse of its factor
        z = [
            factor * v * _factor(old, new, each if change == "variable units" else 1, change)
            for v, old, new in zip(z, before.blocks, planted.blocks, strict=True)
        ]

    far = random.choice([1e6, 1e20, np.inf])
    is_attribute = change == "far bounds" and random.random() < 0.3
    x = cp.Variable(n, name="x", **{"bounds": [-far, far]} if is_attribute else {})
    x.value = point
    objective, constraints = (
        factor * planted.objective(x),
        [b.constraint(x) for b in planted.blocks],
    )
    extra = []
    if change == "far bounds" and not is_attribute:
        extra = [x <= far, x >= -far, cp.sum(x) <= far]
    elif change == "many optima":
        u = cp.Variable(2, name="u", value=[max(point[0], 0), max(-point[0], 0)])
        extra = [u[0] - u[1] == x[0], u >= 0, u <= 1e6]
    elif change == "constant":
        objective = _with_constant(objective, planted, random)
    for constraint, v in zip(
        constraints + extra, [*z, *(np.zeros(c.size) for c in extra)] if z else [], strict=False
    ):
        sizes = np.cumsum([leaf.size for leaf in constraint.dual_variables])
        for leaf, part in zip(constraint.dual_variables, np.split(v, sizes[:-1]), strict=True):
            leaf.save_value(part.reshape(leaf.shape))
    return cp.Problem(cp.Minimize(objective), constraints + extra)


def _like(block, random):
    noise = random.normal(size=len(block.b))
    return (noise.reshape(3, 3) + noise.reshape(3, 3).T).ravel() if block.cone == "psd" else noise


def _factor(old, new, variables, change):
    if not change.endswith("units"):
        return 1
    before, after = (
        np.abs(np.c_[A, b]).sum(axis=1) for A, b in ((old.A * variables, old.b), (new.A, new.b))
    )
    if old.cone in CONES:
        return before.sum() / after.sum()
    return np.divide(before, after, out=np.ones(len(after)), where=after > 0)


def _as_bare_bounds(block):
    """People write x ≥ 0 whatever the units of x."""
    if block.cone != "nonneg" or block.b.any() or np.any(np.count_nonzero(block.A, axis=1) != 1):
        return block
    return replace(block, A=np.sign(block.A))


def _with_residue(planted, random):
    def dusted(numbers, where=True):
        dust = 10 ** random.uniform(-18, -15.5) * random.normal(size=numbers.shape)
        return numbers + dust * where * (numbers == 0) * (random.random(numbers.shape) < 0.5)

    # A row that is nothing but residue is a real row in tiny units.
    blocks = [
        replace(b, A=dusted(b.A, b.A.any(axis=1)[:, None]), b=dusted(b.b)) for b in planted.blocks
    ]
    q = dusted(planted.q, planted.q.any() or planted.R.any())
    return replace(planted, R=dusted(planted.R, planted.R.any()), q=q, blocks=tuple(blocks))


def _with_constant(objective, planted, random):
    constant = random.choice([-float(planted.optimum), 1e3, -1e6, 1e9])
    how = random.integers(4)
    if how == 0:
        return cp.sum(cp.hstack([objective, constant]))
    if how == 1:
        return objective + cp.Parameter(value=constant)
    if how == 2 and abs(constant) <= 1e6:  # more would leave no digits of a zero optimum's rtol
        return cp.max(cp.hstack([objective + constant]))
    return objective + constant


def verdicts(seed, changes=CHANGES):
    """By "right" or "wrong" and by the change, with "none" for the problem as it is."""
    planted, found = draw(seed), {}
    right, wrong = answers(planted, np.random.default_rng([seed, 1]))
    for kind, answer in {"right": right, "wrong": wrong}.items():
        for change in ("none", *changes) if answer else ():
            random = np.random.default_rng([seed, 2, len(change)])
            problem = changed(planted, answer, change, random)
            found[kind, change] = str(tk.check_problem(problem).verdict)
    return found


def main(first, count):
    seeds, counts = range(int(first), int(first) + int(count)), Counter()
    results = Parallel(-1, return_as="generator")(map(delayed(verdicts), seeds))
    for seed, found in zip(seeds, results, strict=True):
        counts.update((*key, verdict) for key, verdict in found.items())
        expected = {"right": "verified", "wrong": "refuted"}
        if odd := {key: verdict for key, verdict in found.items() if verdict != expected[key[0]]}:
            print(
                seed,
                draw(seed).family,
                *(f"| {k} {c}: {v}" for (k, c), v in odd.items()),
                flush=True,
            )
    for kind in ("right", "wrong"):
        for change in ("none", *CHANGES):
            each = (
                f"{counts[kind, change, v]:5} {v}" for v in ("verified", "inconclusive", "refuted")
            )
            print(f"{kind:6}{change:16}", *each)


if __name__ == "__main__":
    main(*sys.argv[1:])

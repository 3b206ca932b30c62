"""check_problem on other people's problems.

    python benchmarks/check_problem.py [FOLDER]

The problems are the continuous ones among cvxpy's own solver tests or, if a folder is given, its
.mat files in the layout of the Maros–Mészáros set: min ½ xᵀPx + qᵀx + r subject to l ≤ Ax ≤ u, with
the bounds of 1e20 left in. Each is solved by Clarabel, at its defaults and to 1e-11. Then the
variables, or the multipliers, are moved by 1% of their size, or of 1. Without the multipliers, x is
also moved 1% of the way to another feasible point, so that only a better point can refute it.
"""

import inspect
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy.io import loadmat

import tikhonov as tk

TIGHT = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}


def cvxpys_problems():
    from cvxpy.tests import solver_test_helpers as helpers

    arguments = {"axis": (0, 1), "objective_sense": ("min", "max")}
    for name, make in inspect.getmembers(helpers, inspect.isfunction):
        if make.__module__ == helpers.__name__ and not name.startswith("mi_"):
            names = list(inspect.signature(make).parameters)
            for values in [(value,) for value in arguments[names[0]]] if names else [()]:
                yield f"{name}{values or ''}", make(*values).prob


def folders_problems(folder):
    for path in sorted(Path(folder).glob("*.mat")):
        data = loadmat(path)
        A, P = data["A"].tocsr().astype(float), data["P"].astype(float)
        low, high, q, r = (data[key].ravel().astype(float) for key in "luqr")
        x, equal = cp.Variable(A.shape[1], name="x"), low == high
        constraints = [A[equal] @ x == low[equal]] if equal.any() else []
        constraints += [A[~equal] @ x >= low[~equal], A[~equal] @ x <= high[~equal]]
        value = cp.quad_form(x, cp.psd_wrap(P)) / 2 + q @ x + r[0]
        yield path.stem, cp.Problem(cp.Minimize(value), constraints)


def verdict_with(problem, values):
    before = [(leaf, leaf.value) for leaf, _ in values]
    for leaf, value in values:
        leaf.save_value(value)
    verdict = tk.check_problem(problem).verdict
    for leaf, value in before:
        leaf.save_value(value)
    return verdict


def moved(leaves, random):
    size = max(1.0, *(np.abs(leaf.value).max() for leaf in leaves))
    for leaf in leaves:
        step = random.choice([-0.01, 0.01], np.shape(leaf.value)) * size
        is_square = step.ndim > 1 and step.shape[-1] == step.shape[-2]
        yield leaf, leaf.value + ((step + step.mT) / 2 if is_square else step)


def feasible_but_worse(problem, random):
    """None if no such point, with a value 1e-4 off, turns up."""
    variables, best = problem.variables(), problem.value
    start = [v.value for v in variables]
    targets = [x + random.normal(size=np.shape(x)) * max(1, np.abs(x).max()) for x in start]
    distance = sum(
        cp.sum_squares(v - t) / np.abs(t).max() ** 2
        for v, t in zip(variables, targets, strict=True)
    )
    other = cp.Problem(cp.Minimize(distance), problem.constraints)
    if solved(other, TIGHT) != "optimal":
        return None
    ends = [v.value for v in variables]
    for share in (0.01, 0.1, 1):
        for v, x, end in zip(variables, start, ends, strict=True):
            v.save_value(x + share * (end - x))
        if abs(problem.objective.value - best) > 1e-4 * max(1, abs(best)):
            return [(v, v.value) for v in variables]
    return None


def solved(problem, options):
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve("CLARABEL", **options)
    except cp.SolverError:
        return "error"
    return problem.status


def verdicts(problem, random):
    row = {}
    for kind, options in {"default": {}, "tight": TIGHT}.items():
        start = time.process_time()
        if solved(problem, options) not in cp.settings.SOLUTION_PRESENT:
            return row, 0
        middle = time.process_time()
        row[kind] = tk.check_problem(problem).verdict
        ratio = (time.process_time() - middle) / (middle - start)
    duals = [part for c in problem.constraints for part in c.dual_variables]
    none = [(leaf, None) for leaf in duals]
    row["x alone"] = verdict_with(problem, none)
    row["x moved"] = verdict_with(problem, list(moved(problem.variables(), random)))
    if duals:
        row["λ moved"] = verdict_with(problem, list(moved(duals, random)))
    if worse := feasible_but_worse(problem, random):
        row["x worse"] = verdict_with(problem, worse + none)
    return row, ratio


def main(folder=None):
    counts, random, ratios = Counter(), np.random.default_rng(0), []
    for name, problem in folders_problems(folder) if folder else cvxpys_problems():
        start = time.process_time()
        try:
            row, ratio = verdicts(problem, random)
        except tk.InputError as error:
            row, ratio = {"refused": str(error)}, 0
        ratios += [ratio] if ratio else []
        seconds = f"{time.process_time() - start:.1f} s"
        print(f"{name:12}", *(f"{k}: {v}," for k, v in row.items()), seconds, flush=True)
        counts.update((kind, str(outcome)) for kind, outcome in row.items())
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}: {count} {outcome}")
    print(f"a check takes {np.median(ratios):.0f} solves at the median")


if __name__ == "__main__":
    main(*sys.argv[1:])

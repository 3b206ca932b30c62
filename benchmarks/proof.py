"""Time `reference` and `certify`, and count the digits they prove.

    python benchmarks/proof.py GRID_FOLDER [grid] [cancer] [rows] [large]

Exits with 1 if a target is missed. Memory is the process's peak so far.
"""

import resource
import statistics
import sys
import time
from fractions import Fraction

import numpy as np
from grid_cases import load_cases
from sklearn.datasets import load_breast_cancer

import tikhonov as tk

# The grid's optima are given to 30 digits.
GRID_ROUNDING = Fraction(1, 10**29)


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def show(name, bounds, seconds):
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{name:44} {bounds.digits:3} digits {seconds:7.2f} CPU s {megabytes:6} MB", flush=True)


def synthetic(n, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, columns))
    return X, X[:, 0] + X[:, 1] ** 2 / 2 + rng.normal(size=n) / 2 > 0.5


def grid():
    times, proven = [], 0
    for case in load_cases(sys.argv[1]):
        bounds, seconds = timed(tk.reference, case.instance)
        slack = case.optimum * GRID_ROUNDING
        proven += (
            bounds.digits >= 30 and bounds.lower - slack <= case.optimum <= bounds.upper + slack
        )
        times.append(seconds)
    median = statistics.median(times)
    print(f"grid: {proven} of {len(times)} proven; median {median:.3f} s, most {max(times):.2f} s")
    return proven == len(times) and median < 1


def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    met = True
    for scaling, points in (("raw", X), ("standardized", (X - X.mean(axis=0)) / X.std(axis=0))):
        for kernel in (tk.Linear(), tk.RBF(1 / 30)):
            for digits in (15, 30):
                bounds, seconds = timed(tk.reference, tk.Instance(points, y, kernel), digits)
                show(f"breast cancer, {scaling}, {kernel.name}, {digits} asked", bounds, seconds)
                met &= bounds.digits >= digits and seconds < 30
    return met


def rows():
    met = True
    for n in (2_000, 5_000):
        bounds, seconds = timed(tk.reference, tk.Instance(*synthetic(n, 10), intercept=True), 12)
        show(f"reference, {n:,} × 10, rbf", bounds, seconds)
        met &= bounds.digits >= 12 and seconds < 60
    return met


def large():
    met = True
    for n, columns, kernel in ((20_000, 10, None), (100_000, 10, None), (10**6, 20, tk.Linear())):
        instance = tk.Instance(*synthetic(n, columns), kernel, intercept=True)
        solution = tk.fit(instance)
        bounds, seconds = timed(tk.certify, instance, solution.alpha, w=solution.w)
        show(f"certify, {n:,} × {columns}, {instance.kernel.name}", bounds, seconds)
        met &= bounds.digits >= 7
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (grid, cancer, rows, large)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    results = [parts[name]() for name in sys.argv[2:] or parts]
    sys.exit(not all(results))

"""Time and memory of `tikhonov verify`, beside the four textbook models on cvxpy's default solver.

    python benchmarks/verify.py [--rows 2000]

Each is a fresh process, so imports count on both sides. They take turns, and the best time counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

OURS = "-m tikhonov verify breast-cancer --standardize --kernel rbf"
TEXTBOOK = """
import tikhonov as tk
from tikhonov.data import load
from textbook import textbook_values
data = load("breast-cancer", standardize=True)
textbook_values(tk.Instance(data.X, data.y))
"""


def measure(*arguments: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=Path(__file__).parent, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{arguments} was not verified"
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000, help="of the large run; 0 for none")
    rows = parser.parse_args().rows

    runs = [(measure(*OURS.split()), measure("-c", TEXTBOOK)) for _ in range(3)]
    for name, results in zip(("tikhonov verify", "textbook"), zip(*runs, strict=True), strict=True):
        print("{}, 569 rows: {:.1f} s, {:.0f} MB".format(name, *min(results)))
    if rows:
        # Digits, some repeated with noise: no two rows are equal, so K has full rank.
        X, digit = load_digits(return_X_y=True)
        X, digit = np.resize(X, (rows, X.shape[1])), np.resize(digit, rows)
        X = X + np.random.default_rng(0).normal(0, 0.5, X.shape)
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(file := f"{folder}/digits.csv", np.c_[X, digit % 2], delimiter=",")
            result = measure("-m", "tikhonov", "verify", file, "--standardize")
        print("tikhonov verify, {} rows: {:.1f} s, {:.0f} MB".format(rows, *result))


if __name__ == "__main__":
    main()

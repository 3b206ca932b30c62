"""`fit` against a folder of instances with proven optima: python benchmarks/fit_grid.py FOLDER"""

import sys
import time
import warnings
from fractions import Fraction

from grid_cases import load_cases

import tikhonov as tk


def main(folder: str) -> int:
    cases, within, optimal, false = load_cases(folder), 0, 0, 0
    warnings.filterwarnings("ignore", "fit stopped")
    start = time.perf_counter()
    for name, instance, optimum in cases:
        solution = tk.fit(instance)
        error = float(abs(Fraction(solution.objective) / optimum - 1))
        within += max(error, solution.gap) <= 1e-6
        optimal += solution.status == "optimal"
        false += error > solution.gap
        if solution.status != "optimal" or error > solution.gap:
            print(f"{name}: off by {error:.1e}; {solution.status}")
    print(
        f"of {len(cases)}: {within} within 1e-6, {optimal} closed the gap to 1e-9, "
        f"{false} further from the optimum than they said; {time.perf_counter() - start:.1f} s"
    )
    return int(false > 0 or within < 0.95 * len(cases))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

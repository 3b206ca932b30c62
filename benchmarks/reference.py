"""`reference` on problem files, beside one plain solve by Clarabel through cvxpy.

    python benchmarks/reference.py FOLDER [DIGITS]

Each has 30 s. If the folder has an optima.csv of file, published optimum and a peer's relative
width, those are shown too. A published optimum is a solver's, and is compared to its last digit.
"""

import csv
import statistics
import sys
import time
import warnings
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from pathlib import Path

import cvxpy as cp

import tikhonov as tk
from tikhonov.data import PROBLEM_SUFFIXES, load_problem


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def plain_solve(problem):
    with suppress(cp.SolverError), warnings.catch_warnings(action="ignore"):
        problem.solve("CLARABEL")


def agrees(proven, published):
    try:
        value = Decimal(published)
    except InvalidOperation:
        return proven.status == published
    last_digit = Fraction(10) ** value.as_tuple().exponent
    return proven.lower - last_digit <= Fraction(value) <= proven.upper + last_digit


def main(folder, digits=8):
    table = Path(folder, "optima.csv")
    known = {row[0]: row[1:] for row in csv.reader(table.open())} if table.exists() else {}
    x = cp.Variable(2)
    tk.reference(first := cp.Problem(cp.Minimize(cp.norm(x - 1) + x[0] ** 2)), 8)  # the imports
    plain_solve(first)
    groups = {}
    for path in sorted(p for p in Path(folder).iterdir() if p.suffix.lower() in PROBLEM_SUFFIXES):
        try:
            problem = load_problem(path)
            whole, seconds = timed(tk.reference, problem, int(digits), time_limit=30)
        except tk.InputError as error:
            print(f"{path.name:16} refused: {error}")
            continue
        ratio, proven = seconds / timed(plain_solve, problem)[1], whole.without_residue or whole
        width = float(proven.upper - proven.lower) / max(1, abs(float(proven.upper)))
        published, peer = known.get(path.name, ("", ""))
        print(
            f"{path.name:16} {whole.status:10} ",
            "   exact," if proven.exact else f"{proven.digits} digits,",
            f"width {width:7.1e} {f'against {peer}' if peer else '':22}",
            f"{seconds:6.2f} s, {ratio:5.1f} solves",
            "without residue" if whole.without_residue else "",
            "" if not published or agrees(proven, published) else f"DIFFERS from {published}",
        )
        group = path.suffix + (", large" if problem.variables()[0].size > 1_000 else "")
        groups.setdefault(group, []).append(
            (proven.exact or proven.digits >= int(digits), seconds, ratio)
        )
    for group, rows in groups.items():
        reached, seconds, ratios = zip(*rows, strict=True)
        print(
            f"{group}: {sum(reached)} of {len(rows)} proven;",
            f"median {statistics.median(seconds):.2f} s,",
            f"at most {max(seconds):.2f} s; median {statistics.median(ratios):.1f} solves",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Real solvers through `qpsolvers.solve_qp`, at their defaults, on the QP battery and on files.

    python benchmarks/qp_solvers.py FOLDER [SOLVER ...]

Each cell that is refuted is exported. Its script is run where this package cannot be imported, and
what it prints, which it works out in fractions, must show the fault too.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from joblib import Parallel, delayed
from qpsolvers import solve_qp

import tikhonov as tk
from tikhonov.testing import qp_battery, sweep

SOLVERS = "clarabel", "piqp", "highs", "daqp", "proxqp", "osqp"
WITHOUT_US = "import runpy, sys; sys.modules['tikhonov'] = None; runpy.run_path(sys.argv[1])"


def shown_by(script):
    """The fault that the script's own output shows, or None."""
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_US, script], capture_output=True, text=True
    )
    if done.returncode:
        return "raised" if "solve(*copies" in done.stderr else None
    optimum = re.search(r"optimum is from (\S+) to (\S+)", done.stdout)
    answer = re.search(r"the solver: objective (\S+), worst row missed by (\S+)", done.stdout)
    if not optimum or not answer:
        return "false status" if bool(optimum) != bool(answer) else None
    (lower, upper), (value, miss) = (map(float, found.groups()) for found in (optimum, answer))
    constant = float(re.search(r"^r = (.*)", Path(script).read_text(), re.M)[1])  # it hides nothing
    is_off = max(value - upper, lower - value) > 1e-6 * min(abs(upper), abs(upper - constant))
    return "inaccurate" if is_off or miss > 1e-6 else None


def main(folder, *names):
    solvers = {name: tk.Solver.qp(solve_qp, solver=name) for name in names or SOLVERS}
    for title, problems in (("the battery", qp_battery()), (folder, folder)):
        result = sweep(problems, solvers, time_limit=20)
        status = {check.name: check.status for check in result.report().checks}
        with TemporaryDirectory() as exported:
            refuted = [cell for cell in result.cells if status.get(cell.name) == "fail"]
            scripts = [str(result.export(cell, exported)[0]) for cell in refuted]
            faults = Parallel(-1, prefer="threads")(map(delayed(shown_by), scripts))
        print(title, *result.notes, sep="\n")
        for name in solvers:
            cells = [cell for cell in result.cells if cell.solver == name]
            counts = Counter(str(status.get(cell.name, "skipped")) for cell in cells)
            kinds = Counter(f for c, f in zip(refuted, faults, strict=True) if c.solver == name)
            digits = median(cell.digits for cell in cells if cell.digits is not None)
            print(f"  {name}: {dict(counts)}; shown as {dict(kinds)}; median {digits:.1f} digits")
        for cell, fault in zip(refuted, faults, strict=True):
            if fault is None:
                print("  NOT SHOWN:", cell.name, cell.plain)
        print(*(f"  {check}" for check in result.report().checks_with("inconclusive")), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

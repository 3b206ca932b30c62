"""A script that calls a function of (P, q, G, h, A, b), and measures its answer in fractions."""

import pkgutil
from contextlib import suppress
from typing import Any

import cvxpy as cp
from scipy import sparse

from tikhonov.convex import QP, Solver, StandardForm
from tikhonov.proof import reference
from tikhonov.testing._export._script import array_lines, literal_text
from tikhonov.verification import PROOF_SECONDS

MEASURING = """

def times(M, v):
    return [sum(Fraction(row[j]) * v[j] for j in np.flatnonzero(row)) for row in M]


def show(who, x, z=None, y=None):
    \"\"\"Every float means its exact value, so nothing here is rounded until it is printed.\"\"\"
    x = [Fraction(float(each)) for each in np.ravel(x)]
    Px = times(P, x)
    objective = Fraction(r) + sum(xj * (pj / 2 + Fraction(qj)) for xj, pj, qj in zip(x, Px, q))
    over = [] if G is None else [g - Fraction(hi) for g, hi in zip(times(G, x), h)]
    off = [] if A is None else [abs(a - Fraction(bi)) for a, bi in zip(times(A, x), b)]
    miss = max([0, *over, *off])
    print(f"{{who}}: objective {{float(objective)!r}}, worst row missed by {{float(miss)!r}}")
    if (G is None or z is not None) and (A is None or y is not None):
        gradient = [pj + Fraction(qj) for pj, qj in zip(Px, q)]
        for M, v in ((G, z), (A, y)):
            if M is not None:
                v = [Fraction(float(each)) for each in np.ravel(v)]
                gradient = [g + t for g, t in zip(gradient, times(M.T, v))]
        print(f"{{who}}: Px + q + G'z + A'y is up to {{float(max(map(abs, gradient)))!r}}")
        if G is not None:
            products = max(abs(Fraction(float(zi)) * s) for zi, s in zip(np.ravel(z), over))
            print(f"{{who}}: least z {{float(np.min(z))!r}}, z * slack {{float(products)!r}}")


print({truth!r})
{best}
copies = [None if array is None else array.copy() for array in (P, q, G, h, A, b)]
answer = {call}
found = answer.get if isinstance(answer, dict) else lambda name: getattr(answer, name, None)
x = found("x") if isinstance(answer, dict) or hasattr(answer, "x") else answer
if x is None or (found("found") is not None and not found("found")):
    print("the solver: no optimum")
else:
    show("the solver", x, found("z"), found("y"))
"""


def qp_script_text(
    problem: cp.Problem, solver: Solver, remarks: list[str]
) -> tuple[str, dict[str, Any]] | None:
    """None unless the function can be imported. It needs only that, and NumPy."""
    module, name = (getattr(solver.solver, key, "") for key in ("__module__", "__qualname__"))
    found = None
    with suppress(Exception):
        found = pkgutil.resolve_name(f"{module}:{name}")
    if found is not solver.solver or module == "__main__" or not name.isidentifier():
        return None
    standard = StandardForm(problem)
    qp = QP.of(standard.program)
    written = qp._replace(**{name: sparse.csr_array(getattr(qp, name)) for name in "PGA"}).problem()
    whole = cp.Problem(cp.Minimize(written.objective.expr + standard.constant), written.constraints)
    proven = reference(whole, 17, time_limit=PROOF_SECONDS)
    proven = proven.without_residue or proven
    arrays = {k: a for k, a in zip(QP._fields, qp.arguments(), strict=True) if a is not None}
    truth, best = f"proven: the problem is {proven.status}", ""
    if proven.status == "optimal":
        truth = "proven: the optimum is from {} to {}".format(*proven.decimal_bounds())
        arrays["best"], best = proven.values["x"], 'show("the optimum, rounded", best)'
    absent = [f"{key} = None" for key in QP._fields if key not in arrays]
    data, stored = array_lines(arrays)
    options = "".join(f", {key}={literal_text(value)}" for key, value in solver.options.items())
    parts = [
        [
            f"# {remark}"
            for remark in (*remarks, "min x'Px/2 + q'x + r subject to Gx <= h and Ax = b")
        ],
        [
            "import sys",
            "from fractions import Fraction",
            "import numpy as np",
            'sys.path.append(".")',
            f"from {module} import {name} as solve",
        ],
        [*data, *absent, f"r = {standard.constant!r}"],
    ]
    head = "\n\n".join("\n".join(lines) for lines in parts)
    return head + "\n" + MEASURING.format(
        truth=truth, best=best, call=f"solve(*copies{options})"
    ), stored

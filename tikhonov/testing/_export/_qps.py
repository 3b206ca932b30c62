"""A quadratic program in the free QPS format, which is MPS with a section for the Hessian."""

import math

import cvxpy as cp
from scipy import sparse

from tikhonov.convex import StandardForm


def qps_text(problem: cp.Problem, optimum: float | None, remarks: list[str]) -> str | None:
    """cvxpy's standard form, as a minimum. None if the problem needs a cone."""
    standard = StandardForm(problem)
    program, sign = standard.program, -1 if isinstance(problem.objective, cp.Maximize) else 1
    if not program.is_quadratic_program:
        return None
    q, b, A = program.q.tolist(), program.b.tolist(), sparse.csc_array(program.A)
    rows = dict.fromkeys(i for i, right in enumerate(b) if right < math.inf)  # the rest are free
    lines = [f"* {remark}" for remark in remarks]
    if optimum is not None:
        lines.append(f"* The proven minimum is {sign * optimum!r}")
    lines += ["NAME tikhonov", "ROWS", " N cost"]
    lines += [
        f" {'E' if i < program.cones.zero else 'L' if i in rows else 'N'} r{i}"
        for i in range(len(b))
    ]
    lines.append("COLUMNS")
    for j, cost in enumerate(q):
        part = slice(A.indptr[j], A.indptr[j + 1])
        lines.append(f" x{j} cost {cost!r}")
        lines += [
            f" x{j} r{i} {a!r}" for i, a in zip(A.indices[part], A.data[part].tolist(), strict=True)
        ]
    # The right side of the objective's row is minus its constant.
    lines += [
        "RHS",
        f" rhs cost {0.0 - standard.constant!r}",
        *(f" rhs r{i} {b[i]!r}" for i in rows),
    ]
    lines += ["BOUNDS", *(f" FR bound x{j}" for j in range(len(q)))]
    lower = sparse.csc_array(sparse.tril(program.P)).tocoo()
    if lower.nnz:
        entries = zip(lower.col, lower.row, lower.data.tolist(), strict=True)
        lines += ["QUADOBJ", *(f" x{j} x{i} {value!r}" for j, i, value in entries)]
    return "\n".join([*lines, "ENDATA", ""])

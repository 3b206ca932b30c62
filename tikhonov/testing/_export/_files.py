"""Which files a cell becomes."""

import io
import re
from pathlib import Path

import numpy as np

from tikhonov._files import failure_reported, write_atomically
from tikhonov.convex import Solver
from tikhonov.formulations import named_problem
from tikhonov.report import Cell, shown
from tikhonov.testing._export._qp_script import qp_script_text
from tikhonov.testing._export._qps import qps_text
from tikhonov.testing._export._script import script_text
from tikhonov.testing._grid import SweptProblem, digest


def export(
    cell: Cell,
    problem: SweptProblem,
    formulation: str,
    solver: Solver,
    versions: dict[str, str],
    folder: Path,
) -> list[Path]:
    """A function is given the dual, which is what most solve."""
    form = problem.build(problem.formulations[-1] if solver.is_function else formulation)
    written, plain = named_problem(form)[0], cell.plain or cell
    optimum = None if cell.optimum is None else cell.optimum / getattr(form, "to_C_form", 1)
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", cell.name))[:80] + f"_{digest(cell.name)[:4]}"
    found = f"{shown(plain)} right digits" if plain.outcome == "solved" else plain.outcome
    remarks = [
        cell.name,
        f"One plain solve: status {plain.status or 'unknown'}, {found}.",
        ", ".join(f"{name} {version}" for name, version in versions.items()),
    ]
    remarks = [line.encode("unicode_escape").decode() for line in remarks]

    # HiGHS knows a format by the ending, and reads QPS as .mps.
    is_called = solver.is_qp and plain.outcome != "skipped"
    direct = qp_script_text(written, solver, remarks) if is_called else None
    script, arrays = direct or script_text(written, solver, optimum, remarks)
    contents: dict[str, str | bytes | None] = {
        "py": script,
        "qps.mps": qps_text(written, optimum, remarks),
    }
    if arrays:
        np.savez_compressed(archive := io.BytesIO(), **arrays)
        contents["npz"] = archive.getvalue()
    with failure_reported(f"make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{stem}.{end}": content for end, content in contents.items() if content}
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)

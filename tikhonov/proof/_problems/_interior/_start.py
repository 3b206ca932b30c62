"""A first point: Clarabel's last iterate, or the centre of the cones."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tikhonov.convex import ConeProgram, Cones, Scaled, call_clarabel
from tikhonov.model import Matrix
from tikhonov.proof._arithmetic._numbers import floats
from tikhonov.proof._clock import FLOPS, Clock
from tikhonov.proof._problems._cones import Exponential, Power, SecondOrder, Semidefinite
from tikhonov.proof._problems._program import Program

# Clarabel factors a dense matrix with a row for each entry of a semidefinite cone. Past so many,
# Newton's method from the centre is quicker, if the cone has far fewer unknowns than entries.
MAX_SEMIDEFINITE_SIZE = 600

# A first solve tells the optimum's size to about this share of the size that it assumed.
RESOLUTION = 1e-6

# It evens out a matrix itself, unless our scaling narrows the exponents by more than this.
UNEVEN_BITS = 6


class Iterate(NamedTuple):
    """In floats or in balls. The slack s and the multipliers z are strictly inside their cones."""

    x: Any
    s: Any
    z: Any


class Start(NamedTuple):
    iterate: Iterate
    status: str  # the solver's word, which only says which proof to try first


def solved(program: Program, gap: float, clock: Clock) -> Iterator[Start]:
    """In the program's units or in even ones, and then in units that suit its optimum."""
    blocks = semidefinite_blocks(program)
    if any(size > max(MAX_SEMIDEFINITE_SIZE, 4 * unknowns) for size, unknowns in blocks):
        return
    a_step = sum(size**3 for size, _ in blocks) / FLOPS
    rounded, forth, back = _rounded(program)
    options = {f"tol_{name}": gap for name in ("gap_abs", "gap_rel", "feas")} | {
        "max_threads": 1,
        "presolve_enable": False,  # it would leave no multiplier inside the cone for a far bound
        "chordal_decomposition_enable": False,  # likewise
    }

    def start(scaled: Scaled) -> Start:
        clock.tick("solving in floating point", needing=5 * a_step)
        limit = {"time_limit": clock.left / 2}
        status, point, slack, _ = call_clarabel(scaled.program, options | limit)
        (x, z), s = scaled.map_back(point), scaled.slack_back(slack)
        return Start(Iterate(*map(np.nan_to_num, (x, back @ s, forth.T @ z))), status)

    as_it_is = Scaled(rounded, 1.0, np.ones(len(rounded.b)), np.ones(len(rounded.q)))
    evened = Scaled.geometrically(rounded)
    is_uneven = _spread(rounded) > _spread(evened.program) + UNEVEN_BITS
    first, second = (evened, as_it_is) if is_uneven else (as_it_is, evened)
    found, size = start(first), 1.0
    if (
        not found.status.startswith(("optimal", "user"))
        and (other := start(second)).status == "optimal"
    ):
        found = other
    for _ in range(2):
        yield found
        x = found.iterate.x
        value = (
            abs(x @ (rounded.P @ x / 2 + rounded.q)) if found.status.startswith("optimal") else 1
        )
        size = max(value, RESOLUTION * size) if math.isfinite(value) else 1.0
        found = start(Scaled.naturally(rounded, size / max(len(x), 1)))
    yield found


def _spread(program: ConeProgram) -> float:
    """Between the quartiles of its matrix's exponents."""
    sizes = np.abs(program.A.data[program.A.data != 0])
    return float(np.ptp(np.quantile(np.log2(sizes), [0.25, 0.75]))) if len(sizes) else 0.0


def semidefinite_blocks(program: Program) -> list[tuple[int, int]]:
    """The entries of each semidefinite cone, and the unknowns in it."""
    starts, runs = program.A.starts, program.by_cone(np.arange(len(program.b)))
    return [
        (cone.size, len(np.unique(program.A.columns[starts[rows[0]] : starts[rows[-1] + 1]])))
        for cone, run in runs
        if isinstance(cone, Semidefinite)
        for rows in run
    ]


def _rounded(program: Program) -> tuple[ConeProgram, Matrix, Matrix]:
    """In floats and in Clarabel's cones; the map to its rows; and the inverse of that."""
    m = len(program.b)
    roots, turns = np.ones(m), np.zeros(m)  # a diagonal, and the entries on each side of it
    lists: dict[str, list[Any]] = {"soc": [], "psd": [], "exp": [], "p3d": [], "pnd": []}
    for cone, rows in program.by_cone(np.arange(m)):
        if isinstance(cone, SecondOrder):
            lists["soc"] += [cone.size] * cone.count
            roots[rows[:, :2]], turns[rows[:, 0]] = (0.5, -0.5), 0.5  # t, v = (a ± b)/2
        elif isinstance(cone, Semidefinite):
            lists["psd"] += [cone.order] * cone.count
            roots[rows] = np.where(cone.centre, 1, math.sqrt(2))
        elif isinstance(cone, Exponential):
            lists["exp"] += [3] * cone.count
        elif isinstance(cone, Power) and cone.size == 3:
            lists["p3d"] += [float(cone.alpha[0])] * cone.count
        elif isinstance(cone, Power):
            alpha = list(map(float, cone.alpha[:-1]))
            lists["pnd"] += [(*alpha, 1 - sum(alpha))] * cone.count
    soc, psd, exp, p3d, pnd = map(tuple, lists.values())
    cones = Cones(
        program.equations, program.linear - program.equations, soc, psd, len(exp), p3d, pnd
    )
    (i,) = np.nonzero(turns)
    beside = sparse.csr_array((turns[i], (i, i + 1)), (m, m))
    forth = sparse.csr_array(sparse.diags_array(roots) + beside + beside.T)
    back = forth / (forth * forth).sum(axis=0)  # its columns are orthogonal
    A, b = sparse.csr_array(forth @ program.A.floats).sorted_indices(), forth @ floats(program.b)
    return ConeProgram(program.P.floats, floats(program.q), A, b, cones), forth, back

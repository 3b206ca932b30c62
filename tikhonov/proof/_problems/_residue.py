"""Rounding residue in a program's data: what an outcome owes to it, and the program without it."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from tikhonov.model import RESIDUE, Array
from tikhonov.proof._arithmetic._numbers import Numbers, elementwise, floats, zeros
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._problems._outcome import Outcome
from tikhonov.proof._problems._program import Program

# Decimals of up to so many digits are further apart than residue.
DECIMAL_DIGITS = 12
# And so are fractions with denominators up to this, from each other and from most such decimals.
MAX_DENOMINATOR = 1_000

# A point is feasible by accident if residue can move a row by this share of every right side.
ACCIDENT = 1e-3


def sensitivity(program: Program, found: Outcome) -> float:
    """About how far residue could move the optimum; infinite if it could change the status."""
    b, q = floats(program.b), floats(program.q)
    if found.z is not None and found.lower == math.inf:
        z = floats(found.z)
        return 0.0 if -b @ z > 2 * np.abs(z) @ _owed(program.A, b, 0 * q) else math.inf
    if found.ray is not None:
        d, is_curved = floats(found.ray), (program.P @ found.ray).any()
        if is_curved or -q @ d <= RESIDUE * np.abs(q).max() * np.abs(d).sum():
            return math.inf
    if found.x is None:
        return 0.0
    owed = _owed(program.A, b, floats(found.x))
    if _is_accident(program.A, b, owed):
        return math.inf
    if found.z is None:
        return 0.0
    z = floats(found.z)
    pull = np.abs(q) + abs(program.P.floats) @ np.abs(floats(found.x))
    if _is_accident(program.A.T, pull, _owed(program.A.T, pull, z)):
        return math.inf
    return float(np.abs(z) @ owed)


def without_residue(program: Program) -> Program | None:
    """None if there is none. What is residue beside others is zero, and the rest is tidied."""
    A, is_zero = program.A, np.abs(floats(program.b)) <= RESIDUE * _row_sizes(program.A)
    entries = np.where(_is_residue(A), zeros(1), _tidied(A.entries))
    b = np.where(is_zero, zeros(1), _tidied(program.b))
    if np.array_equal(entries, A.entries) and np.array_equal(b, program.b):
        return None
    return replace(program, A=Sparse.of(A.shape, A.rows, A.columns, entries), b=b)


def _owed(A: Sparse, b: Array, x: Array) -> Any:
    """How much of each row of b − Ax may be residue."""
    terms = np.abs(A.floats.data * x[A.columns]) * np.where(_is_residue(A), 1, RESIDUE)
    is_zero = np.abs(b) <= RESIDUE * _row_sizes(A)
    return np.bincount(A.rows, terms, len(b)) + np.abs(b) * np.where(is_zero, 1, RESIDUE)


def _is_accident(A: Sparse, b: Array, owed: Array) -> bool:
    sizes = _row_sizes(A)
    reach = np.abs(b / sizes).max(initial=0)
    return bool(reach > RESIDUE and (owed / sizes).max() > ACCIDENT * reach)


def _row_sizes(A: Sparse) -> Array:
    np.maximum.at(sizes := np.zeros(A.shape[0]), A.rows, np.abs(A.floats.data))
    return np.where(sizes > 0, sizes, 1)


def _is_residue(A: Sparse) -> Any:
    """Of each entry: whether it is rounding in its row, and in its column or beside 1."""
    beside = np.minimum(_row_sizes(A)[A.rows], np.maximum(_row_sizes(A.T), 1)[A.columns])
    return np.abs(A.floats.data) <= RESIDUE * beside


def _tidied(numbers: Numbers) -> Numbers:
    """Each as the short decimal or the simple fraction that it is but for residue, if any."""

    def meant(x: float) -> fmpq | None:
        if not np.isfinite(x):
            return None
        decimal = Fraction(f"{x:.{DECIMAL_DIGITS - 1}e}")
        nearest = min(
            decimal,
            Fraction(x).limit_denominator(MAX_DENOMINATOR),
            key=lambda f: abs(f - Fraction(x)),
        )
        return fmpq(*nearest.as_integer_ratio()) if abs(nearest - x) <= RESIDUE * abs(x) else None

    distinct, position = np.unique(floats(numbers), return_inverse=True)
    tidy = elementwise(meant)(distinct)[position]
    return np.where(np.equal(tidy, None), numbers, tidy)  # type: ignore[call-overload]

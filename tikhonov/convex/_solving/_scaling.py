"""An exact change of units for a cone program, and the way back."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov.convex._program import ConeProgram, Point
from tikhonov.convex._sparse import largest_by_row
from tikhonov.model import RESIDUE, Array, Matrix

# The product of two scales must be finite, though a kernel value may be subnormal.
LARGEST_SCALE = 2.0**500
# cvxpy writes a squared norm with this many variables between it and its argument.
LINKS = 3

GEOMETRIC_PASSES = 20


class Scaled:
    """The program in units in which the solution's entries are about 1.

    A solver's own equilibration looks at the matrix alone and stops at a factor of 1e4. What it
    cannot know is `unit`, a row's share of the optimal value, which says whether C is a price
    that is paid or a wall that is never reached. All factors are powers of two, so nothing is
    rounded.
    """

    def __init__(self, original: ConeProgram, unit: float, rows: Array, columns: Array) -> None:
        self._original, self.unit = original, float(power_of_two(unit))
        self._rows, self._columns = power_of_two(rows), power_of_two(columns)
        self.program = dataclasses.replace(
            original,
            P=rescaled(original.P, self._columns / self.unit, self._columns),
            q=self._columns * original.q / self.unit,
            A=rescaled(original.A, self._rows, self._columns),
            b=self._rows * original.b,
        )

    @classmethod
    def naturally(
        cls, original: ConeProgram, unit: float, wall: float = 1.0, known: Array | None = None
    ) -> "Scaled":
        """From the program, and from the sizes of any unknowns that are `known`; zero if not.

        A variable's price is scaled down to no less than `wall`.
        """
        return cls(original, unit, *_natural_scales(original, unit, wall, known))

    @classmethod
    def geometrically(cls, original: ConeProgram) -> "Scaled":
        """The same whatever its units were (Curtis and Reid 1972). Residue has no say."""
        A, (m, n) = abs(original.A), original.A.shape
        in_row, in_column = _largest(A, np.ones(n)), _largest(sparse.csr_array(A.T), np.ones(m))
        A = sparse.coo_array(A)
        counts = A.data > RESIDUE * np.minimum(in_row[A.row], in_column[A.col])
        i, j, logs = A.row[counts], A.col[counts], np.log2(A.data[counts])
        sizes = np.array([1] * original.cones.linear + original.cones.sizes, dtype=int)
        cone_of, columns = np.repeat(np.arange(len(sizes)), sizes), np.zeros(n)
        for _ in range(GEOMETRIC_PASSES):
            rows = -_means(cone_of[i], logs + columns[j], len(sizes))[cone_of]
            columns = -_means(j, logs + rows[i], n)
        size = _typical(np.exp2(rows) * original.b)
        rows, columns = np.exp2(rows) / size, np.exp2(columns) * size
        prices = np.abs(columns * original.q) + columns**2 * original.P.diagonal()
        return cls(original, _typical(prices), rows, columns)

    def around(self, point: Point) -> "Scaled":
        """Scaled again, now that `point` shows which unknowns are far larger than 1.

        That happens when a few points are huge and the scales were fitted to them. Their own
        rows, or in the dual their columns, give way.
        """
        A, is_equation = abs(self.program.A), np.arange(len(point.z)) < self.program.cones.zero
        columns = np.maximum(np.abs(point.x), 1)
        rows = np.where(is_equation, np.maximum(np.abs(point.z), 1), 1)
        rows_giving = np.maximum(_largest(A, columns), 1)
        columns_giving = np.maximum(_largest(sparse.csr_array(A.T), rows), 1)
        rows, columns = rows / rows_giving, columns / columns_giving
        reach = rows * _largest(A, columns)
        bounds = (np.diff(A.indptr) == 1) & (self.program.b == 0) & (reach > 0)
        rows[bounds] /= reach[bounds]
        rows = _equal_within_cones(self._rows * rows, self.program)
        return Scaled(self._original, self.unit, rows, self._columns * columns)

    def mapped(self, point: Point) -> Point:
        return Point(point.x / self._columns, point.z / self._rows / self.unit)

    def map_back(self, point: Point) -> Point:
        return Point(self._columns * point.x, self.unit * self._rows * point.z)

    def slack_back(self, slack: Array) -> Array:
        return slack / self._rows


def _means(groups: Any, values: Array, count: int) -> Any:
    return np.bincount(groups, values, count) / np.bincount(groups, minlength=count).clip(1)


def _typical(values: Array) -> float:
    """The median of the sizes that are not zero or residue; or 1."""
    sizes = np.abs(values)
    return float(np.median(sizes[sizes > 1e3 * RESIDUE * sizes.max()])) if sizes.any() else 1.0


def _natural_scales(
    program: ConeProgram, unit: float, wall: float, known: Array | None
) -> tuple[Array, Array]:
    """Row and column scales, spread through the matrix from the rows that have a right side.

    A variable is no larger than what moves a scaled row by 1, or the objective by one unit.
    """
    A = abs(program.A)
    with np.errstate(divide="ignore", over="ignore"):
        by_price = wall * unit / np.abs(program.q)
        by_curvature = np.sqrt(unit / np.abs(program.P.diagonal()))
    bounds = np.maximum(np.minimum(by_price, by_curvature), 1 / LARGEST_SCALE)
    # A variable that only names one row's value, to be squared, keeps that row from shrinking.
    is_name = np.isfinite(by_curvature) & (np.bincount(A.indices, minlength=len(bounds)) == 1)
    least_size = np.maximum(_largest(A, np.where(is_name, bounds, 0)), np.abs(program.b))

    bounds = _passed_on(program, bounds)

    # Zero marks a scale that is not known yet.
    rows, columns = _by_right_sides(program), np.zeros(len(bounds))
    if known is not None:
        columns, reach = known.copy(), _largest(A, known)
        rows = np.where(reach > 0, _inverse(np.maximum(reach, least_size)), rows)
    rows = _equal_within_cones(rows, program)
    transposed = sparse.csr_array(A.T)
    while not columns.all():
        reach = _largest(transposed, rows)
        new = (columns == 0) & (reach > 0)
        if new.any():
            columns[new] = np.minimum(bounds[new], _inverse(reach[new]))
        else:
            priced = (columns == 0) & np.isfinite(by_price)
            new = priced if priced.any() else columns == 0
            columns[new] = np.where(np.isfinite(bounds[new]), bounds[new], 1)
        reach = _largest(A, columns)
        new = (rows == 0) & (reach > 0)
        rows[new] = _inverse(np.maximum(reach, least_size)[new])
        rows = _equal_within_cones(rows, program)
    # A bound far beyond a variable's size must not hide the one at zero.
    bounding, bounded, a = program.bounds
    rows[bounding] = _inverse(np.maximum(np.abs(a) * columns[bounded], least_size[bounding]))
    return np.where(rows > 0, rows, 1), columns


def _passed_on(program: ConeProgram, bounds: Array) -> Array:
    """A variable with no price of its own is no larger than a norm of it that has one.

    Otherwise a column of rounding noise would make it huge, and with it the unit of that norm.
    """
    A, cones = abs(program.A), program.cones
    first, linear = A.indptr[:-1], np.arange(len(program.b)) < cones.linear
    links = first[linear & (np.diff(A.indptr) == 2) & (program.b == 0)]  # such as |wⱼ| ≤ tⱼ
    links = links[A.data[links] == A.data[links + 1]]
    heads = cones.linear + np.repeat(np.cumsum(cones.soc) - cones.soc, cones.soc).astype(int)
    within = sparse.coo_array(A[cones.linear : cones.linear + len(heads)])
    for _ in range(LINKS):
        limits = np.full(len(bounds), np.inf)
        for one, other in ((links, links + 1), (links + 1, links)):
            np.minimum.at(limits, A.indices[one], bounds[A.indices[other]])
        radii = (A[heads] @ bounds + np.abs(program.b[heads]))[within.row]
        np.minimum.at(limits, within.col, np.where(radii > 0, radii / within.data, np.inf))
        bounds = np.where(np.isinf(bounds), limits, bounds)
    return bounds


def _by_right_sides(program: ConeProgram) -> Array:
    """A right side at or near zero says nothing of its row, but its constraint's others do.

    Nor does a bound on one side only.
    """
    sizes, ends = np.abs(program.b), np.cumsum(program.blocks)
    for end, count in zip(ends[ends <= program.cones.linear], program.blocks, strict=False):
        block = sizes[end - count : end]
        if count > 1 and block.any():
            np.maximum(block, np.quantile(block[block > 0], 0.75), out=block)
    rows, columns, a = program.bounds
    sizes[rows] = np.nan_to_num(np.abs(a) * program.caps[columns], posinf=0)
    return np.where(sizes > 0, _inverse(sizes), 0)


def _inverse(sizes: Array) -> Array:
    return 1 / np.clip(sizes, 1 / LARGEST_SCALE, LARGEST_SCALE)


def _equal_within_cones(rows: Array, program: ConeProgram) -> Array:
    """A cone is kept only by scaling all its rows alike."""
    sizes = np.array(program.cones.sizes, dtype=int)
    if not len(sizes):
        return rows
    known = np.where(rows > 0, rows, np.inf)[program.cones.linear :]
    least = np.minimum.reduceat(known, np.cumsum(sizes) - sizes)
    return np.concatenate(
        [rows[: program.cones.linear], np.repeat(np.nan_to_num(least, posinf=0), sizes)]
    )


def _largest(A: Matrix, columns: Array) -> Array:
    """Of each row of A, once its columns are scaled."""
    return largest_by_row(A, A.data * columns[A.indices])


def rescaled(A: Matrix, rows: Array, columns: Array) -> Matrix:
    data = A.data * np.repeat(rows, np.diff(A.indptr)) * columns[A.indices]
    return sparse.csr_array((data, A.indices, A.indptr), A.shape)


def power_of_two(values: Any) -> Array:
    return np.asarray(np.exp2(np.round(np.log2(values))))

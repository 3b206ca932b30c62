"""The scale-free yardstick: how large each unknown is, and so each row and the objective.

An unknown's size is its value, unless that is small beside the terms that it is added to. A solver
leaves 1e-10 for a zero, and that is noise, not a size. So:

1. Each active row points from its unknowns to those that *lead* it, with the largest terms. The
   unknowns among which the pointers end keep their values as sizes, if data keep them from zero.
2. Any other unknown gets the least size at which it would have the largest term in one of its rows.
3. Where nothing gives a size, as in min ‖x‖², it is 1.

That changes with the units of a variable, and not with those of a row or of the objective. A row's
constant sets no size while an unknown can, so neither a far bound nor residue changes anything.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from tikhonov.convex._atoms import kind
from tikhonov.convex._cones import outside
from tikhonov.convex._optimality._affine_form import Evaluation, is_residue
from tikhonov.convex._optimality._requirements import Stack
from tikhonov.convex._sparse import largest_by_row, row_of
from tikhonov.model import RESIDUE, Array, Matrix

# A term leads its row if it is at least this share of the largest.
LEADING = 0.1


@dataclass(frozen=True, eq=False)
class Sizes:
    """`rows` and `reach` have a number for each row of the stack."""

    unknowns: Array
    rows: Array  # of its terms, without the constant
    reach: Array  # how much it changes if every unknown moves by its size
    is_assumed: NDArray[np.bool_]  # the unknowns that are measured against 1
    assumes_objective: bool  # whether the objective has one of them


class RowTerms:
    """The terms of every row at a point. A curved atom's slopes are taken over the share `step`."""

    def __init__(self, stack: Stack, at: Evaluation, step: float) -> None:
        self._stack, self._at, self._step = stack, at, step
        self._own = self._reach(np.abs(at.x))
        slopes = sparse.csr_array(self._slopes(), copy=True)
        slopes.data[is_residue(slopes, at.x)] = 0
        slopes.eliminate_zeros()
        self._counts = np.diff(slopes.indptr)
        self._merging = self._active_rows()
        self._links = sparse.csr_array(self._merging @ slopes)

    def sizes(self, *, objective_sets_size: bool = False) -> Sizes:
        """With `objective_sets_size`, the objective too keeps the unknowns from zero."""
        is_source = self._constants > 0
        is_source[0] = objective_sets_size
        # The rows of a semidefinite matrix may each have units of their own.
        is_pointing = np.ones(len(is_source), dtype=bool)
        for each in self._stack.requirements:
            is_pointing[each.rows] = kind(each.constraint) != "psd"
        x = np.abs(self._at.x)
        sizes, is_assumed = _spread(self._links, x, is_source, is_pointing, self._constants)
        reach = self._reach(sizes)
        # Each unknown could lead its row, but not all at once.
        rows = np.maximum(self._own, reach / np.maximum(self._counts, 1))
        assumes_objective = (
            is_assumed.any() and self._reach(sizes * is_assumed)[0] > RESIDUE * reach[0]
        )
        return Sizes(sizes, rows, reach, is_assumed, bool(assumes_objective))

    def widest_rows(self, sizes: Sizes) -> Array:
        """An unknown of no known size may as well be as large as makes its largest term 1.

        One that stands alone in every row has no terms, and may be as large as any other.
        """
        shared = np.diff(self._links.indptr) > 1
        shared[0] = True
        columns = sparse.csr_array(self._links[shared].T)
        largest = largest_by_row(columns, columns.data)
        widest = np.where(
            largest > 0, 1 / largest, sizes.unknowns[~sizes.is_assumed].max(initial=0)
        )
        return self._reach(widest * sizes.is_assumed)

    def _reach(self, sizes: Array) -> Array:
        return np.asarray(self._stack.rows.magnitudes @ self._at.variation(sizes, self._step))

    def _slopes(self) -> Matrix:
        """Of each row in each unknown, through the curved atoms."""
        form, M = self._stack.form, self._stack.rows.magnitudes
        if not form.atoms:
            return M
        allowed = _least_move(M, self._own)
        blocks = []
        for (node, columns, arguments), atom in zip(
            form.atoms[::-1], self._at.atoms[::-1], strict=True
        ):
            block = sparse.csr_array((node.size, form.width))
            own = np.nan_to_num(allowed[columns], posinf=0)
            for k, argument in arguments.items():
                targets, sources, slopes = atom.slopes(k, own)
                J = sparse.csr_array(
                    (np.nan_to_num(slopes, posinf=0), (targets, sources)),
                    (node.size, len(argument.b)),
                )
                block += J @ argument.magnitudes
            allowed = np.minimum(allowed, _least_move(block, own))
            blocks.append(block)
        inward = sparse.vstack(
            [sparse.csr_array((form.unknowns, form.width)), *blocks[::-1]], "csr"
        )
        total = M[:, : form.unknowns]
        while (M := M @ inward).nnz:
            total += M[:, : form.unknowns]
        return total

    def _active_rows(self) -> Matrix:
        """A map that keeps the rows that are not far from their bounds, and joins a cone's rows."""
        rows = self._stack.rows
        values, target = self._at.of(rows).middle, np.arange(len(rows.b))
        for each in self._stack.requirements:
            if each.kind == "inequality":
                slack, constant = values[each.rows], rows.b[each.rows]
                is_far = (slack >= constant / 2) & (constant > 0) & (slack > self._own[each.rows])
                target[each.rows][is_far] = -1
            elif each.has_one_unit:
                slack = -outside(each.constraint, each.parts(values)).ravel()
                constant = each.by_cone(np.abs(rows.b), np.maximum)
                is_far = (slack >= constant / 2) & (slack > each.by_cone(self._own, np.maximum))
                is_far &= constant > 0
                target[each.rows] = np.where(is_far[each.cones], -1, each.rows.start + each.cones)
        kept = np.flatnonzero(target >= 0)
        return sparse.csr_array((np.ones(len(kept)), (target[kept], kept)), (len(target),) * 2)

    @cached_property
    def _constants(self) -> Array:
        """Of each active row that keeps its unknowns from zero, or that they have reached."""
        origin = Evaluation(self._stack.form, np.zeros_like(self._at.x))
        values = origin.of(self._stack.rows).middle
        constants = np.where(self._own >= self._step * np.abs(values), np.abs(values), 0)
        for each in self._stack.requirements:
            if each.kind == "cone":
                miss = outside(each.constraint, each.parts(values))
                miss = (miss - RESIDUE * each.by_cone(np.abs(values)))[each.cones]
            else:
                miss = np.abs(values[each.rows]) if each.kind == "equation" else -values[each.rows]
            constants[each.rows] = np.fmax(constants[each.rows], miss)
        constants = largest_by_row(
            self._merging, np.nan_to_num(constants[self._merging.indices], posinf=1)
        )
        constants[0] = 0
        return np.where(constants > RESIDUE * max(1, constants.max()), constants, 0)


def _spread(
    links: Matrix, x: Array, is_source: Any, is_pointing: Any, constants: Array
) -> tuple[Array, NDArray[np.bool_]]:
    """The sizes, and which of them rest on the assumption of 1."""
    rows, columns, n = row_of(links), links.indices, len(x)
    terms = links.data * x[columns]
    leads = terms >= LEADING * largest_by_row(links, terms)[rows]
    # The nodes are the unknowns, the rows, and one that points to the sources.
    root, (sources,) = n + len(is_source), np.nonzero(is_source)
    points = is_pointing[rows]
    tails = np.r_[columns[points], n + rows[leads], np.full(len(sources), root)]
    heads = np.r_[n + rows[points], columns[leads], n + sources]
    graph = sparse.csr_array((np.ones(len(tails)), (tails, heads)), (root + 1,) * 2)
    _, groups = connected_components(graph, connection="strong")
    is_last = ~np.isin(groups[:n], groups[tails][groups[tails] != groups[heads]])
    is_reached = np.isin(np.arange(n), breadth_first_order(graph, root, return_predecessors=False))
    sizes = np.where(is_last & is_reached & (x > 0), x, np.inf)

    def row_sizes(counted: Array | bool) -> Array:
        is_known = counted & np.isfinite(sizes[columns])
        return largest_by_row(links, np.where(is_known, links.data * sizes[columns], 0))

    while True:
        offers = np.maximum(x, _least_move(links, row_sizes(leads)))
        if not (is_better := offers < sizes / 2).any():
            # A group that no data reach takes after any neighbour, or else after the constants.
            offers = np.zeros(n)
            np.maximum.at(
                offers, columns, np.maximum(row_sizes(True), constants)[rows] / links.data
            )
            is_better, offers = is_last & np.isinf(sizes) & (offers > 0), np.maximum(x, offers)
        if not is_better.any():
            return np.where(np.isinf(sizes), np.maximum(x, 1), sizes), np.isinf(sizes)
        sizes[is_better] = offers[is_better]


def _least_move(M: Matrix, changes: Array) -> Array:
    """For each column, the least move that changes one of its rows by that row's number."""
    moves, wanted = np.full(M.shape[1], np.inf), changes[row_of(M)]
    np.fmin.at(moves, M.indices, np.where(wanted > 0, wanted / M.data, np.inf))
    return moves

"""A cvxpy problem as an exact program, and the way back to its variables and multipliers."""

from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from flint import fmpq

from tikhonov._errors import InputError
from tikhonov._limits import MAX_PROVEN_ENTRIES
from tikhonov.convex import (
    Values,
    cone_numbers,
    kind,
    kind_of,
    nodes,
    own_domain,
    parts_of,
    squared,
    stored_numbers,
)
from tikhonov.model import Array, Indices
from tikhonov.proof._arithmetic._numbers import Numbers, floats, rational, rationals
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._cones import (
    Cone,
    Exponential,
    Nonnegative,
    Power,
    SecondOrder,
    Semidefinite,
)
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._reading._epigraphs import Epigraphs
from tikhonov.proof._problems._reading._expressions import BEYOND_ALL, Reader

RESCALED = "The exponents of a power cone are divided by their sum, which is 1 but for rounding."

# That in which solvers take them.
ORDER = Nonnegative, SecondOrder, Semidefinite, Exponential, Power


class Run(NamedTuple):
    """Rows of the program that come from one constraint."""

    constraint: Any
    cone: Cone | None  # None for equations
    rows: Sparse  # as combinations of the entries of the constraint's parts


class ExactProblem:
    """Of a problem from `convex_form`. `program` is it as a minimum, given `assumptions`."""

    def __init__(self, problem: cp.Problem, clock: Clock) -> None:
        if (size := stored_numbers(problem)) > MAX_PROVEN_ENTRIES:
            raise InputError(
                f"the problem has {size:,} numbers and unknowns, and a proof takes at most "
                f"{MAX_PROVEN_ENTRIES:,}. Use tk.check_problem."
            )
        self._problem, epigraphs = problem, Epigraphs(problem, clock)
        self._exponents, self._assumed = epigraphs.exponents, epigraphs.assumptions
        reduced = epigraphs.problem
        variables = list({v.id: v for v in (*problem.variables(), *reduced.variables())}.values())
        squares = {n.id: n for n in nodes(reduced.objective.expr) if squared(n) is not None}
        self._reader = reader = Reader(variables, list(squares.values()), clock)
        constraints = [*reduced.constraints, *(c for v in variables for c in own_domain(v))]

        found = []
        for constraint in {c.id: c for c in constraints}.values():
            g = Sparse.stacked(reader.width, list(map(reader.read, parts_of(constraint))))
            found += [(run, run.rows @ g) for run in self._runs(constraint, g)]
        found.sort(key=lambda pair: _rank(pair[0].cone))
        self._runs_in_order = [run for run, _ in found]
        rows = Sparse.stacked(reader.width, [g for _, g in found]).T
        objective, n = reader.read(reduced.objective.expr).dense()[0], reader.one
        self.program = Program(
            P=reader.hessian(objective),
            q=objective[:n],
            r=objective[n],
            A=-rows[:n].T,
            b=rows[[n]].dense()[0],
            equations=sum(run.rows.shape[0] for run, _ in found if run.cone is None),
            cones=_merged([run.cone for run, _ in found if run.cone is not None]),
        )
        self.assumptions = tuple(dict.fromkeys([*self._assumed, *reader.assumptions]))

    def values(self, x: Numbers | None, z: Numbers | None) -> Values:
        """Rounded to floats, and with cvxpy's signs."""
        values = Values({}, {})
        if x is not None:
            rounded = np.append(floats(x), 0)
            for variable in self._problem.variables():
                values.variables[variable.id] = np.asarray(
                    rounded[self._reader.unknowns[variable.id]]
                )
        if z is not None:
            flat: dict[int, Array] = {}
            ends = np.cumsum([run.rows.shape[0] for run in self._runs_in_order], dtype=int)
            for run, part in zip(self._runs_in_order, np.split(floats(z), ends), strict=False):
                key = run.constraint.id
                flat[key] = flat.get(key, 0) + run.rows.floats.T @ part
            for constraint in self._problem.constraints:
                parts = parts_of(constraint)
                pieces = np.split(flat[constraint.id], np.cumsum([g.size for g in parts]))
                shaped = [piece.reshape(g.shape) for g, piece in zip(parts, pieces, strict=False)]
                values.multipliers[constraint.id] = shaped
        return values

    def _runs(self, constraint: Any, g: Sparse) -> list[Run]:
        def run(cone: Cone | None, *terms: tuple[Any, Any]) -> Run:
            """Each term is the entries that the rows take, and a factor for each column."""
            rows = [_picking(g.shape[0], entries, factors) for entries, factors in terms]
            return Run(constraint, cone, sum(rows[1:], rows[0]))

        everything = np.arange(g.shape[0])
        if kind_of(constraint) == "equation":
            return [run(None, (everything, 1))]
        if kind_of(constraint) == "inequality":
            is_bound = g.columns == self._reader.one
            kept = np.delete(everything, g.rows[is_bound][g.entries[is_bound] > BEYOND_ALL])
            return [run(Nonnegative(len(kept), 1), (kept, 1))]
        if kind(constraint) == "psd":  # of the symmetric part
            order = constraint.args[0].shape[-1]
            stack, (i, j) = everything.reshape(-1, order, order), np.tril_indices(order)
            cone = Semidefinite(len(stack), len(i))
            return [run(cone, (stack[:, i, j], 0.5), (stack[:, j, i], 0.5))]
        table = _entries_by_cone(constraint)
        count, size = table.shape
        if kind(constraint) == "expcone":
            return [run(Exponential(count, size), (table, 1))]
        if kind(constraint) == "rsoc":  # ‖x‖² ≤ 2tu
            return [run(SecondOrder(count, size), (table, [2] + [1] * (size - 1)))]
        if kind(constraint) == "soc":
            t_and_u, v = table[:, [0, 0, *range(2, size)]], table[:, [1] * size]
            return [run(SecondOrder(count, size), (t_and_u, 1), (v, [1, -1] + [0] * (size - 2)))]
        alphas = self._alphas(constraint, table)
        return [
            run(Power(int(is_alike.sum()), size, alpha), (table[is_alike], 1))
            for alpha in dict.fromkeys(alphas)
            if (is_alike := np.array([other == alpha for other in alphas])).any()
        ]

    def _alphas(self, constraint: Any, table: Indices) -> list[tuple[fmpq, ...]]:
        if constraint.id in self._exponents:
            return [tuple(self._exponents[constraint.id])] * len(table)
        given = np.asarray(constraint.alpha.value, dtype=float).ravel()
        if kind(constraint) == "powcone3d":
            return [(a, 1 - a) for a in map(rational, np.broadcast_to(given, len(table)))]
        weights = rationals(given[table[:, :-1]])
        if any(total != 1 for total in weights.sum(axis=1)):
            self._assumed.append(RESCALED)
        return [tuple(row / row.sum()) for row in weights]


def _entries_by_cone(constraint: Any) -> Indices:
    """A row for each cone, with its entries among those of all the parts."""
    numbers = np.concatenate([each.ravel() for each in cone_numbers(constraint)])
    return np.argsort(numbers, kind="stable").reshape(numbers.max() + 1, -1)


def _picking(width: int, entries: Indices, factors: Any) -> Sparse:
    factors = rationals(np.broadcast_to(np.asarray(factors, dtype=float), entries.shape))
    rows = np.arange(entries.size)
    return Sparse.of((entries.size, width), rows, entries.ravel(), factors.ravel())


def _rank(cone: Cone | None) -> tuple[Any, ...]:
    if cone is None:
        return (-1,)
    return ORDER.index(type(cone)), cone.size, getattr(cone, "alpha", ())


def _merged(cones: list[Cone]) -> tuple[Cone, ...]:
    runs = (list(run) for _, run in groupby(cones, _rank))
    merged = (replace(run[0], count=sum(cone.count for cone in run)) for run in runs)
    return tuple(cone for cone in merged if cone.count)

"""The way back in numbers: from a solved dual to the primal's variables and multipliers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError
from tikhonov.duality._work import Work
from tikhonov.model import Array, dense
from tikhonov.symbols import Data, Expr, Given, Symbol


@dataclass(frozen=True)
class Numbers:
    """A cvxpy problem, and the value there of each datum and size."""

    problem: cp.Problem
    values: Mapping[Any, Any]


def recover(work: Work, dual: cp.Problem, here: Numbers) -> None:
    source, symbolic, primal = work.source, work.problem, here.problem
    by_name = {v.name(): v for v in dual.variables()}
    leaves = {v: by_name[name] for v, name in source.names.items()}
    for written, c in zip(source.dual.constraints, dual.constraints, strict=False):
        leaves |= zip(written.multipliers, convex.multipliers(c), strict=True)
    if dual.status not in cp.settings.SOLUTION_PRESENT:
        cause = (
            "Solve it first" if dual.status is None else f"The solver's word was {dual.status!r}"
        )
        raise InputError(f"the dual holds no optimum. {cause}.")
    values = dict(here.values)
    values |= {s: laid_out(leaf.value, s) for s, leaf in leaves.items() if leaf.value is not None}

    def value_of(e: Expr) -> Array:
        return source.value_of(source.dual.resolved(e), values)

    found = convex.Values({}, {})
    for variable, e in zip(primal.variables(), symbolic.variables, strict=True):
        found.variables[variable.id] = value_of(e).reshape(variable.shape, order="F")
    for k, (c, own) in enumerate(zip(primal.constraints, symbolic.multipliers, strict=True)):
        parts = [
            value_of(Expr.of(m)).T if m in symbolic.turned else value_of(Expr.of(m)) for m in own
        ]
        if k in symbolic.rows:  # an infinite bound has no price
            whole = np.zeros(np.shape(symbolic.rows[k]))
            whole.T[symbolic.rows[k].T] = parts[0]
            parts = [whole]
        pairs = zip(parts, convex.multipliers(c), strict=True)
        found.multipliers[c.id] = [part.reshape(leaf.shape, order="F") for part, leaf in pairs]
    convex.hold(primal, found)
    convex.record(primal, dual.status, float(np.asarray(dual.value)))


def numbers_of(given: Given, values: Data) -> dict[Any, Any]:
    """By symbol, with the sizes."""
    numbers = {symbol: laid_out(values[name], symbol) for name, symbol in given.symbols.items()}
    return numbers | {given.sizes[name]: n for name, n in given.sizes_of(values).items()}


def laid_out(value: Any, symbol: Symbol) -> Array:
    """In the shape of its symbol, which has no axis of length 1 unless a size is 1."""
    array, rank = np.asarray(dense(value), dtype=float), len(getattr(symbol, "shape", ()))
    if array.ndim == rank:
        return array
    return array.squeeze() if rank == 2 else array.reshape((-1,) * rank, order="F")

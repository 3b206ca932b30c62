"""Conditions that hold only where others do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError

COMPARISON = cp.constraints.Equality | cp.constraints.Inequality


@dataclass(frozen=True)
class Strict:
    inequality: cp.Constraint


@dataclass(frozen=True)
class Implication:
    premises: tuple[cp.Constraint | Strict, ...]
    conclusion: cp.Constraint


def strictly(inequality: cp.Constraint) -> Strict:
    """A premise of `implies`, with < for <=. cvxpy itself has no strict inequalities.

    Parameters
    ----------
    inequality : cvxpy.Constraint
        Written with <= or >=.
    """
    if not isinstance(inequality, cp.constraints.Inequality):
        raise InputError("strictly takes an inequality, such as at['alpha'] >= 0.")
    return Strict(inequality)


def implies(premises: Any, conclusion: cp.Constraint) -> Implication:
    """A condition for `check_conditions`: in each entry, the conclusion holds if the premises do.

    Parameters
    ----------
    premises : comparison, or list of them
        Each is a cvxpy comparison, one inside `strictly`, or a NumPy mask.
    conclusion : cvxpy.Constraint

    Examples
    --------
    >>> def conditions(at):
    ...     free = [tk.strictly(at["alpha"] >= 0), tk.strictly(at["alpha"] <= at["C"])]
    ...     return {"free vectors have no slack": tk.implies(free, at["xi"] == 0)}
    """
    listed = tuple(
        Strict(cp.Constant(1.0 * each) >= 0.5) if getattr(each, "dtype", None) == np.bool_ else each
        for each in (premises if isinstance(premises, Sequence) else [premises])
    )
    if not listed or not all(isinstance(each, COMPARISON | Strict) for each in listed):
        raise InputError("a premise must compare cvxpy expressions, as at['alpha'] == 0 does.")
    if not isinstance(conclusion, COMPARISON):
        raise InputError(
            "a conclusion must compare cvxpy expressions with ==, <= or >=. It cannot be strict, "
            "as no computed optimum could refute that."
        )
    return Implication(listed, conclusion)

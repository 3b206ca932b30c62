"""How far a user's conditions are missed, and how far they may be."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError
from tikhonov.model import Array, Enclosure, dense
from tikhonov.report import Check, Status
from tikhonov.verification._implications import COMPARISON, Implication, Strict
from tikhonov.verification._judge import judge

# A condition may miss by this many times the most that a move of the optimum changes it.
DEVIATIONS = 4

UNSTEADY = (
    "Which entries it speaks of changes within the solver's accuracy, so a miss shows nothing. "
    "Write it with tk.implies."
)


class Miss(NamedTuple):
    amount: Array  # above zero where an inequality is missed
    relation: Literal["=", "≤", "<"]
    size: Array  # of the sides

    @property
    def residual(self) -> Array:
        return np.abs(self.amount) if self.relation == "=" else self.amount


Misses = dict[str, list[Miss]]  # by name: that of the conclusion, and then those of any premises


def misses_of(conditions: Any) -> Misses:
    if not isinstance(conditions, Mapping) or not conditions:
        raise InputError('`conditions` must return a dict, such as {"name": left == right}.')
    misses = {}
    for name, condition in conditions.items():
        is_implication = isinstance(condition, Implication)
        parts = [condition.conclusion, *condition.premises] if is_implication else [condition]
        misses[str(name)] = own = [_miss(name, part) for part in parts]
        if len({miss.amount.shape for miss in own} - {()}) > 1:
            shapes = " and ".join(str(miss.amount.shape) for miss in own)
            raise InputError(f"The parts of {name!r} have the shapes {shapes}, which differ.")
    return misses


def judged(
    misses: Misses, moved: Callable[[float], list[Misses]], accuracy: float, slight: float
) -> tuple[Check, ...]:
    """`moved(share)` gives the misses after moves of that share of the accuracy."""
    checks, moved = [], cache(moved)
    for name, own in misses.items():
        others = [other.get(name, []) for other in moved(1.0)]
        is_steady, share = all(_is_alike(own, other) for other in others), 1.0
        if not is_steady:
            others, share = [other.get(name, []) for other in moved(slight)], slight
        alike = [own, *(other for other in others if _is_alike(own, other))]
        tolerance, *allowances = (
            _tolerance(each, share, accuracy) for each in zip(*alike, strict=True)
        )
        # An entry such as log 0 is within the accuracy of one that is finite, and could be any.
        is_finite = [np.isfinite(each[0].amount) for each in alike]
        applies = is_finite[0] | ~np.any(is_finite, axis=0)
        for premise, allowed in zip(own[1:], allowances, strict=True):
            is_strict = premise.relation == "<"
            applies = applies & (
                premise.residual < -allowed if is_strict else premise.residual <= allowed
            )
        if applies.any():
            residual = np.where(applies, own[0].residual, 0)
            check = judge(name, "", Enclosure.of(residual), np.where(applies, tolerance, 0))
            if check.status == Status.FAIL and not is_steady:
                check = replace(check, status=Status.INCONCLUSIVE, detail=UNSTEADY)
            checks.append(check)
    return tuple(checks)


def _is_alike(one: list[Miss], other: list[Miss]) -> bool:
    return [miss.amount.shape for miss in one] == [miss.amount.shape for miss in other]


def _tolerance(misses: tuple[Miss, ...], share: float, accuracy: float) -> Array:
    """The first is at the optimum. Even where nothing of that enters, the sides are rounded."""
    changes = [np.abs(other.amount - misses[0].amount) for other in misses]
    return np.asarray(DEVIATIONS * np.fmax.reduce(changes) / share + accuracy * misses[0].size)


def _miss(name: str, part: Any) -> Miss:
    condition = part.inequality if isinstance(part, Strict) else part
    is_cone = isinstance(condition, cp.constraints.cones.Cone)
    if not (is_cone or isinstance(condition, COMPARISON)) or condition.variables():
        raise InputError(
            f"The condition {name!r} must compare cvxpy constants with ==, <= or >=, so that "
            "its miss can be measured. Write it with at[name], not with its .value."
        )
    sides = [np.asarray(dense(side.value), dtype=float) for side in condition.args]
    if is_cone:
        size = np.array(max(np.abs(side).max() for side in sides))
        return Miss(convex.outside(condition, sides), "≤", size)
    left, right = sides
    is_equation = isinstance(condition, cp.constraints.Equality)
    relation: Any = "=" if is_equation else "<" if isinstance(part, Strict) else "≤"
    return Miss(np.asarray(left - right), relation, np.minimum(np.abs(left), np.abs(right)))

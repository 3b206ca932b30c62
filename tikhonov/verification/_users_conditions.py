"""Conditions that somebody wrote as cvxpy comparisons, judged at a problem's optimum."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError
from tikhonov.formulations import named_problem
from tikhonov.model import Enclosure
from tikhonov.report import Check
from tikhonov.verification._check_problem import answer_checks
from tikhonov.verification._judge import all_pass, judge

Stated = Callable[[Mapping[str, Any]], Any]

# Random moves of the optimum. A condition may miss by a few times the most that one changes it.
MOVES, DEVIATIONS = 6, 4


class At(dict[str, Any]):
    """Values by name. It gives them as cvxpy constants, and notes which were asked for."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{name!r} is no variable or constraint; there are {', '.join(self)}")
        self.read[name] = super().__getitem__(name)
        return cp.Constant(self.read[name])


def named_leaves(built: Any) -> dict[str, Any]:
    """Variables and multipliers by name; and in a Formulation, whatever has a declared role."""
    problem, names = named_problem(built)
    roles = vars(built.roles) if hasattr(built, "roles") else {}
    leaves = {name: roles.get(name) for name in ("w", "c", "b", "alpha", "xi", "zeta")}
    for constraint in problem.constraints:
        parts = convex.multipliers(constraint)
        suffixes = [""] if len(parts) == 1 else [f"[{k}]" for k in range(len(parts))]
        leaves |= {names[constraint] + s: part for s, part in zip(suffixes, parts, strict=True)}
    leaves |= {names[variable]: variable for variable in problem.variables()}
    return {k: leaf for k, leaf in leaves.items() if leaf is not None and leaf.value is not None}


class JudgedConditions(NamedTuple):
    checks: tuple[Check, ...]
    read: dict[str, Any]  # the values that the conditions asked for
    size: float  # of the objective's terms
    is_sure: bool  # the optimum is good enough for these checks to count


def judge_conditions(
    stated: Stated, built: Any, solvable: cp.Problem, rtol: float
) -> JudgedConditions:
    """At the optimum of `solvable`, a form of `built`, which is left holding it.

    A condition may miss by as much as moving each value by its accuracy changes it.
    """
    written, names = named_problem(built)
    first = convex.best_answer(solvable)
    appraisal = convex.Appraisal(solvable, names, first.values, rtol, is_optimal=True)
    size = float(appraisal.sizes.rows[0]) or 1.0
    answer = convex.best_answer(solvable, size, enough=rtol**2 * size, rtol=0)
    # Variables are right only to the root of the gap.
    accuracy = max(rtol, min(answer.doubt / size, rtol) ** 0.5)

    convex.hold(written, appraisal.natural_sizes())
    natural = {id(leaf): leaf.value for leaf in convex.leaves(written)}
    convex.hold(written, answer.values)
    checks, read = _judged(stated, named_leaves(built), natural, accuracy)
    is_sure = answer.doubt <= rtol * size and all_pass(checks)
    if not is_sure:
        measured = convex.Appraisal(solvable, names, answer.values, rtol)
        rows, optimality, prices = answer_checks(measured, answer.values)
        is_sure = all_pass([*rows, optimality, *prices])
    checks = tuple(replace(check, solver=answer.solver) for check in checks)
    return JudgedConditions(checks, read, size, is_sure)


def _judged(
    stated: Stated, leaves: dict[str, Any], natural: dict[int, Any], accuracy: float
) -> tuple[tuple[Check, ...], dict[str, Any]]:
    random = np.random.default_rng(0)
    at = At({name: np.array(leaf.value) for name, leaf in leaves.items()})
    sizes = {
        name: np.maximum(
            np.abs(value),
            np.reshape(natural[id(leaves[name])], value.shape)
            if id(leaves[name]) in natural
            else np.abs(value).max(),
        )
        for name, value in at.items()
    }
    misses, moved = _misses(stated, at), []
    for _ in range(MOVES):
        steps = {name: random.normal(size=np.shape(size)) * size for name, size in sizes.items()}
        moved.append(_misses(stated, At({k: v + accuracy * steps[k] for k, v in at.items()})))
    checks = []
    for name, (miss, is_equation, size) in misses.items():
        changes = [np.abs(other.get(name, misses[name])[0] - miss) for other in moved]
        # Even where nothing of the optimum enters, the two sides are rounded.
        tolerance = DEVIATIONS * np.nanmax(changes, axis=0) + accuracy * size
        residual = Enclosure.of(np.abs(miss) if is_equation else miss)
        checks.append(judge(str(name), "", residual, tolerance))
    return tuple(checks), at.read


def _misses(stated: Stated, at: At) -> dict[str, Any]:
    """By name: how far each is off, whether it is an equation, and the size of its sides."""
    conditions, kinds, misses = stated(at), cp.constraints, {}
    if not isinstance(conditions, Mapping) or not conditions:
        raise InputError('`conditions` must return a dict, such as {"name": left == right}.')
    for name, condition in conditions.items():
        is_relation = isinstance(condition, kinds.Equality | kinds.Inequality)
        if not is_relation or condition.variables():
            raise InputError(
                f"The condition {name!r} must compare cvxpy constants with ==, <= or >=, so that "
                "its miss can be measured. Write it with at[name], not with its .value."
            )
        left, right = (np.asarray(side.value, dtype=float) for side in condition.args)
        size = np.minimum(np.abs(left), np.abs(right))
        misses[name] = left - right, isinstance(condition, kinds.Equality), size
    return misses

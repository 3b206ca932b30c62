"""Conditions that somebody wrote as cvxpy comparisons, judged at a problem's optimum."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError
from tikhonov.formulations import named_problem
from tikhonov.report import Check
from tikhonov.verification._check_problem import answer_checks
from tikhonov.verification._judge import all_pass
from tikhonov.verification._misses import Misses, judged, misses_of

Stated = Callable[[Mapping[str, Any]], Any]

# Random moves of the optimum, each of which is made both ways.
MOVES = 5

# A mask that a move changes may stand one that is this share of it.
SLIGHT = 1e-3


class At(dict[str, Any]):
    """Values and data by name. It gives them as cvxpy constants, and notes the values read."""

    def __init__(self, values: dict[str, Any], data: Mapping[str, Any]) -> None:
        super().__init__({**data, **values})
        self._values, self._data = values, data
        self.read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{name!r} is no variable or constraint; there are {', '.join(self)}")
        if name not in self._values:
            return self._data[name]
        if name in self._data:
            raise KeyError(f"{name!r} is a datum, and also a variable or constraint; rename that")
        self.read[name] = self._values[name]
        return cp.Constant(self.read[name])


def named_leaves(built: Any) -> dict[str, Any]:
    """Variables and multipliers by name; and in a Formulation, whatever has a declared role."""
    problem, names = named_problem(built)
    roles = vars(built.roles) if hasattr(built, "roles") else {}
    leaves = {name: roles.get(name) for name in ("w", "c", "b", "alpha", "xi", "zeta")}
    for constraint in problem.constraints:
        leaves |= zip(names.of_multipliers(constraint), convex.multipliers(constraint), strict=True)
    leaves |= {names[variable]: variable for variable in problem.variables()}
    return {k: leaf for k, leaf in leaves.items() if leaf is not None and leaf.value is not None}


class JudgedConditions(NamedTuple):
    checks: tuple[Check, ...]  # none for a condition that speaks of no entry here
    names: tuple[str, ...]  # of all the conditions
    read: dict[str, Any]  # the values that the conditions asked for
    size: float  # of the objective's terms
    is_sure: bool  # the optimum is good enough for these checks to count


class Optimum(NamedTuple):
    answer: convex.Answer
    size: float  # of the objective's terms
    natural: dict[int, Any]  # the size of each leaf, by its id


def judge_conditions(
    stated: Stated,
    built: Any,
    solvable: cp.Problem,
    rtol: float,
    data: Mapping[str, Any],
    companion: tuple[cp.Problem, dict[str, cp.Variable]] | None = None,
) -> JudgedConditions:
    """At the optimum of `solvable`, a form of `built`, which is left holding it.

    A condition may miss by as much as moving each value by its accuracy changes it. A `companion`
    is another problem, and those of its variables that the conditions read too.
    """
    written, names = named_problem(built)
    optima = [own := _optimum(solvable, written, names, rtol)]
    leaves, natural = named_leaves(built), own.natural
    if companion is not None:
        other, variables = companion
        ready = convex.convex_form(other, convex.Names(other))
        optima.append(_optimum(ready, other, convex.Names(other), rtol))
        leaves, natural = leaves | variables, natural | optima[-1].natural
    doubt = max(each.answer.doubt / each.size for each in optima)
    # Variables are right only to the root of the gap.
    accuracy = max(rtol, min(doubt, rtol) ** 0.5)

    at = At(values := {name: np.array(leaf.value) for name, leaf in leaves.items()}, data)
    sizes = {name: _size(leaves[name], natural) for name in values}
    misses = misses_of(stated(at))

    def moved(share: float) -> list[Misses]:
        found, random = [], np.random.default_rng(0)
        for _ in range(MOVES):
            steps = {k: random.normal(size=np.shape(size)) * size for k, size in sizes.items()}
            for way in (share * accuracy, -share * accuracy):
                there = At({k: value + way * steps[k] for k, value in values.items()}, data)
                try:
                    found.append(misses_of(stated(there)))
                except InputError:  # such as for a mask that has become empty
                    found.append({})
        return found

    checks = judged(misses, moved, accuracy, SLIGHT)
    is_sure = doubt <= rtol and all_pass(checks)
    if not is_sure and all(each.answer.doubt <= rtol * each.size for each in optima[1:]):
        measured = convex.Appraisal(solvable, names, own.answer.values, rtol)
        rows, optimality, prices = answer_checks(measured, own.answer.values)
        is_sure = all_pass([*rows, optimality, *prices])
    checks = tuple(replace(check, solver=own.answer.solver) for check in checks)
    return JudgedConditions(checks, tuple(misses), at.read, own.size, is_sure)


def _optimum(
    solvable: cp.Problem, written: cp.Problem, names: convex.Names, rtol: float
) -> Optimum:
    first = convex.best_answer(solvable)
    appraisal = convex.Appraisal(solvable, names, first.values, rtol, is_optimal=True)
    size = float(appraisal.sizes.rows[0]) or 1.0
    answer = convex.best_answer(solvable, size, enough=rtol**2 * size, rtol=0)
    convex.hold(written, appraisal.natural_sizes())
    natural = {id(leaf): leaf.value for leaf in convex.leaves(written)}
    convex.hold(written, answer.values)
    return Optimum(answer, size, natural)


def _size(leaf: Any, natural: dict[int, Any]) -> Any:
    value = np.abs(np.array(leaf.value))
    own = np.reshape(natural[id(leaf)], value.shape) if id(leaf) in natural else value.max()
    return np.maximum(value, own)

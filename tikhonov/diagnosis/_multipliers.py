"""Why the multipliers of an optimal point are wrong: another sign convention, or a factor."""

from collections.abc import Callable, Iterator

import numpy as np

from tikhonov import convex
from tikhonov.convex import Appraisal
from tikhonov.model import Array

Multipliers = dict[int, list[Array]]  # by a constraint's id

SHOWN_CONSTRAINTS = 3
CONVENTION = (
    "cvxpy's Lagrangian is f + λ (left − right) for == and <=, with −f for a maximum, so no "
    "inequality has a negative multiplier."
)


def multiplier_diagnosis(
    appraisal: Appraisal, given: Multipliers, are_right: Callable[[Multipliers], bool]
) -> str:
    """Each sentence is said only after the multipliers that it describes have passed."""
    best = appraisal.estimate.multipliers
    ours = {
        key: best[key] if best else [0 * part for part in parts] for key, parts in given.items()
    }
    names, variables = appraisal.stack.names, appraisal.stack.problem.variables()
    subject = f"{names[variables[0]]} is" if len(variables) == 1 else "The variables are"
    sentences = [f"{subject} optimal, and only the multipliers are wrong."]
    for factors in _factors(appraisal, given, ours):
        if are_right({key: [factors[key] * part for part in given[key]] for key in given}):
            sentences.append(_described(appraisal, factors))
            ours = {key: [factors[key] * part for part in given[key]] for key in given}
            break
    else:
        if not are_right(ours):
            return sentences[0]
    shown = [
        f"{_numbers(ours[c.id])} for {names[c]}"
        for c in appraisal.stack.problem.constraints
        if c.id in given and not np.allclose(_flat(ours[c.id]), _flat(given[c.id]), 1e-4, 0)
    ]
    more = ", and so on" if len(shown) > SHOWN_CONSTRAINTS else ""
    return " ".join([*sentences, f"Right ones are {', '.join(shown[:SHOWN_CONSTRAINTS])}{more}."])


def _factors(
    appraisal: Appraisal, given: Multipliers, ours: Multipliers
) -> Iterator[dict[int, float]]:
    """By constraint, what the given ones might have to be multiplied by, simplest first."""
    constraints = appraisal.stack.problem.constraints
    is_equation = {c.id: convex.kind_of(c) == "equation" for c in constraints if c.id in given}
    signs = [
        {key: on_equations if is_equation[key] else on_others for key in given}
        for on_equations, on_others in ((-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0))
    ]
    candidates = signs[:3]
    right = _flat([part for key in given for part in ours[key]])
    for sign in signs[3], signs[1]:
        factor = _ratio(right, _flat([sign[key] * part for key in given for part in given[key]]))
        candidates.append({key: factor * sign[key] for key in given})
    # Where the multipliers are not unique, ours do not show the factor.
    candidates += [dict.fromkeys(given, factor) for factor in (2.0, 0.5, -2.0, -0.5)]
    candidates.append({key: _ratio(_flat(ours[key]), _flat(given[key])) for key in given})
    for k, factors in enumerate(candidates):
        if factors not in candidates[:k] and set(factors.values()) != {1.0}:
            yield factors


def _ratio(right: Array, given: Array) -> float:
    """By least squares, or a round number that is as near as a solver gets; 1 if there is none."""
    ratio = float(right @ given / (given @ given)) if given.any() else 1.0
    if not np.abs(ratio * given).max() > np.abs(right).max() / 2 > 0:
        return 1.0
    rounded = 1 / float(f"{1 / ratio:.2g}")
    return rounded if abs(rounded / ratio - 1) < 1e-4 else float(f"{ratio:.6g}")


def _described(appraisal: Appraisal, factors: dict[int, float]) -> str:
    names, constraints = appraisal.stack.names, appraisal.stack.problem.constraints
    by_factor: dict[float, list[str]] = {}
    for constraint in (c for c in constraints if factors.get(c.id, 1) != 1):
        by_factor.setdefault(factors[constraint.id], []).append(names[constraint])
    clauses = []
    for factor, whose in by_factor.items():
        subject = (
            "they"
            if len(whose) == len(factors)
            else f"those of {convex.shortened(', '.join(whose))}"
        )
        how = (
            "have the opposite sign"
            if factor == -1
            else f"are {1 / factor:.5g} times the right ones"
        )
        clauses.append(f"{subject} {how}")
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}." + (f" {CONVENTION}" if min(by_factor) < 0 else "")


def _numbers(parts: list[Array]) -> str:
    numbers = _flat(parts)
    numbers = np.where(np.abs(numbers) > 1e-9 * np.abs(numbers).max(), numbers, 0)
    text = ", ".join(f"{x:.6g}" for x in numbers[:6]) + (", …" if len(numbers) > 6 else "")
    return text if len(numbers) == 1 else f"({text})"


def _flat(parts: list[Array]) -> Array:
    return np.concatenate([part.ravel() for part in parts])

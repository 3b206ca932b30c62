"""`check_problem`: is this an answer to that convex problem?"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError
from tikhonov.convex import Appraisal, Names, Residual, Values
from tikhonov.diagnosis import multiplier_diagnosis
from tikhonov.formulations import named_problem
from tikhonov.model import Enclosure, number
from tikhonov.report import Check, Report, Status
from tikhonov.verification._judge import all_pass, check_rtol, judge, judge_by_both
from tikhonov.verification._proofs import CLAIMS, Proof, status_report

NO_MULTIPLIERS = "There are no multipliers, so the variables alone were judged."
ZERO_OPTIMUM = "The optimum is zero but for a constant, so the objective may miss it by {:.2g}."
ASSUMED = "Nothing in the problem gives a size to {}, so it was measured against 1."
NO_BRACKET = (
    "Our own solves could not place the optimum closely enough to tell, which says nothing against "
    "the answer. Give multipliers if you have them, rescale the problem, or raise rtol."
)
NO_INFIMUM = (
    "Our own solves could not minimise the Lagrangian, which says nothing against the multipliers. "
    "Rescale the problem, or raise rtol."
)
BY_RESIDUE = (
    "A point is better by {:.2g}, but only through coefficients as small as the rounding of those "
    "beside them. If zeros were meant, write zeros; if not, rescale their variables."
)
ROUNDING = (
    "The objective is a difference of huge terms, which rounding alone moves by {:.2g}. Shift the "
    "variables, or give an atol above that."
)
UNBOUNDED = "The problem is unbounded: along a ray, the objective improves without end."
BELOW = (
    "The objective is {} better than the optimum that we found, though each row holds within its "
    "tolerance. So the optimum is very sensitive to those rows. Lower rtol."
)


def check_problem(
    problem: Any,
    rtol: float = 1e-6,
    *,
    atol: float | None = None,
    names: Mapping[str, Any] | None = None,
) -> Report:
    """Judge the values that a convex problem holds, and its multipliers if it has any.

    An answer is verified if every row holds and the objective is the optimum, both within
    ``atol + rtol × size`` and within rtol of the terms that make them. It is refuted by a missed
    row, a better feasible point or a ray that is beyond both. If a solver left no values, and
    said that the problem is infeasible or unbounded, that claim is judged.

    Parameters
    ----------
    problem : cvxpy.Problem or Formulation
        Its variables hold the answer, from a solver or set by hand. They are left as they are.
    rtol : float
        The relative accuracy that is asked for.
    atol : float, optional
        A miss that never matters, in the problem's own units. If none is given, rtol stands in for
        it in the first test, except beside an optimum that is known not to be zero.
    names : dict, optional
        Names for constraints and variables. Otherwise a constraint has its key in a Formulation,
        its label or its number.

    Returns
    -------
    Report
        ``details`` has the ``objective``, bounds on the ``optimum``, the ``distance`` between them,
        the ``witness`` of a refutation, and whether the verdict on the objective is ``proven``.

    Examples
    --------
    >>> x = cp.Variable(2, value=[1, 1])
    >>> print(check_problem(cp.Problem(cp.Minimize(cp.sum_squares(x)), [cp.sum(x) == 2])).verdict)
    verified
    """
    rtol, (written, named) = check_rtol(rtol), named_problem(problem, names)
    if atol is not None and (atol := number(atol, "atol")) < 0:
        raise InputError(f"atol must not be negative, as {atol:g} is.")
    tested = convex.convex_form(written, named)
    if written.status in CLAIMS and not convex.values_of(written).variables:
        return status_report(tested, named, written.status, rtol)
    return values_report(tested, named, _given_values(written, named), rtol, atol, explain=True)


def values_report(
    tested: cp.Problem,
    named: Names,
    values: Values,
    rtol: float,
    atol: float | None = None,
    *,
    explain: bool = False,
) -> Report:
    """For a problem from `convex_form`. To `explain` is to diagnose wrong multipliers."""
    _require_fitting(tested, named, values)
    proof = Proof(tested, named)
    appraisal = Appraisal(tested, named, values, rtol, atol, prove=proof)
    rows, optimality, prices = answer_checks(appraisal, values)
    witness = _witness(appraisal, rows, optimality)
    if proof.bracket and proof.is_unbounded and optimality.status != Status.FAIL:
        optimality = Check(
            optimality.name, Status.FAIL, formula=optimality.formula, detail=UNBOUNDED
        )
        shown = proof.bracket.to_dict()
        witness = witness or {"kind": "ray", "point": shown["values"], "ray": shown["ray"]}

    diagnosis = None
    if (
        explain
        and all_pass([*rows, optimality])
        and any(check.status == Status.FAIL for check in prices)
    ):

        def are_right(multipliers: dict[int, Any]) -> bool:
            residuals = appraisal.multipliers(multipliers, by_variable=False)
            return all_pass(map(judge_by_both, residuals))

        diagnosis = multiplier_diagnosis(appraisal, values.multipliers, are_right)
    notes = [NO_MULTIPLIERS] if tested.constraints and not values.multipliers else []
    if appraisal.may_be_zero and optimality.status == Status.PASS:
        notes.append(ZERO_OPTIMUM.format(optimality.tolerance))
    if assumed := _assumed(appraisal):
        notes.append(ASSUMED.format(assumed))
    checks = (*rows, optimality, *prices)
    details = _figures(appraisal, all_pass(rows)) | {
        "witness": witness,
        "proven": _is_proven(appraisal, proof, optimality),
        "diagnosis": diagnosis,
    }
    is_bracketed = proof.bracket is not None and proof.bracket.status == "optimal"
    return Report(
        checks,
        "check_problem",
        rtol=rtol,
        bracket=proof.bracket.printed() if proof.bracket and is_bracketed else None,
        notes=tuple(notes),
        details=details,
    )


def answer_checks(appraisal: Appraisal, values: Values) -> tuple[list[Check], Check, list[Check]]:
    """The checks of the rows, of the objective and of the multipliers."""
    rows = list(map(judge_by_both, appraisal.feasibility()))
    residuals = appraisal.multipliers(values.multipliers) if values.multipliers else []
    prices = [
        replace(check, detail=NO_INFIMUM)
        if check.value == math.inf and check.status != Status.FAIL
        else check
        for check in map(judge_by_both, residuals)
    ]
    residual = appraisal.optimality()
    if prices and all_pass(prices) and appraisal.is_placed_poorly:
        # The multipliers bound the optimum where our own solves could not.
        gap = next(each.value for each in residuals if each.name == "duality gap")
        residual = residual._replace(value=Enclosure(residual.value.lower, gap.upper))
    return rows, _optimality(appraisal, residual, all_pass(rows)), prices


def _optimality(appraisal: Appraisal, residual: Residual, is_feasible: bool) -> Check:
    """Only a feasible point refutes an objective that is too high; only a row, one too low."""
    check, estimate = judge_by_both(residual), appraisal.estimate
    tolerances = residual.plain, residual.scale_free
    gain = appraisal.value.lower - estimate.attained
    if gain > appraisal.refuting_gain:
        detail = f"A feasible point is better by {_short(gain)}."
        if gain == math.inf:
            detail = "The objective is infinite here, and finite at a feasible point."
        if estimate.ray is not None:
            detail = UNBOUNDED
        failure = judge(check.name, check.formula, gain, appraisal.refuting_gain)
        return replace(failure, detail=detail)
    if check.status == Status.PASS:
        return check
    if (doubtful := appraisal.value.lower - estimate.by_residue) > max(2 * gain, *tolerances):
        return replace(check, status=Status.INCONCLUSIVE, detail=BY_RESIDUE.format(doubtful))
    if -appraisal.excess.upper > min(tolerances):
        below = _short(-appraisal.excess.upper)
        if is_feasible:
            return replace(check, status=Status.INCONCLUSIVE, detail=BELOW.format(below))
        return replace(check, detail=f"It is {below} better than any feasible point.")
    if (rounding := float(appraisal.value.radius)) > min(tolerances) / 2:
        return replace(check, status=Status.INCONCLUSIVE, detail=ROUNDING.format(rounding))
    if check.status == Status.FAIL or residual.value.lower <= min(tolerances):
        return replace(check, status=Status.INCONCLUSIVE, detail=NO_BRACKET)
    return check


def _is_proven(appraisal: Appraisal, proof: Proof, optimality: Check) -> bool:
    """Whether the proven bounds alone give the objective its verdict."""
    value = appraisal.value + appraisal.stack.constant
    if optimality.status == Status.FAIL:
        return proof.is_beaten(float(value.lower), appraisal.refuting_gain)
    if optimality.status != Status.PASS or proof.bracket is None:
        return False
    return proof.is_within(value, optimality.tolerance or 0.0)


def _given_values(problem: cp.Problem, names: Names) -> Values:
    values = convex.values_of(problem)
    for variable in problem.variables():
        if variable.id not in values.variables:
            cause = "Solve the problem first, or set its value"
            if problem.status is not None:
                cause = f"The solver's word was {problem.status!r}"
            raise InputError(f"{names[variable]} has no value. {cause}.")
    return values


def _require_fitting(problem: cp.Problem, names: Names, values: Values) -> None:
    for variable in problem.variables():
        _require_numbers(names[variable], [values.variables[variable.id]], [variable])
    for constraint in (c for c in problem.constraints if c.id in values.multipliers):
        what = f"the multiplier of {names[constraint]}"
        _require_numbers(what, values.multipliers[constraint.id], convex.parts_of(constraint))


def _require_numbers(what: str, values: list[Any], parts: list[Any]) -> None:
    for value, part in zip(values, parts, strict=True):
        if value.size != part.size:
            raise InputError(f"{what} has {value.size} numbers, not {part.size}.")
        if not np.isfinite(value).all():
            raise InputError(f"{what} is not finite.")


def _assumed(appraisal: Appraisal) -> str:
    stack, is_assumed = appraisal.stack, appraisal.sizes.is_assumed
    parts = stack.form.by_variable(1.0 * (is_assumed & (appraisal.sizes.unknowns == 1)))
    found = [stack.names[v] for v in stack.problem.variables() if parts[v.id].any()]
    return convex.shortened(", ".join(found))


def _figures(appraisal: Appraisal, is_feasible: bool) -> dict[str, Any]:
    """In the problem's own sense and units. What is not finite is None."""
    stack, excess = appraisal.stack, appraisal.excess
    sign = 1 if isinstance(stack.problem.objective, cp.Minimize) else -1
    optimum = appraisal.estimate.optimum
    ends = sorted(sign * (end + stack.constant) for end in (optimum.lower, optimum.upper))
    worse, better = ("above", "below")[::sign]
    figure = None
    if appraisal.estimate.ray is not None:
        figure = "the problem is unbounded" if is_feasible else None
    elif math.isfinite(excess.radius) and stack.objective.M.nnz:
        figure = f"the objective is within {_short(abs(excess).upper)} of the optimum"
        if abs(excess).lower > 2 * excess.radius:
            side = worse if excess.middle > 0 else better
            figure = f"the objective is {_short(abs(excess.middle))} {side} the optimum"
    elif 0 < excess.lower < math.inf:
        figure = f"the objective is at least {_short(excess.lower)} {worse} the optimum"
    return {
        "objective": _finite(sign * (appraisal.value.middle + stack.constant)),
        "optimum": list(map(_finite, ends)),
        "distance": [_finite(excess.lower), _finite(excess.upper)],
        "figure": figure,
    }


def _witness(appraisal: Appraisal, rows: list[Check], optimality: Check) -> dict[str, Any] | None:
    stack, estimate = appraisal.stack, appraisal.estimate

    def by_name(unknowns: Any) -> dict[str, Any]:
        values, variables = stack.form.by_variable(unknowns), stack.problem.variables()
        keys = stack.names.distinct(variables)
        return {key: values[v.id].tolist() for key, v in zip(keys, variables, strict=True)}

    missed = [check for check in rows if check.status == Status.FAIL]
    if optimality.status == Status.FAIL and appraisal.excess.lower <= 0:
        missed = missed or [check for check in rows if check.status != Status.PASS]
    if missed:
        row = missed[0].rows[0] if missed[0].rows else None
        return {"kind": "row", "check": missed[0].name, "row": row, "miss": missed[0].value}
    if optimality.status != Status.FAIL:
        return None
    witness = {"kind": "point", "point": by_name(estimate.witness)}
    return (
        witness if estimate.ray is None else witness | {"kind": "ray", "ray": by_name(estimate.ray)}
    )


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def _short(value: Any) -> str:
    return f"{value:.2g}"

"""One report from the verdicts on a model's problems."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from tikhonov.fitted._causes import MAX_DIAGNOSED, Finding, another_C, find_cause
from tikhonov.fitted._claim import ModelClaim
from tikhonov.fitted._distance import NEAR, OF_THE_GAIN, OWN_SIZE, VALUES
from tikhonov.fitted._verdict import RIGHT, Judged, broken_conditions, judge_claim
from tikhonov.model import Instance, Progress, Solution, silent
from tikhonov.proof import rounded_outward
from tikhonov.report import Check, PrintedBracket, Report, Result, Status

# Enough to tell any two binary64 numbers apart.
DIGITS = 17

# Up to this size, we fit again to say what a free intercept would gain.
FREE_INTERCEPT_ENTRIES = 100_000


def report_on(
    claims: list[ModelClaim], shape: Any, rtol: float | None, progress: Progress
) -> Report:
    judged = []
    for claim in claims:
        progress(f"auditing {claim.name or claim.fit.model}")
        judged.append(judge_claim(claim, rtol, progress))
    refuted = any(one.status == Status.FAIL for one in judged)
    status = Status.FAIL if refuted else Status.INCONCLUSIVE
    places = [k for k, one in enumerate(judged) if one.status == status]
    places.sort(key=lambda k: -judged[k].distance.lower)
    troubled, finding = [judged[k] for k in places], None
    if (
        refuted
        and "C" in claims[0].fit.assumed
        and (finding := another_C(troubled, rtol, progress))
    ):
        refuted, status = False, Status.INCONCLUSIVE
    elif troubled:
        undecided = [one for one in judged if one.status == Status.INCONCLUSIVE]
        finding = find_cause(troubled, undecided, rtol, progress)
    for rank, k in enumerate(places):
        checks = [
            c if c.status == Status.PASS else replace(c, status=status, detail=str(finding))
            for c in judged[k].checks
            if c.status != Status.INCONCLUSIVE or not refuted
        ]
        if refuted and rank < MAX_DIAGNOSED:
            checks += broken_conditions(judged[k], rtol)
        judged[k] = replace(judged[k], checks=tuple(checks))
    return _report(judged, shape, finding, rtol)


def _report(
    judged: list[Judged], shape: Any, finding: Finding | None, rtol: float | None
) -> Report:
    first = judged[0].claim
    optima = [one.optimum for one in judged]
    assumptions = tuple(dict.fromkeys(text for optimum in optima for text in optimum.assumptions))
    lower = sum((optimum.lower for optimum in optima), Fraction(0))
    upper = sum((optimum.upper for optimum in optima), Fraction(0))
    instance = first.instance.describe() | {"n": shape[0], "columns": shape[1]}
    if not first.is_instances_problem:
        instance["loss"] = str(first.fit.loss)
    worst = max(judged, key=lambda one: (one.status == Status.FAIL, one.distance.upper))
    details = {
        "model": first.fit.model,
        "cause": finding and finding.cause,
        "diagnosis": finding and finding.diagnosis,
        "figure": _figure(worst),
    }
    if first.problem:
        details["problem"] = first.problem
    notes = [_distance_note(worst), *dict.fromkeys(n for j in judged for n in j.claim.fit.notes)]
    by_values = [c.value or 0 for one in judged for c in one.checks if c.name == VALUES]
    if by_values and not finding:
        unit = OWN_SIZE if worst.is_small else worst.claim.unit_name
        share = f"{max(by_values):.2g} of {unit}"
        near = f"decision values are within {share} of the optimal ones"
        details |= {"caveat": f"{details['figure']}, though its {near}"}
        details |= {"figure": f"its {near}"}
        notes.insert(0, f"Its {near}, so it is verified. {_why_objective_is_off(worst)}".strip())
    elif not finding and worst.distance.upper > RIGHT:
        details["caveat"] = details["figure"]
    if len(judged) > 1:
        instance["classes"] = None  # each problem has its own two
        notes.append(f"The model solves {len(judged)} problems; the bracket is on their sum.")
    if first.fit.bias:
        notes.append(_intercept_note(judged))
    solutions, results, problems = zip(*map(_entries, judged), strict=True)
    return Report(
        checks=tuple(_placed(check, one.claim) for one in judged for check in one.checks),
        kind="audit",
        instance=instance,
        rtol=rtol,
        results=results,
        bracket=PrintedBracket(*rounded_outward(lower, upper, DIGITS), assumptions),
        notes=tuple(notes),
        details=details | {"problems": list(problems)},
        solutions=solutions,
    )


def _placed(check: Check, claim: ModelClaim) -> Check:
    """The check with its problem's name, and its rows in the user's numbering."""
    rows = tuple(claim.rows[list(check.rows)].tolist())
    return replace(check, formulation=claim.name or None, rows=rows)


def _entries(judged: Judged) -> tuple[Solution, Result, dict[str, Any]]:
    """One problem in `solutions`, `results` and `details["problems"]`."""
    claim, instance, c, distance = judged.claim, judged.claim.instance, judged.c, judged.distance
    shared: dict[str, Any] = {
        "formulation": claim.name or claim.fit.model,
        "solver": claim.fit.solver,
        "objective": float(claim.objective.middle),
        "status": "stopped early" if claim.reached_limit else "fitted",
    }
    support = np.flatnonzero(c.reshape(instance.n, -1).any(axis=1))
    alpha = None if claim.c is None else instance.coefficients(c) + 0.0
    point = {"c": c, "alpha": alpha, "w": claim.w, "b": claim.b, "support": support}
    solution = Solution(instance=instance, decision_values=claim.values.middle, **point, **shared)
    digits = max(0.0, -math.log10(max(distance.upper, 10.0**-DIGITS)))
    shared["lambda_objective"] = solution.lambda_objective
    problem = {
        "name": claim.name or None,
        "objective": solution.objective,
        "optimum": list(rounded_outward(judged.optimum.lower, judged.optimum.upper, DIGITS)),
        "distance": [x if math.isfinite(x) else None for x in (distance.lower, distance.upper)],
        "support": None if claim.c is None else claim.rows[support].tolist(),
    }
    return solution, Result(digits=digits, outcome=judged.status, **shared), problem


def _figure(judged: Judged) -> str:
    """What stands beside the verdict."""
    least, most = judged.distance.lower, judged.distance.upper
    if not math.isfinite(most):
        return "the model's objective has no relative distance from the optimum"
    share = f"{most:,.1%}" if NEAR <= most < 1e6 else f"{100 * most:.2g}%"
    figure = f"the model is {'at most ' if least < 0.95 * most else ''}{share} above the optimum"
    lost = [c.value for c in judged.checks if c.formula == OF_THE_GAIN and c.status == Status.FAIL]
    return figure + (f", which is {lost[0]:,.1%} of what that gains over f = 0" if lost else "")


def _distance_note(judged: Judged) -> str:
    claim = judged.claim
    whose = f"Furthest off is {claim.name}, whose" if claim.name else "The model's"
    return (
        f"{whose} objective is {claim.objective.middle:.10g}, and the optimum is "
        f"{float(judged.optimum.upper):.10g}: {_figure(judged)}."
    )


def _why_objective_is_off(judged: Judged) -> str:
    claim, optimum = judged.claim, judged.optimum
    in_norm = abs(claim.function.squared_norm() - optimum.function.squared_norm()).upper / 2
    if not claim.is_instances_problem or 2 * in_norm > claim.objective.lower - float(optimum.upper):
        return ""
    return f"Its objective is further off because C = {claim.instance.C:g} multiplies their errors."


def _intercept_note(judged: list[Judged]) -> str:
    note = (
        "LIBLINEAR penalises the intercept, as the weight of a constant column, and that is the "
        "problem audited. A free intercept, as in SVC and SVR, is another problem"
    )
    claim, own = judged[0].claim, judged[0].claim.instance
    weightless_class = own.classes is not None and len(set(own.y[own.weights > 0])) < 2
    is_quick = len(judged) == 1 and math.prod(own.X.shape) <= FREE_INTERCEPT_ENTRIES
    if weightless_class or not is_quick or not claim.is_instances_problem:
        return f"{note}."
    free = Instance(own.X[:, :-1], own.y, own.kernel, own.C, None, True, own.weights, own.loss)
    optimum = replace(claim, instance=free).optimum(9, silent)
    return f"{note}, with the optimum {float(optimum.upper):.7g}."

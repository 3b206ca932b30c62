"""`verify` for a variant: its primal and dual, each by its own KKT conditions and the other."""

import warnings
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from tikhonov import convex
from tikhonov._errors import InputError, SolverError
from tikhonov.formulations import named_problem
from tikhonov.model import Enclosure, Progress, Solution
from tikhonov.proof import reference
from tikhonov.report import Check, Report, Result, Status
from tikhonov.variants import Variant
from tikhonov.verification._check_problem import answer_checks
from tikhonov.verification._judge import all_pass, judge
from tikhonov.verification._optimum import DIGITS, right_digits
from tikhonov.verification._proofs import PROOF_SECONDS
from tikhonov.verification._users_conditions import judge_conditions

NO_PROOF = (
    "The optimum is not proven: each value meets its own problem's KKT conditions in binary64."
)


def verify_variant(
    variant: Variant, solvers: list[Any] | None, rtol: float, progress: Progress
) -> Report:
    parameters = variant.primal.problem.parameters()
    details = {
        "variant": variant.name,
        "problem": variant.primal.formula,
        "parameters": {each.name(): float(each.value) for each in parameters if not each.shape},
        "diagnosis": None,
    }
    report = Report((), instance=variant.instance.describe(), rtol=rtol, details=details)
    if cause := variant.primal.obstacle():
        check = Check("an optimum", Status.INCONCLUSIVE, formula="the problem has one")
        diagnosis = f"{variant.name} has no optimum: {cause}"
        return replace(report, checks=(check,), details=details | {"diagnosis": diagnosis})

    checks: list[Check] = []
    solutions, gap = [], 0.0
    for form in (variant.primal, variant.dual):
        for solver in [None] if solvers is None else solvers:
            progress(f"the {form.name} of {variant.name}")
            try:
                with warnings.catch_warnings(action="ignore"):  # the checks say how good it is
                    solutions.append(form.solve(solver))
            except SolverError as error:
                checks.append(
                    Check("answer", Status.INCONCLUSIVE, formulation=form.name, detail=str(error))
                )
                continue
            own, allowed = _own_checks(form, solutions[-1], rtol)
            checks, gap = checks + own, max(gap, allowed)

    is_solved, values = all_pass(checks), [solution.objective for solution in solutions]
    checks = _condition_checks(variant, rtol) + checks
    proven = _proven(variant, gap / 10, progress)
    compared = {"agreement in value": Enclosure.of(max(values, default=0) - min(values, default=0))}
    if proven is not None and values:
        bracket = Enclosure(float(proven.lower), float(proven.upper))
        compared["proven optimum"] = abs(Enclosure(min(values), max(values)) - bracket)
    for name, difference in compared.items() if values else ():
        # Each value is within that gap of its own problem's optimum.
        check = judge(name, "the objectives are equal", difference, 2 * gap)
        checks.append(check if is_solved or check.status == Status.PASS else _undecided(check))
    return replace(
        report,
        checks=tuple(checks),
        results=tuple(_result(variant, solution, checks, proven) for solution in solutions),
        bracket=proven and proven.printed(),
        notes=((NO_PROOF,) if proven is None else ()),
        solutions=tuple(solutions),
    )


def _own_checks(form: Any, solution: Solution, rtol: float) -> tuple[list[Check], float]:
    """A miss of the problem's own optimum is the solver's. Also the gap that passes."""
    problem, names = named_problem(form)
    values = convex.values_of(problem)
    appraisal = convex.Appraisal(convex.convex_form(problem, names), names, values, rtol)
    rows, optimality, prices = answer_checks(appraisal, values)
    whose = {"formulation": form.name, "solver": solution.solver}
    checks = [replace(_undecided(check), **whose) for check in (*rows, optimality, *prices)]
    residual = appraisal.optimality()
    return checks, min(residual.plain, residual.scale_free)


def _condition_checks(variant: Variant, rtol: float) -> list[Check]:
    """The conditions are about the problem, so they are judged at the best optimum we can find."""
    form, stated = variant.primal, partial(variant.conditions, variant.instance)
    problem, names = named_problem(form)
    before = convex.values_of(problem)
    try:
        judged = judge_conditions(stated, form, convex.convex_form(problem, names), rtol, {})
    except SolverError as error:
        return [
            Check("conditions", Status.INCONCLUSIVE, detail=f"No solver gave an answer: {error}.")
        ]
    finally:
        convex.hold(problem, before)
    checks = [
        replace(c, name=f"K{k} {c.name}", formulation=form.name)
        for k, c in enumerate(judged.checks, 1)
    ]
    if judged.is_sure:
        return checks
    return [_undecided(replace(check, status=Status.INCONCLUSIVE)) for check in checks]


def _undecided(check: Check) -> Check:
    if check.status == Status.PASS:
        return check
    detail = "The solver was not accurate enough. Try standardized data, or another solver."
    return replace(check, status=Status.INCONCLUSIVE, detail=detail)


def _proven(variant: Variant, gap: float, progress: Progress) -> Any:
    """Only bounds that are well within the gap that passes can judge anything."""
    try:
        proven = reference(variant.dual, DIGITS, time_limit=PROOF_SECONDS, progress=progress)
    except InputError:  # it is too large
        return None
    return proven if proven.status == "optimal" and proven.upper - proven.lower <= gap else None


def _result(variant: Variant, solution: Solution, checks: list[Check], proven: Any) -> Result:
    name, solver, value = solution.formulation, solution.solver, solution.objective
    own = [check for check in checks if (check.formulation, check.solver) == (name, solver)]
    outcome = Status.PASS if all_pass(own) else Status.INCONCLUSIVE
    outcome = Status.FAIL if Status.FAIL in {check.status for check in own} else outcome
    sign = Fraction(1 if value >= 0 else -1)
    digits = proven and right_digits(
        abs(value), *sorted((sign * proven.lower, sign * proven.upper))
    )
    formula = getattr(variant, name).formula
    return Result(name, solver, value, None, digits, solution.status, str(outcome), formula)

"""The KKT conditions for anyone's numbers."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from tikhonov._errors import InputError, SolverError
from tikhonov.diagnosis import (
    MOST_DIGITS,
    NEIGHBOUR_ROWS,
    SIGNIFICANT,
    SYMBOLS,
    Cause,
    DigitMiss,
    diagnose,
    digit_misses,
    digits_shown,
    wrong_intercept,
)
from tikhonov.model import (
    Array,
    BaseInstance,
    Claim,
    Instance,
    MulticlassInstance,
    Solution,
    best_intercept,
    finite_array,
    number,
    support_vectors,
    vector,
)
from tikhonov.report import Check, Report, Status, Verdict
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._checks import VISIBLE, claim_checks
from tikhonov.verification._conditions._loss_checks import check_loss
from tikhonov.verification._conditions._quantities import STORAGE
from tikhonov.verification._conditions._stated import stated_checks
from tikhonov.verification._judge import all_pass, check_rtol, judge
from tikhonov.verification._optimum import DIGITS, tightest
from tikhonov.verification._points import sort_points

# Up to here the dense reference solver is as quick as the native one, and surer.
REFERENCE_ROWS = 1_000

RTOL = 1e-6

# Enough to fix a solution, and not only its objective, as far as binary64 can hold it.
SOLUTION_DIGITS = 2 * MOST_DIGITS + 2

# Numbers that are written with so many digits look rounded.
LOOK_ROUNDED = range(3, 10)

# A diagnosis shows so many entries of a right vector.
SHOWN = 6

UNROUNDED = (
    "Binary64 cannot carry f in its coefficients: rounding them can move f(xᵢ) by {:.1g}. They are "
    "that near the proven optimum's f, so the margins are taken there."
)


def check_kkt(
    instance: BaseInstance,
    alpha: Any = None,
    *,
    c: Any = None,
    xi: Any = None,
    zeta: Any = None,
    b: Any = None,
    w: Any = None,
    rtol: float = RTOL,
    digits: int | None = None,
) -> Report:
    """Judge a claimed solution, exactly as it is given.

    Whatever is left out is defined from the rest, and a condition that then cannot fail is marked
    so.

    Parameters
    ----------
    instance : Instance or MulticlassInstance
    alpha : array or Solution, optional
        The dual variable: y∘c under a classification loss, and c in regression. A Solution is
        judged in every number that it holds.
    c, w, b : array, optional
        The function, by its coefficients or on explicit features, and its intercept.
    xi, zeta : array, optional
        The slacks, and the multipliers of ξ ≥ 0.
    rtol : float
        The relative accuracy that is asked of the objective.
    digits : int, optional
        Ask instead whether an optimum rounds to these numbers.

    Returns
    -------
    Report
        ``details["diagnosis"]`` is a cause that was tested, or None.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> print(tk.check_kkt(instance, [0, 3, 8, 0, 8]).verdict)
    verified
    """
    rtol, numbers = check_rtol(rtol), {"c": c, "xi": xi, "zeta": zeta, "b": b, "w": w}
    if digits is not None:
        if (
            not isinstance(digits, Integral)
            or isinstance(digits, bool)
            or not 1 <= digits <= MOST_DIGITS
        ):
            raise InputError(
                f"digits must be a whole number from 1 to {MOST_DIGITS}, not {digits!r}."
            )
        if rtol != RTOL or isinstance(alpha, Solution):
            raise InputError("digits is for rounded arrays, and goes with no rtol and no Solution.")
        return _rounded_report(instance, {"alpha": alpha, **numbers}, int(digits))
    if not isinstance(alpha, Solution):
        return _report(instance, {"alpha": alpha, **numbers}, None, rtol)
    own = {name: getattr(alpha, name) for name in ("alpha", *numbers)}
    report = _report(instance, own, alpha, rtol)
    if keywords := {name: value for name, value in numbers.items() if value is not None}:
        other = _report(instance, own | keywords, None, rtol)
        name = f"with the given {' and '.join(keywords)}"
        checks = [replace(check, formulation="the solution") for check in report.checks]
        checks += [replace(check, formulation=name) for check in other.checks]
        details = (other if report.verdict == Verdict.VERIFIED else report).details
        report = replace(report, checks=tuple(checks), details=details)
    return report


@np.errstate(all="ignore")  # wild numbers fail, without warnings
def _report(
    instance: BaseInstance,
    numbers: dict[str, Any],
    solution: Solution | None,
    rtol: float,
    explain: bool = True,
) -> Report:
    claim = _read_claim(instance, **numbers)
    solution = solution and _read_statements(solution, claim)
    report = _explained(Report((), "check_kkt", instance.describe(), rtol), [])
    if failed := [check for check in check_loss(instance) if check.status != Status.PASS]:
        return replace(report, checks=tuple(failed))

    def completed(claim: Claim) -> Claim:
        is_left_out = instance.intercept and numbers["b"] is None
        return (
            replace(claim, b=best_intercept(instance, replace(claim, b=0.0).values().middle))
            if is_left_out
            else claim
        )

    def judged(claim: Claim) -> list[Check]:
        checks = claim_checks(claim, budget)
        return checks if solution is None else checks + stated_checks(solution, claim, budget)

    claim, notes = completed(claim), []
    proof, reference = _prove_optimum(claim, rtol)
    budget = Budget(instance, rtol, proof.lower, proof.upper)
    checks = judged(claim)
    if claim.alpha is None and claim.c is not None and isinstance(instance, Instance):
        # Where K is singular, a right c need not be α∘y.
        implied = replace(claim, alpha=instance.coefficients(claim.c))
        if all_pass(more := judged(implied)):
            claim, checks = implied, more
    if not all_pass(checks) and (values := _unrounded(claim, budget, reference)) is not None:
        unrounded = completed(replace(claim, unrounded=values))
        if all_pass(more := judged(unrounded)):
            claim, checks = unrounded, more
            notes.append(UNROUNDED.format(claim.f.values(STORAGE).radius.max()))

    points = None
    if instance.intercept and numbers["b"] is None:
        notes.append(f"b was not given; the best one for this f, {claim.b:.10g}, is used.")
    if claim.alpha is None:
        notes.append("No multipliers were given, so f alone is judged, by its objective.")
    else:
        support = support_vectors(instance, claim.alpha, claim.values().middle)
        points = sort_points("given", claim, support, budget)
    report = replace(report, checks=tuple(checks), bracket=proof.printed(), points=points)
    if report.verdict == Verdict.VERIFIED or not explain:
        return replace(report, notes=tuple(notes))

    given = _given(claim, numbers)
    causes = _wrong_part(instance, given, budget)
    if not causes and (shown := digits_shown(given)[SIGNIFICANT]) in LOOK_ROUNDED:
        ask = f"digits={shown} (--digits {shown}) asks whether an optimum rounds to them."
        if instance.n <= NEIGHBOUR_ROWS and _rounds(instance, given, shown):
            causes = [Cause("rounded", f"These are the optimum, rounded to {shown} digits. {ask}")]
        else:
            notes.append(f"The numbers look rounded: {ask}")
    if not causes and report.verdict == Verdict.REFUTED:
        causes = _diagnosed(instance, given)
    return _explained(replace(report, notes=tuple(notes)), causes)


@np.errstate(all="ignore")
def _rounded_report(instance: BaseInstance, numbers: dict[str, Any], digits: int) -> Report:
    from tikhonov.proof import reference

    given = _given(_read_claim(instance, **numbers), numbers)
    report = _explained(Report((), "check_kkt", instance.describe()), [])
    if failed := [check for check in check_loss(instance) if check.status != Status.PASS]:
        return replace(report, checks=tuple(failed))
    optimum = reference(instance, SOLUTION_DIGITS)
    checks, kind = _rounding_checks(given, digits, optimum)
    note = f"The numbers are taken as rounded to {digits} {kind}."
    report = replace(report, checks=tuple(checks), bracket=optimum.printed(), notes=(note,))
    return _explained(
        report, _diagnosed(instance, given) if report.verdict == Verdict.REFUTED else []
    )


def _rounding_checks(given: dict[str, Any], digits: int, optimum: Any) -> tuple[list[Check], str]:
    """Count significant digits or decimals, whichever fits better. Gives the checks and that."""

    def judged(miss: DigitMiss) -> Check:
        formula = f"an optimal {miss.symbol} rounds to it"
        check = judge(f"digits of {miss.symbol}", formula, miss.residual, 0.5)
        if check.status == Status.INCONCLUSIVE:
            return replace(check, detail=f"{miss.where} Another may be nearer.")
        return replace(check, detail=miss.where) if check.status == Status.FAIL else check

    ways = digit_misses(given, digits, optimum)
    tried = [(list(map(judged, misses)), kind) for kind, misses in ways.items()]
    severity = [Status.PASS, Status.INCONCLUSIVE, Status.FAIL].index
    return min(tried, key=lambda way: max(severity(check.status) for check in way[0]))


def _rounds(instance: BaseInstance, given: dict[str, Any], digits: int) -> bool:
    from tikhonov.proof import reference

    with suppress(InputError):
        return all_pass(_rounding_checks(given, digits, reference(instance, SOLUTION_DIGITS))[0])
    return False


def _given(claim: Claim, numbers: dict[str, Any]) -> dict[str, Any]:
    """The numbers as validated arrays, in the order in which they follow from each other."""
    order = ("alpha", "w", "c", "b", "xi", "zeta")
    return {name: getattr(claim, name) for name in order if numbers[name] is not None}


def _diagnosed(instance: BaseInstance, given: dict[str, Any]) -> list[Cause]:
    return diagnose(instance, *map(given.get, ("alpha", "c", "w", "b")))


def _wrong_part(instance: BaseInstance, given: dict[str, Any], budget: Budget) -> list[Cause]:
    """The first of the given numbers whose addition turns a pass into a failure."""
    if len(given) == 1 or not isinstance(instance, Instance):
        return []
    subject, claim = "α" if "alpha" in given else "f", Claim(instance)
    for k, (name, value) in enumerate(given.items()):
        before, claim = claim, replace(claim, **{name: value})
        if instance.intercept and name in ("alpha", "w", "c"):
            claim = replace(claim, b=best_intercept(instance, claim.f.values().middle))
        if not all_pass(checks := claim_checks(claim, budget)):
            if k and name == "b":
                return [wrong_intercept(claim, subject)]
            has_answer = k and (name != "c" or claim.alpha is not None)
            if not (has_answer and any(check.status == Status.FAIL for check in checks)):
                return []
            values = _following(before, name)
            more = ", …" if len(values) > SHOWN else ""
            right = ", ".join(f"{x:.7g}" for x in values[:SHOWN]) + more
            return [
                Cause(name, f"{subject} is optimal; {SYMBOLS.get(name, name)} should be [{right}].")
            ]
    return []


def _following(claim: Claim, name: str) -> Any:
    """The w, c, ξ or ζ that follows from the rest."""
    if name == "xi":
        return claim.terms.losses(claim.terms.argument(claim.values())).middle
    if name == "zeta":
        return claim.terms.costs - claim.alpha
    c = claim.f_alpha.c
    return c if name == "c" else claim.instance.explicit_features(needed=True).T @ c


def _explained(report: Report, causes: list[Cause]) -> Report:
    diagnosis = " These numbers fit another cause as well: ".join(cause.text for cause in causes)
    details = {"diagnosis": diagnosis or None, "causes": [cause.key for cause in causes]}
    return replace(report, details=details)


def _read_claim(
    instance: BaseInstance, alpha: Any, c: Any, xi: Any, zeta: Any, b: Any, w: Any
) -> Claim:
    if not isinstance(instance, BaseInstance):
        raise InputError(f"expected a tk.Instance, not {type(instance).__name__}.")
    if alpha is None and c is None and w is None:
        raise InputError("there is nothing to check: give alpha, c or w.")
    if zeta is not None and (alpha is None or tuple(instance.loss.slopes) != (-1, 0)):
        raise InputError("zeta goes with alpha, under the hinge loss.")
    shape, classes = instance.box.shape, instance.box.shape[1:]
    if w is not None:
        if (Phi := instance.explicit_features(needed=True)) is None:
            raise InputError("w needs explicit features, which this kernel lacks. Give c.")
        w = _shaped(w, "w", (Phi.shape[1], *classes))
    if b is not None:
        b = _shaped(b, "b", classes)
        if b.any() and not instance.intercept:
            raise InputError("b is given, but the instance has no intercept (intercept=True).")
    elif instance.intercept and isinstance(instance, MulticlassInstance):
        raise InputError("give b, one intercept a class.")
    rows = {"alpha": alpha, "c": c, "xi": xi, "zeta": zeta}
    rows = {name: _rows(values, name, shape) for name, values in rows.items()}
    return Claim(instance, w=w, b=0.0 if b is None else b, **rows)


def _read_statements(solution: Solution, claim: Claim) -> Solution:
    support, n = np.asarray(solution.support), claim.instance.n
    if not np.isin(support, np.arange(n)).all():
        raise InputError(f"the solution's support must hold rows from 0 to {n - 1}.")
    if solution.gap is not None and solution.gap != np.inf:
        number(solution.gap, "the solution's gap")
    return replace(
        solution,
        objective=number(solution.objective, "the solution's objective"),
        decision_values=_rows(
            solution.decision_values, "decision_values", claim.instance.box.shape
        ),
    )


def _rows(values: Any, name: str, shape: tuple[int, ...]) -> Any:
    if values is None:
        return None
    return vector(values, name, *shape) if len(shape) == 1 else _shaped(values, name, shape)


def _shaped(values: Any, name: str, shape: tuple[int, ...]) -> Array:
    array = finite_array(values, name)
    if np.squeeze(array).shape != tuple(size for size in shape if size != 1):
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}.")
    return array.reshape(shape)


def _unrounded(claim: Claim, budget: Budget, reference: Any) -> Array | None:
    """The optimal f on the data, if the claim's coefficients are what rounding it could give.

    Σ cⱼ K(x, xⱼ) cancels, so on unscaled data even the rounded optimum misses its own margins.
    """
    exact, stored = claim.f.values(), claim.f.values(STORAGE)
    if claim.w is not None or not (stored.radius > budget.margin).any():
        return None
    try:
        optimum = reference().solution
    except (InputError, SolverError):
        return None
    values = np.asarray(optimum.decision_values - optimum.b)
    is_visible = np.abs(values - exact.middle) > VISIBLE * budget.unit
    return values if stored.holds(values) and not is_visible.any() else None


def _prove_optimum(claim: Claim, rtol: float) -> tuple[Any, Any]:
    """The bracket, and a function that gives the reference optimum."""
    from tikhonov import native, proof

    instance: Any = claim.instance

    def from_numbers(numbers: Any) -> Any:
        b = numbers.b if instance.intercept else None
        return proof.certify(instance, alpha=numbers.alpha, c=numbers.c, b=b, w=numbers.w)

    reference = cache(lambda: proof.reference(instance, DIGITS))
    routes: list[Any] = [reference, lambda: from_numbers(native.fit(instance, rtol / 1000))]
    if instance.n > REFERENCE_ROWS:
        routes.reverse()
    return tightest([lambda: from_numbers(claim), *routes], rtol), reference

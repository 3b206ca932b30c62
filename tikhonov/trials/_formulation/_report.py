"""The trials of a user's formulation, put into checks and sentences."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tikhonov.model import Array
from tikhonov.report import Check, Report, Status
from tikhonov.trials._formulation._measure import BY_A_SOLVER, BY_KKT, Measurement
from tikhonov.trials._formulation._trial import Convention, ValueTrial
from tikhonov.trials._loop import tally

# Functions agree only to the square root of the gap, and a sign is all that is asked of them.
SAME_FUNCTION = 1e-2

STATEMENTS = {
    "builds": "the builder returns a cvxpy problem",
    "convex": "the problem is convex, and cvxpy can tell",
    "optimal value": "the optimal value is the optimum, in one convention throughout",
}

WEAK_DUALITY = {
    True: "Weak duality is broken: the maximum lies above the minimum, so it is no bound on it. "
    "Look for a constraint of the dual that is missing or too loose, or a term that is too large.",
    False: "Weak duality holds here, but there is a gap: the maximum lies below the minimum. Look "
    "for a constraint of the dual that is too tight, or a multiplier that is missing.",
}

NUDGED = (
    "Where K is singular ({}), it came out right only after X was changed in its last digits. "
    "The formula is right, but a step such as scipy.linalg.sqrtm is at the mercy of rounding "
    "there. np.linalg.eigh, with negative eigenvalues set to zero, gives a safe factor of K."
)


def formulation_report(
    trials: dict[str, ValueTrial],
    convention: Convention | None,
    counterexample: ValueTrial | None,
    diagnosis: list[str],
    rtol: float,
) -> Report:
    every, notes = list(trials.values()), []
    checks = (*_checks(trials, counterexample, rtol), *_check_sign(every), *_check_telling(every))
    form = convention and _worded(convention, every[0].proven is None)
    details = {
        "convention": form,
        "diagnosis": " ".join(diagnosis) or None,
        "counterexample": counterexample and _describe(counterexample, convention),
        "battery": {name: trial.outcome for name, trial in trials.items()},
    }
    report = Report(checks, "check_formulation", rtol=rtol, details=details)
    shown = counterexample or next((t for t in every if t.outcome != "hit"), None)
    if shown is None:
        notes.append(f"The value is the optimum in {form} on all {len(trials)} instances.")
        if limits := sum(not trial.is_informative for trial in every):
            notes.append(f"On {limits} of them both values are zero, or neither has an optimum.")
        if nudged := [name for name, trial in trials.items() if trial.nudged]:
            notes.append(NUDGED.format(", ".join(nudged)))
        return replace(report, notes=tuple(notes))
    if counterexample and (broken := _breaks_weak_duality(counterexample, convention)) is not None:
        notes.append(WEAK_DUALITY[broken])
    title = "The counterexample" if counterexample else "The first instance without an answer"
    notes += [*diagnosis, f"{title}:\n{shown.case.code}"]
    report = replace(report, instance=shown.instance.describe(), notes=tuple(notes))
    if shown.proven is None:
        return report
    return replace(report, bracket=shown.proven.printed(), solutions=(shown.proven.solution,))


def _worded(convention: Convention, is_against: bool) -> str:
    forms = {0: "the same form" if is_against else "the C-form", 1: "the λ-form", -1: "the C-form"}
    return forms[convention.lambda_power] + (", negated" if convention.sign < 0 else "")


def _breaks_weak_duality(trial: ValueTrial, convention: Convention | None) -> bool | None:
    """Whether a maximum lies above a minimum. None unless the two are a primal and a dual."""
    if trial.problem is None or math.isnan(trial.value):
        return None
    convention = convention or Convention(0, 1)
    is_a_minimum = trial.problem.minimises == (convention.sign > 0)
    if is_a_minimum == (trial.against is None or trial.against.minimises):
        return None
    return (trial.value / convention.factor(trial.instance) < trial.optimum) == is_a_minimum


def _check_telling(trials: list[ValueTrial]) -> Iterator[Check]:
    if all(trial.outcome == "hit" and not trial.is_informative for trial in trials):
        yield Check(
            "an optimum to compare",
            Status.INCONCLUSIVE,
            formula="on some instance the optimum is neither zero nor infinite",
            detail="On every instance both values are zero, or neither problem has an optimum, so "
            "a slip would not show. Pass `instances` on which the optimum is an ordinary number.",
        )


def _checks(
    trials: dict[str, ValueTrial], counterexample: ValueTrial | None, rtol: float
) -> Iterator[Check]:
    """Each check is made on the instances that came through the ones before it."""
    for name, formula in STATEMENTS.items():
        if not trials:
            return
        last = name == "optimal value"
        stopped = {
            k: t for k, t in trials.items() if (t.outcome != "hit" if last else t.outcome == name)
        }
        wrong = {k: t for k, t in stopped.items() if t.is_wrong}
        status, detail, errors = (
            Status.PASS,
            "",
            [t.error() if t.is_informative else 0.0 for t in trials.values()],
        )
        if troubled := wrong or stopped:
            status = Status.FAIL if wrong else Status.INCONCLUSIVE
            example = next(iter(troubled.values()))
            if counterexample and counterexample.outcome in {t.outcome for t in wrong.values()}:
                example = counterexample
            detail = f"{_explain(example)} {tally(troubled, len(trials), bool(wrong))}"
            errors = [example.error()]
        measured = last and math.isfinite(max(errors))
        value, tolerance = (max(errors), rtol) if measured else (None, None)
        yield Check(name, status, value, tolerance, formula, detail=detail)
        trials = {k: t for k, t in trials.items() if k not in stopped}


def _explain(trial: ValueTrial) -> str:
    if trial.unusable:
        return str(trial.unusable)
    target, found = trial.target, trial.measurement
    if trial.proven is None:
        optimum = f"`against` {_stated(target)}"
    else:
        in_lambda = 2 * trial.instance.lam * trial.optimum
        optimum = (
            f"the optimum is {_number(target)} in the C-form and {in_lambda:.10g} in the λ-form"
        )
    if len(trial.conventions) == 1:
        form = _worded(trial.conventions[0], trial.proven is None)
        optimum += f", and on most instances the problem is in {form}"
    if trial.is_wrong:
        return f"The problem {_stated(found)}, but {optimum}."
    return (
        f"The values could be neither matched nor shown to differ: the problem {_stated(found)}, "
        f"and {optimum}. Look for very large or small constants in the problem, or raise rtol."
    )


def _stated(found: Measurement) -> str:
    if found.status == "undecided":
        return "got no accurate answer from any solver"
    what = f"has the value {_number(found)}" if found.status == "optimal" else f"is {found.status}"
    if found.evidence == BY_KKT:
        return f"{what}, on evidence checked in binary64 (its cones or size allow no exact proof)"
    return f"{what}, {found.evidence or BY_A_SOLVER}"


def _number(found: Measurement) -> str:
    is_short = found.exact is not None and 1 < found.exact.denominator < 10**6
    return f"{found.exact} = {found.value:.10g}" if is_short else f"{found.value:.10g}"


def _check_sign(trials: list[ValueTrial]) -> Iterator[Check]:
    """A primal for −f has the optimal value of the one for f, so only its variables can tell."""
    if any(trial.outcome != "hit" or trial.proven is None for trial in trials):
        return
    # Only on the linear kernel can both w and c be read. A factor of K may flip one here or there.
    readable = [t for t in trials if t.instance.kernel.is_linear] or trials
    telling = [trial for trial in readable if np.abs(_f(trial)).max() > SAME_FUNCTION]
    if telling and all(_is_primal(trial) and _signs_of_f(trial) == {-1} for trial in telling):
        yield Check(
            "sign of f",
            Status.INCONCLUSIVE,
            formula="a variable holds w or c, not its negative",
            detail="The optimal value is right, but the variable that holds w or c comes out as "
            "the negative of the optimal one, so Xw or Kc predicts backwards. Check the sign of "
            "f in the loss: the margin is y f(x), and the residual y − f(x).",
        )


def _is_primal(trial: ValueTrial) -> bool:
    return trial.problem is not None and trial.problem.minimises == (trial.value > 0)


def _f(trial: ValueTrial) -> Array:
    """The optimal f on the data, without the intercept."""
    return np.asarray(trial.proven.solution.decision_values - trial.proven.solution.b)


def _signs_of_f(trial: ValueTrial) -> set[int]:
    """+1 if some variable, read as c or as w, gives the optimal f; −1 if one gives −f."""
    assert trial.problem is not None
    instance, f = trial.instance, _f(trial)
    maps = [instance.K, instance.X] if instance.kernel.is_linear else [instance.K]
    values = [np.ravel(v.value) for v in trial.problem.written.variables() if v.value is not None]
    return {
        sign
        for sign in (1, -1)
        for A in maps
        for v in values
        if len(v) == A.shape[1]
        and np.linalg.norm(sign * A @ v - f) < SAME_FUNCTION * np.linalg.norm(f)
    }


def _describe(trial: ValueTrial, convention: Convention | None) -> dict[str, Any]:
    value, optimum = (v if math.isfinite(v) else None for v in (trial.value, trial.optimum))
    exact = (None if m.exact is None else str(m.exact) for m in (trial.measurement, trial.target))
    return {
        **trial.case.described(),
        "outcome": trial.outcome,
        "value": value,
        "optimum": optimum,
        **dict(zip(("exact_value", "exact_optimum"), exact, strict=True)),
        "breaks_weak_duality": _breaks_weak_duality(trial, convention),
    }

"""The trials of a user's formulation, put into checks and sentences."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from tikhonov.duality import Comparison
from tikhonov.report import Check, Report, Status
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._formulation._measure import BY_A_SOLVER, BY_KKT, Measurement
from tikhonov.trials._formulation._sign_of_f import check_sign
from tikhonov.trials._formulation._trial import Convention, ValueTrial
from tikhonov.trials._formulation._wrong_term import MOST_EDITS
from tikhonov.trials._loop import tally

# Our own cases that are too hard for solvers are left out, if this many times as many agree.
AGREEING_FOR_EACH_LEFT_OUT = 4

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
    "Where K is singular ({}), it came out right only with the data changed in their last digits. "
    "The formula is right, but a step such as scipy.linalg.sqrtm is at the mercy of rounding "
    "there. np.linalg.eigh, with negative eigenvalues set to zero, gives a safe factor of K."
)
PROVEN = "It is the dual of `against` for every size and value{}."
NOT_PROVEN = "This rests on trials, and is no proof: {}."
DIFFERS = "it is not the derived dual by any change of variables that we try"
AT_ODDS = (
    "In symbols it is the derived dual, yet the values differ on the counterexample. Unless strong "
    "duality fails there, or a builder does something else at that size, the fault is ours."
)


class Findings(NamedTuple):
    trials: dict[str, ValueTrial]
    convention: Convention | None
    counterexample: ValueTrial | None
    diagnosis: list[str]
    comparison: Comparison | str  # or why there is none

    @property
    def proof(self) -> Comparison | None:
        comparison = self.comparison
        return comparison if isinstance(comparison, Comparison) and not comparison.edits else None


def formulation_report(findings: Findings, rtol: float, is_drawn: bool) -> Report:
    trials, convention, counterexample, diagnosis, comparison = findings
    left_out = _left_out(findings) if is_drawn else []
    counted = {k: t for k, t in trials.items() if k not in left_out and not t.is_passed_over}
    every = list(counted.values())
    checks = [*_checks(counted, counterexample, rtol), *check_sign(every)]
    if findings.proof is None:
        checks += _check_telling(every)
    elif counterexample:
        checks = [
            Check(
                "the proof and the trials agree",
                Status.INCONCLUSIVE,
                detail=f"{_explain(counterexample)} {AT_ODDS}",
            )
        ]
    else:
        checks.append(
            Check(
                "proof", Status.PASS, formula="it is the derived dual, in other variables at most"
            )
        )
    first = next(iter(trials.values()))
    details: dict[str, Any] = {
        "convention": convention and _worded(convention, first.proven is None),
        "diagnosis": " ".join(diagnosis) or None,
        "counterexample": counterexample and _describe(counterexample, convention),
        "battery": {name: trial.outcome for name, trial in trials.items()},
    }
    report = Report(tuple(checks), "check_formulation", rtol=rtol, details=details)
    details["proven"] = findings.proof is not None and report.verdict == "verified"
    shown = counterexample or next((t for t in every if t.outcome != "hit"), None)
    if shown is None:
        is_verified = report.verdict == "verified"
        return replace(
            report, notes=tuple(_on_a_pass(findings, every, left_out) if is_verified else ())
        )
    notes = []
    if counterexample and (broken := _breaks_weak_duality(counterexample, convention)) is not None:
        notes += [] if diagnosis else [WEAK_DUALITY[broken]]
    if counterexample and isinstance(comparison, Comparison) and _is_a_dual(findings, comparison):
        details["duals"] = comparison.side_by_side()
    is_on_any_data = isinstance(shown.case, DataCase) and all(t.unusable for t in every)
    if shown.case.code and (counterexample or not is_on_any_data):
        title = "The counterexample" if counterexample else "The first instance without an answer"
        notes += [*diagnosis, f"{title}:\n{shown.case.code}"]
    report = replace(report, instance=shown.case.summary, notes=tuple(notes))
    if shown.proven is None:
        return report
    return replace(report, bracket=shown.proven.printed(), solutions=(shown.proven.solution,))


def _left_out(findings: Findings) -> list[str]:
    """With a proof, a case decides nothing unless it is a counterexample."""
    trials = findings.trials
    if findings.proof:
        return [name for name, trial in trials.items() if trial.outcome == "undecided"]
    hard = [name for name, trial in trials.items() if trial.is_too_hard]
    agreeing = sum(trial.outcome == "hit" and trial.is_informative for trial in trials.values())
    return hard if AGREEING_FOR_EACH_LEFT_OUT * len(hard) <= agreeing else []


def _is_a_dual(findings: Findings, comparison: Comparison) -> bool:
    """And not another way to write the primal, which has its direction and its sign."""
    is_negated = findings.convention is not None and findings.convention.sign < 0
    return bool(findings.diagnosis) or is_negated or not comparison.is_negated


def _on_a_pass(findings: Findings, hits: list[ValueTrial], left_out: list[str]) -> Iterator[str]:
    trials, convention, comparison = findings.trials, findings.convention, findings.comparison
    if proof := findings.proof:
        changes = " and ".join(proof.how_they_correspond())
        yield PROVEN.format(f", where {changes}" if changes else "")
        yield from proof.assumptions()
    is_negated = convention is not None and convention.sign < 0
    if hits and hits[0].proven is not None and convention:
        form = _worded(convention, False)
        yield f"The value is the optimum in {form} on all {len(hits)} instances."
    elif hits:
        where = f" on all {len(hits)} instances" if len(trials) > 1 else ""
        yield f"The value is {'the negative of ' if is_negated else ''}that of `against`{where}."
    if comparison and not proof:
        yield NOT_PROVEN.format(comparison if isinstance(comparison, str) else DIFFERS)
    if isinstance(comparison, Comparison) and 0 < len(comparison.edits) <= MOST_EDITS:
        differences = "; ".join(map(comparison.difference, comparison.edits))
        yield f"This difference changed no value: {differences}."
    if len(trials) > 1 and (limits := sum(not trial.is_informative for trial in hits)):
        yield f"On {limits} of them both values are zero, or neither has an optimum."
    if passed_over := sum(trial.is_passed_over for trial in trials.values()):
        yield f"On {passed_over} more, `against` has no optimum. They were passed over."
    if left_out:
        yield f"Not tried, as no solver was accurate enough there: {', '.join(left_out)}."
    if nudged := [name for name, trial in trials.items() if trial.nudged]:
        yield NUDGED.format(", ".join(nudged))


def _worded(convention: Convention, is_against: bool) -> str:
    form = "the λ-form" if convention.is_in_lambda else "the C-form"
    return ("the same form" if is_against else form) + (", negated" if convention.sign < 0 else "")


def _breaks_weak_duality(trial: ValueTrial, convention: Convention | None) -> bool | None:
    """Whether a maximum lies above a minimum. None unless the two are a primal and a dual."""
    if trial.problem is None or math.isnan(trial.value):
        return None
    convention = convention or Convention(False, 1)
    is_a_minimum = trial.problem.minimises == (convention.sign > 0)
    if is_a_minimum == (trial.against is None or trial.against.minimises):
        return None
    return (trial.value / convention.factor(trial.case) < trial.optimum) == is_a_minimum


def _check_telling(trials: list[ValueTrial]) -> Iterator[Check]:
    if trials and not trials[0].case.code and trials[0].measurement.status == "optimal":
        return  # of two problems, nothing is asked but their one value
    if all(trial.outcome == "hit" and not trial.is_informative for trial in trials):
        yield Check(
            "an optimum to compare",
            Status.INCONCLUSIVE,
            formula="on some instance the optimum is neither zero nor infinite",
            detail="On every instance both values are zero, or there is no optimum, so "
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
            detail = _explain(example)
            detail += f" {tally(troubled, len(trials), bool(wrong))}" if example.case.code else ""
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
        f"and {optimum}. Look for very large or small constants, or for curved constraints "
        "that no point keeps strictly; or raise rtol."
    )


def _stated(found: Measurement) -> str:
    if found.status == "undecided":
        return "got no accurate answer from any solver"
    what = f"has the value {_number(found)}" if found.status == "optimal" else f"is {found.status}"
    if found.evidence == BY_KKT:
        return f"{what}, on evidence checked in binary64 (no proof was found)"
    return f"{what}, {found.evidence or BY_A_SOLVER}"


def _number(found: Measurement) -> str:
    is_short = found.exact is not None and 1 < found.exact.denominator < 10**6
    return f"{found.exact} = {found.value:.10g}" if is_short else f"{found.value:.10g}"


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

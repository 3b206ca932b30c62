"""Why a model is not verified. A diagnosis is given only if what it predicts was checked."""

import math
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize

from tikhonov.diagnosis import diagnose
from tikhonov.fitted._claim import ModelClaim
from tikhonov.fitted._distance import NEAR, excess, nearness
from tikhonov.fitted._facts import LIMIT, PREDICTIONS, STOPPING
from tikhonov.fitted._verdict import Judged, judge_claim
from tikhonov.model import Progress, silent
from tikhonov.native import fit
from tikhonov.report import Status

# The tolerances that are tried in place of a loose one, as shares of it.
TIGHTER = (1e-1, 1e-2, 1e-4, 1e-6, 1e-8)

# A second fit with the same settings suggests that they are to blame if it is as far off as the
# model within this factor. It shows it only if it gives the model's own decision values.
ALIKE = 10

# Ten classes make 45 problems. Causes and broken conditions are sought in this many, worst first.
MAX_DIAGNOSED = 3

# C is sought within this factor of the assumed one, which spans the usual grid of 2⁻¹⁵ … 2¹⁵.
C_RANGE = 1e5


class Finding(NamedTuple):
    cause: str  # for programs; docs/audit.md lists them
    diagnosis: str | None  # the tested cause
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.diagnosis or ''} {self.advice}".strip()


def find_cause(
    troubled: list[Judged], undecided: list[Judged], rtol: float | None, progress: Progress
) -> Finding:
    """For the refuted claims, or else the undecided, worst first. Advice must settle both."""
    is_file, failures = troubled[0].claim.fit.is_file, set().union(*(t.failures for t in troubled))
    if not failures and troubled[0].optimum.lower < 0 <= troubled[0].optimum.upper:
        advice = (
            "The optimum is f = 0, to within rounding, so it has no margin to measure by, and the "
            "model's decisions are noise. Raise ν, or use another kernel."
        )
        return Finding("zero optimum", None, advice)
    if not failures:
        advice = "Rounding hides how far off it is. Standardize the data, lower C, or widen rtol."
        return Finding("rounding", None, advice)
    if "intercept" in failures:
        diagnosis = "The model has an intercept, but its settings state a problem without one."
        return Finding("other problem", diagnosis)
    if stopped := [one.claim.fit.max_iter for one in troubled if LIMIT in one.failures]:
        diagnosis = f"The solver stopped early, at its limit of {stopped[0]:,} iterations."
        return Finding("stopped early", diagnosis, "Raise max_iter, or standardize the data.")
    if failures == {PREDICTIONS} or (PREDICTIONS in failures and not is_file):
        diagnosis = "The model does not predict with the coefficients that it shows for these rows."
        advice = "It was altered or fitted to other data, or its file has too few digits."
        return Finding("predictions", diagnosis, advice)
    is_its_own = not failures & {"box", "balance", STOPPING}
    if is_its_own and (finding := _own_settings(troubled + undecided, rtol, progress)):
        return finding
    if finding := _other_problem(troubled):
        return finding
    advice = "It is not the optimum for these data: it may have been fitted to other data or with "
    if is_file:
        advice += "other settings. Give the C, class weights, ε, -R and tolerance of its training, "
        return Finding("other problem", None, advice + "and scale the data as then.")
    advice += "other settings. If it was fitted with sample weights, pass them as sample_weight."
    return Finding("other problem", None, advice)


def another_C(troubled: list[Judged], rtol: float | None, progress: Progress) -> Finding | None:
    """A C that was only assumed refutes nothing, unless the model is wrong for every C."""
    found = []
    for one in troubled:
        found.append(_closest_C(one.claim))
        claim = replace(one.claim, instance=one.claim.instance.with_C(found[-1]))
        if judge_claim(claim, rtol, progress).status == Status.FAIL:
            return None
    advice = (
        f"The file does not store C. The model is not optimal for the default, but it may be for "
        f"C near {found[0]:.3g}. Give the C of its training (-C)."
    )
    return Finding("unknown C", None, advice)


def _closest_C(claim: ModelClaim) -> float:
    """P/P* is linear over concave in C, so it has one valley."""

    def minus_ratio(log_C: float) -> float:
        other = replace(claim, instance=claim.instance.with_C(math.exp(log_C)))
        with warnings.catch_warnings(action="ignore"):  # a rough optimum will do
            is_own = claim.is_instances_problem
            best = fit(other.instance, 1e-7).objective if is_own else other.optimum(3, silent).upper
        return -float(best) / float(other.objective.upper or 1)

    bounds = math.log(claim.instance.C / C_RANGE), math.log(claim.instance.C * C_RANGE)
    return math.exp(optimize.minimize_scalar(minus_ratio, bounds=bounds, options={"xatol": 1e-3}).x)


def _other_problem(troubled: list[Judged]) -> Finding | None:
    """The cause that `check_kkt` would give, if the worst few of its problems have it in common."""
    found = []
    for one in troubled[:MAX_DIAGNOSED]:
        claim = one.claim
        if not claim.is_instances_problem:
            return None
        alpha = None if claim.c is None else claim.instance.coefficients(claim.c)
        found.append(diagnose(claim.instance, alpha, None, claim.w, claim.b))
    shared = set.intersection(*({cause.key for cause in causes} for causes in found))
    text = " Or else: ".join(cause.text for cause in found[0] if cause.key in shared)
    whose = f"In {name}: " if (name := troubled[0].claim.name) else ""
    return Finding("other problem", whose + text) if text else None


def _own_settings(troubled: list[Judged], rtol: float | None, progress: Progress) -> Finding | None:
    """They are suspect if the model meets its tolerance, or a second fit is about as far off."""
    worst, advice = troubled[0], "Standardize the data, or regularize more."
    claim, outcome = worst.claim, worst.stopping and worst.stopping.status
    again = _refit(claim, 1, progress)
    if again and outcome != Status.PASS:
        if ALIKE * excess(again, worst.optimum).upper < worst.distance.lower:
            return None
        if again.reached_limit:
            advice = (
                f"On these data the solver needs more than {again.iterations:,} iterations, so it "
                f"may have stopped early. {advice}"
            )
            return Finding("stopped early", None, advice) if claim.fit.is_file else None
    if outcome == Status.FAIL and "tol" in claim.fit.assumed:  # that was not its own test
        outcome = None
    if outcome == Status.FAIL or not (again or outcome):
        return None
    same = again and np.abs(again.values.middle - claim.values.middle).max() <= NEAR * claim.unit
    # If fitting again gives another model, the user's next fit may too: that needs a step to spare.
    setting = _lower_tolerance(troubled, rtol, progress, spare=0 if same else 1)
    if outcome == Status.INCONCLUSIVE and not setting:
        kept = " of the kernel values to float32" if claim.fit.solver == "LIBSVM" else ""
        diagnosis = f"The solver reports convergence, but its rounding{kept} hides violations"
        return Finding("rounding", f"{diagnosis} this large from it.", advice)
    helps = f": fitted again with {setting}, the model is near enough." if setting else "."
    advice = "" if setting else advice
    if again and same and nearness(again, worst.optimum, rtol)[0].status == Status.FAIL:
        return Finding("tolerance", f"Its tolerance is too loose for these data{helps}", advice)
    return Finding("tolerance", None, f"Its tolerance may be too loose{helps} {advice}")


def _lower_tolerance(
    troubled: list[Judged], rtol: float | None, progress: Progress, spare: int
) -> str | None:
    """The first lower tolerance at which the same solver comes near enough on every problem."""
    own, setting = troubled[0].claim.fit, None
    for share in TIGHTER:
        iterations = 0
        for one in troubled:
            again = _refit(one.claim, share, progress)
            if again is None or again.reached_limit:
                return setting
            if nearness(again, one.optimum, rtol)[0].status != Status.PASS:
                break
            iterations = max(iterations, again.iterations)
        else:
            setting = f"{'-e ' if own.is_file else 'tol='}{share * own.trainer().tol:.3g}"
            if 0 <= own.max_iter <= iterations:
                setting += f" and max_iter={10 ** len(str(2 * iterations)):_}"
            if (spare := spare - 1) < 0:
                break
    return setting


def _refit(claim: ModelClaim, share: float, progress: Progress) -> ModelClaim | None:
    from tikhonov.fitted._readers._estimators import refit

    progress(f"fitting {claim.name or 'the model'} again, to find the cause")
    return refit(claim, share)

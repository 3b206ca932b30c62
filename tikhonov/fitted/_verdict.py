"""The verdict on one claim: its proven distance from the optimum, and the facts."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov.fitted._claim import ModelClaim, Optimum
from tikhonov.fitted._distance import excess, nearness, smallness
from tikhonov.fitted._facts import iteration_limit, membership, stopping_test
from tikhonov.model import Enclosure, Progress
from tikhonov.report import Check, Status
from tikhonov.verification import check_kkt

# A model this near to the optimum is right, however its solver ended: it is `verify`'s default.
RIGHT = 1e-6

# The bracket has this many digits more than the distance that it must decide; and if that leaves
# the model undecided, this many.
SPARE_DIGITS, MORE_SPARE_DIGITS = 3, 24


@dataclass(frozen=True)
class Judged:
    claim: ModelClaim
    optimum: Optimum
    checks: tuple[Check, ...]
    stopping: Check | None  # even where it is no part of the verdict

    @property
    def distance(self) -> Enclosure:
        return excess(self.claim, self.optimum)

    @property
    def is_small(self) -> bool:
        small = smallness(self.claim, self.optimum)
        return small is not None and small.is_nonzero

    @property
    def c(self) -> Any:
        """An optimal w meets the conditions with any optimal c, so a model without c borrows it."""
        return self.optimum.function.c if self.claim.c is None else self.claim.c

    @property
    def status(self) -> Status:
        statuses = {check.status for check in self.checks}
        return next(s for s in (Status.FAIL, Status.INCONCLUSIVE, Status.PASS) if s in statuses)

    @property
    def failures(self) -> set[str]:
        return {check.name for check in self.checks if check.status == Status.FAIL}


def judge_claim(claim: ModelClaim, rtol: float | None, progress: Progress) -> Judged:
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(claim.objective.upper):
            raise InputError("the model's objective on these data overflows. Is it damaged?")
    digits = math.ceil(-math.log10(min(rtol or RIGHT, RIGHT)))
    optimum = claim.optimum(digits + SPARE_DIGITS, progress)
    facts, stopping = membership(claim), stopping_test(claim)
    if any(check.name == "intercept" for check in facts):  # its objective is another problem's
        return Judged(claim, optimum, tuple(facts), stopping)

    near = nearness(claim, optimum, rtol)
    small = None if rtol else smallness(claim, optimum)
    if near[0].status == Status.INCONCLUSIVE or (small and not small.is_nonzero):
        optimum = claim.optimum(digits + MORE_SPARE_DIGITS, progress)
        near = nearness(claim, optimum, rtol)
    excused = near[0].status == Status.PASS if rtol else excess(claim, optimum).upper <= RIGHT
    if not excused:
        facts = iteration_limit(claim, stopping) + facts
    refutes = not excused and not {"C", "tol"} & set(claim.fit.assumed)  # an assumption cannot
    if stopping and stopping.status in (Status.PASS, Status.FAIL if refutes else None):
        facts.append(stopping)
    return Judged(claim, optimum, (*near, *facts), stopping)


def broken_conditions(judged: Judged, rtol: float | None) -> list[Check]:
    """The failures that `check_kkt` finds in a model that is already refuted."""
    claim = judged.claim
    if not claim.is_instances_problem or judged.distance.lower <= (rtol or RIGHT):
        return []
    alpha = claim.instance.coefficients(judged.c)
    report = check_kkt(claim.instance, alpha, w=claim.w, b=claim.b, rtol=min(rtol or RIGHT, 0.1))
    return [replace(check, detail="") for check in report.checks if check.status == Status.FAIL]

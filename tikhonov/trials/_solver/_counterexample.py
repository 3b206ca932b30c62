"""From a solver's wrong answers to the plainest one, and the cause that most of them share."""

import math
from collections import Counter
from typing import NamedTuple

from tikhonov.diagnosis import Cause
from tikhonov.trials._loop import SMALL, Case, shrink
from tikhonov.trials._solver._examination import ENOUGH_TIMEOUTS, Examination
from tikhonov.trials._solver._trial import SolverTrial

# An answer that is refuted at this rtol is plainly wrong, and not only inaccurate.
PLAIN = 1e-2

ONLY_INACCURATE = (
    "None of these answers is refuted at rtol={:g}, so they may be only inaccurate. Tighten the "
    "solver's tolerance, or pass the rtol that it is meant to reach."
)
NOT_AGAIN = (
    "It did not fail there when run again, so it is random, or keeps something between calls."
)

Tiers = list[list[Cause]]  # from the most telling


class Counterexample(NamedTuple):
    trial: SolverTrial
    diagnosis: str | None
    notes: list[str]


class _Vote(NamedTuple):
    rtol: float  # at which these are wrong
    trials: list[tuple[SolverTrial, Tiers]]
    key: str | None  # of the cause that won


def counterexample(exam: Examination, wrong: list[SolverTrial]) -> Counterexample:
    rtol, plain, notes = _plainest(exam, wrong)
    vote = _vote(exam, plain, rtol)
    if vote.key is None and len(plain) < len(wrong):
        vote = wider if (wider := _vote(exam, wrong, exam.rtol)).key else vote
    if not vote.trials:
        smallest = min(plain, key=lambda trial: trial.case.size)
        return Counterexample(exam.judged_again(smallest, exam.rtol), None, notes)
    found = _shrunk(exam, vote)
    tiers = exam.causes(found, vote.key) if vote.key else []
    diagnosis = next((c.text for tier in tiers for c in tier if c.key == vote.key), None)
    if any(cause.key == vote.key for tier in tiers[:1] for cause in tier):
        notes = []  # it is no mere inaccuracy
    if not exam.trial(found.case, exam.rtol).is_wrong:
        notes = [*notes, NOT_AGAIN]
    return Counterexample(exam.judged_again(found, exam.rtol), diagnosis, notes)


def _plainest(
    exam: Examination, wrong: list[SolverTrial]
) -> tuple[float, list[SolverTrial], list[str]]:
    """The loosest rtol at which answers are still refuted; those; and a note if it is small."""
    notes: list[str] = []
    for rtol in (PLAIN / 10**k for k in range(round(math.log10(PLAIN / exam.rtol)))):
        if plain := [new for trial in wrong if (new := exam.judged_again(trial, rtol)).is_wrong]:
            return rtol, plain, notes
        notes = [ONLY_INACCURATE.format(rtol)]
    return exam.rtol, wrong, notes


def _vote(exam: Examination, wrong: list[SolverTrial], rtol: float) -> _Vote:
    """For the most telling cause that fits most of them. On one case, any can fit by chance."""
    trials = []
    for trial in wrong:
        # A fault in the way from the problem as written does not survive its rewriting.
        case = exam.examiner(trial.case).shrinkable(trial.case)
        new = trial if case is trial.case else case and exam.trial(case, rtol)
        if new and new.is_wrong:
            trials.append((new, exam.causes(new)))
    for k in range(max((len(tiers) for _, tiers in trials), default=0)):
        fits = [cause for _, tiers in trials for tier in tiers[k : k + 1] for cause in tier]
        for key, count in Counter(cause.key for cause in fits).most_common(1):
            needed = min(cause.witnesses for cause in fits if cause.key == key)
            if 2 * count > len(trials) and count >= needed:
                return _Vote(rtol, trials, key)
    return _Vote(rtol, trials, None)


def _shrunk(exam: Examination, vote: _Vote) -> SolverTrial:
    """While it fails in the same way and as badly, and the cause fits with no more rivals."""
    timeouts = 0

    def rivals(tiers: Tiers) -> float:
        keys = ([cause.key for cause in tier] for tier in tiers)
        return (
            next((len(tier) - 1 for tier in keys if vote.key in tier), math.inf) if vote.key else 0
        )

    def rank(pair: tuple[SolverTrial, Tiers]) -> tuple[float, bool, int]:
        return rivals(pair[1]), pair[0].answer is None, max(pair[0].case.size, SMALL)

    start, tiers = min(vote.trials, key=rank)

    def as_wrong(case: Case, before: SolverTrial) -> SolverTrial | None:
        nonlocal timeouts
        if timeouts == ENOUGH_TIMEOUTS:
            return None
        new, way = exam.trial(case, vote.rtol, is_hasty=True), exam.examiner(case).way_of_failing
        timeouts += new.timed_out
        if not new.is_wrong or way(new) != way(before):
            return None
        return new if not vote.key or rivals(exam.causes(new, vote.key)) <= rivals(tiers) else None

    return shrink(start, as_wrong)

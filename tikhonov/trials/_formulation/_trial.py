"""One run of a user's builder on one case, against the optimum that it should have."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tikhonov.model import Enclosure, Instance
from tikhonov.proof import reference
from tikhonov.report import Status
from tikhonov.trials._builder import Builder, Unusable, UserProblem, build, require_steady
from tikhonov.trials._cases._chosen import BuilderCase
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._formulation._measure import BY_A_SOLVER, Measurement, confirmed, measure
from tikhonov.trials._rounding import NUDGE
from tikhonov.verification import judge

# More than any solver in binary64 delivers, so the optimum's own error never counts.
DIGITS = 14

# A solver's doubt is an estimate. Where the solve is poor, it can be too low by this factor.
UNDERSTATED = 100

# A failure counts if it recurs on at least REPEATS of NUDGES slightly changed copies of the data.
REPEATS, NUDGES = 2, 8


class Convention(NamedTuple):
    """The form and the sign in which a problem states the optimum."""

    is_in_lambda: bool  # and not in the C-form; only an instance's own optimum has the two
    sign: int  # −1 for a dual written as a minimum, or a primal as a maximum

    def factor(self, case: Any) -> float:
        return float(self.sign * (2 * case.instance.lam if self.is_in_lambda else 1))


CONVENTIONS = tuple(Convention(form, sign) for sign in (1, -1) for form in (False, True))


@dataclass(frozen=True)
class ValueTrial:
    case: BuilderCase
    conventions: tuple[Convention, ...]  # those that count as right
    rtol: float
    target: Measurement = field(default=Measurement())
    measurement: Measurement = field(default=Measurement())
    problem: UserProblem | None = None
    against: UserProblem | None = None
    proven: Any = None  # what `reference` returned, if there is no builder to check against
    unusable: Unusable | None = None
    nudged: bool = False  # it was right only once the data had moved in their last digits
    is_a_limit: bool = False  # both values are zero, or infinite, to within rounding
    is_passed_over: bool = False  # `against` has no optimum, so the builder was not tried

    @property
    def instance(self) -> Instance:
        assert isinstance(self.case, InstanceCase)
        return self.case.instance

    @property
    def optimum(self) -> float:
        return self.target.value

    @property
    def value(self) -> float:
        return self.measurement.value

    @property
    def outcome(self) -> str:
        if self.unusable:
            return self.unusable.check
        if self.is_passed_over:
            return "no optimum"
        # Each value is known to a quarter of rtol, or exactly.
        error = Enclosure(self.error() - self.rtol / 2, self.error())
        status = judge("", "", error, self.rtol).status
        if status == Status.PASS or self.is_a_limit:
            return "hit"
        if status == Status.FAIL and self.measurement.evidence and self.target.evidence:
            return "miss" if self.measurement.status == "optimal" else self.measurement.status
        return "undecided"

    @property
    def is_wrong(self) -> bool:
        if self.unusable:
            return self.unusable.wrong
        return self.outcome not in ("hit", "undecided", "no optimum")

    @property
    def is_settled(self) -> bool:
        """Whether both values have their digits. Solvers lose them on a degenerate case."""
        return bool(self.measurement.is_accurate and self.target.is_accurate)

    @property
    def is_too_hard(self) -> bool:
        """Whether it is undecided as solvers failed, with no sign that the values differ."""
        found, target = self.measurement, self.target
        if self.outcome != "undecided":
            return False
        is_near_zero = (
            target.status == "optimal" and not target.is_accurate and target.exact is None
        )
        if is_near_zero or "undecided" in (found.status, target.status):
            return True
        apart = min(abs(found.value - c.factor(self.case) * target.value) for c in self.conventions)
        # Where no optimum is attained, a solver stops short by more than its doubt.
        return apart <= UNDERSTATED * (found.doubt + target.doubt) or self.error() <= self.rtol**0.5

    @property
    def is_informative(self) -> bool:
        """Whether the value is finite and not zero. Otherwise a wrong factor would not show."""
        least = 0 if self.target.is_accurate else self.case.noise
        return not self.is_a_limit and least < abs(self.optimum) < math.inf

    def error(self, *conventions: Convention) -> float:
        """The relative distance to the optimum, in the convention that is nearest."""
        if self.measurement.status == self.target.status == "infeasible":
            return 0.0
        factors = [c.factor(self.case) for c in conventions or self.conventions]
        targets = [factor * value for factor in factors for value in self.target.values]
        return min(
            (_distance(v, t) for v in self.measurement.values for t in targets), default=math.inf
        )

    def meets_at_a_limit(self) -> bool:
        """Rounding K moves an optimum of zero by a little, and an infinite one to its inverse."""
        noise = self.case.noise

        def limits(values: list[float]) -> set[float]:
            found = {0.0 for value in values if abs(value) <= noise}
            return found | {
                math.inf * value for value in values if abs(value) >= 1 / min(noise, 1e-9)
            }

        ours = limits(self.measurement.values)
        return any(
            c.sign * limit in ours for c in self.conventions for limit in limits(self.target.values)
        )


def _distance(value: float, target: float) -> float:
    if value == target:
        return 0.0
    return abs(value / target - 1) if 0 < abs(target) < math.inf else math.inf


@dataclass(frozen=True)
class ValueTrials:
    """Calling it tries the builder on a case."""

    builder: Builder
    against: Builder | None
    rtol: float
    needs_an_optimum: bool = False  # pass over a case in which `against` has none
    is_quick: bool = False  # take a solver's word for a miss

    @property
    def quickly(self) -> "ValueTrials":
        return replace(self, is_quick=True)

    @property
    def conventions(self) -> tuple[Convention, ...]:
        return tuple(c for c in CONVENTIONS if self.against is None or not c.is_in_lambda)

    def __call__(self, case: BuilderCase, conventions: tuple[Convention, ...] = ()) -> ValueTrial:
        trial = self._run(case, conventions or self.conventions)
        is_final = trial.outcome in ("hit", "no optimum") or trial.is_too_hard
        if is_final or self.is_quick or not case.is_singular:
            return trial
        return self._without_rounding(trial)

    def target(self, case: BuilderCase) -> ValueTrial:
        """A trial that has only the optimum."""
        blank = ValueTrial(case, self.conventions, self.rtol)
        if self.against is not None:
            try:
                against = build(self.against, case, "`against`")
            except Unusable as unusable:
                return replace(blank, unusable=Unusable(unusable.check, str(unusable)))
            return replace(blank, against=against, target=measure(against, case.noise))
        proven = reference(blank.instance, DIGITS)
        if proven.upper - proven.lower > self.rtol / 4 * abs(proven.upper) and proven.lower > 0:
            return replace(blank, proven=proven)
        value, exact = float(proven.upper), proven.upper if proven.exact else None
        target = Measurement("optimal", value, proven.lower > 0, "by proof", exact)
        return replace(blank, proven=proven, target=target)

    def _run(self, case: BuilderCase, conventions: tuple[Convention, ...]) -> ValueTrial:
        trial = replace(self.target(case), conventions=conventions)
        if trial.unusable:
            return trial
        if self.needs_an_optimum and trial.target.status in ("infeasible", "unbounded"):
            return replace(trial, is_passed_over=True)
        try:
            problem = build(self.builder, case, "The builder")
        except Unusable as unusable:
            return replace(trial, unusable=unusable)
        if trial.against and trial.against.declares_its_form and problem.declares_its_form:
            problem = replace(
                problem, scale=problem.built.to_C_form / trial.against.built.to_C_form
            )
        trial = replace(
            trial, problem=problem, measurement=measure(problem, case.noise, trial.optimum)
        )
        if trial.outcome == "hit":
            return trial
        try:
            require_steady(problem, self.builder, case, "The builder")
            if self.against and trial.against:
                require_steady(trial.against, self.against, case, "`against`")
        except Unusable as unusable:
            return replace(trial, unusable=unusable)
        return self._confirmed(trial, problem)

    def _confirmed(self, trial: ValueTrial, problem: UserProblem) -> ValueTrial:
        """With evidence for a miss, if any can be had."""
        found, target = trial.measurement, trial.target
        may_be_a_limit = not trial.is_settled
        if may_be_a_limit and trial.meets_at_a_limit():
            return replace(trial, is_a_limit=True)
        if self.is_quick and "undecided" not in (found.status, target.status):
            found, target = (
                replace(m, evidence=m.evidence or BY_A_SOLVER) for m in (found, target)
            )
            return replace(trial, measurement=found, target=target)
        found = confirmed(problem, found, target.value, self.rtol)
        if trial.against is not None:
            target = confirmed(trial.against, target, found.value, self.rtol)
        trial = replace(trial, measurement=found, target=target)
        return replace(trial, is_a_limit=may_be_a_limit and trial.meets_at_a_limit())

    def _without_rounding(self, trial: ValueTrial) -> ValueTrial:
        """Tell a mistake from an accident, such as scipy.linalg.sqrtm has on some singular K.

        A mistake gives the same outcome again when the data move in their last digits.
        """
        hit, repeats = None, 0
        for step in range(1, NUDGES + 1):
            other = self._run(trial.case.nudged(1 + step * NUDGE), trial.conventions)
            if other.outcome == "hit":
                hit = replace(other, nudged=True)
            pairs = (other.measurement, trial.measurement), (other.target, trial.target)
            repeats += other.outcome == trial.outcome and (
                not trial.is_wrong
                or bool(trial.unusable)
                or all(self._is_same(*pair) for pair in pairs)
            )
            if repeats == REPEATS:
                return trial
            if hit and not trial.is_wrong:
                break
        if hit or not trial.is_wrong:
            return hit or trial
        unconfirmed = replace(trial.measurement, evidence="")
        return replace(
            trial, measurement=unconfirmed, unusable=None, is_a_limit=trial.meets_at_a_limit()
        )

    def _is_same(self, one: Measurement, other: Measurement) -> bool:
        """Rounding the data can turn a zero or an infinity into any number."""
        if not (one.is_accurate or other.is_accurate):
            return True
        return any(math.isclose(a, b, rel_tol=self.rtol) for a in one.values for b in other.values)

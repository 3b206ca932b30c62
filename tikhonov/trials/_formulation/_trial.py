"""One run of a user's builder on one instance, against the optimum that it should have."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tikhonov.model import Enclosure, Instance, vary
from tikhonov.proof import reference
from tikhonov.report import Status
from tikhonov.trials._builder import Builder, Unusable, UserProblem, build, is_singular
from tikhonov.trials._formulation._measure import BY_A_SOLVER, Measurement, confirmed, measure
from tikhonov.trials._instance_case import InstanceCase
from tikhonov.verification import judge

# More than any solver in binary64 delivers, so the optimum's own error never counts.
DIGITS = 14

# A relative change of X that is too small to move the optimum, yet rounds K afresh.
NUDGE = 1e-13

# A failure counts if it recurs on at least REPEATS of NUDGES slightly changed copies of X.
REPEATS, NUDGES = 2, 8


class Convention(NamedTuple):
    """The form and the sign in which a problem states the optimum."""

    lambda_power: int  # 1 for the λ-form beside the C-form, and −1 the other way round
    sign: int  # −1 for a dual written as a minimum, or a primal as a maximum

    def factor(self, instance: Instance) -> float:
        return float(self.sign * (2 * instance.lam) ** self.lambda_power)


CONVENTIONS = tuple(Convention(power, sign) for sign in (1, -1) for power in (0, 1))
AGAINST_CONVENTIONS = (*CONVENTIONS, Convention(-1, 1), Convention(-1, -1))


@dataclass(frozen=True)
class ValueTrial:
    case: InstanceCase
    conventions: tuple[Convention, ...]  # those that count as right
    rtol: float
    target: Measurement = field(default=Measurement())
    measurement: Measurement = field(default=Measurement())
    problem: UserProblem | None = None
    against: UserProblem | None = None
    proven: Any = None  # what `reference` returned, if there is no builder to check against
    unusable: Unusable | None = None
    nudged: bool = False  # it was right only once X had moved in its last digits
    is_a_limit: bool = False  # both values are zero, or infinite, to within rounding

    @property
    def instance(self) -> Instance:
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
        return self.unusable.wrong if self.unusable else self.outcome not in ("hit", "undecided")

    @property
    def is_informative(self) -> bool:
        """Whether the value is finite and not zero. Otherwise a wrong factor would not show."""
        return not self.is_a_limit and 0 < abs(self.optimum) < math.inf

    def error(self, *conventions: Convention) -> float:
        """The relative distance to the optimum, in the convention that is nearest."""
        if self.measurement.status == self.target.status == "infeasible":
            return 0.0
        factors = [c.factor(self.instance) for c in conventions or self.conventions]
        targets = [factor * value for factor in factors for value in self.target.values]
        return min(
            (_distance(v, t) for v in self.measurement.values for t in targets), default=math.inf
        )

    def meets_at_a_limit(self) -> bool:
        """Rounding K moves an optimum of zero by a little, and an infinite one to its inverse."""
        noise = _noise(self.instance)

        def limits(values: list[float]) -> set[float]:
            found = {0.0 for value in values if abs(value) <= noise}
            return found | {
                math.inf * value for value in values if abs(value) >= 1 / min(noise, 1e-9)
            }

        ours = limits(self.measurement.values)
        return any(
            c.sign * limit in ours for c in self.conventions for limit in limits(self.target.values)
        )


def _noise(instance: Instance) -> float:
    return float(NUDGE * max(1.0, instance.diagonal.max()) * max(1.0, instance.C))


def _distance(value: float, target: float) -> float:
    if value == target:
        return 0.0
    return abs(value / target - 1) if 0 < abs(target) < math.inf else math.inf


@dataclass(frozen=True)
class ValueTrials:
    """Calling it tries the builder on an instance."""

    builder: Builder
    against: Builder | None
    rtol: float
    kernels: tuple[Any, ...]  # that the builder is meant for
    is_quick: bool = False  # take a solver's word for a miss

    @property
    def quickly(self) -> "ValueTrials":
        return replace(self, is_quick=True)

    @property
    def conventions(self) -> tuple[Convention, ...]:
        return CONVENTIONS if self.against is None else AGAINST_CONVENTIONS

    def __call__(self, instance: Instance, conventions: tuple[Convention, ...] = ()) -> ValueTrial:
        trial = self._run(instance, conventions or self.conventions)
        if trial.outcome == "hit" or self.is_quick or not is_singular(instance):
            return trial
        return self._without_rounding(trial)

    def target(self, instance: Instance) -> ValueTrial:
        """A trial that has only the optimum."""
        blank = ValueTrial(InstanceCase(instance, self.kernels), self.conventions, self.rtol)
        if self.against is not None:
            try:
                against = build(self.against, instance, "`against`")
            except Unusable as unusable:
                return replace(blank, unusable=Unusable(unusable.check, str(unusable)))
            return replace(blank, against=against, target=measure(against, _noise(instance)))
        proven = reference(instance, DIGITS)
        if proven.upper - proven.lower > self.rtol / 4 * abs(proven.upper) and proven.lower > 0:
            return replace(blank, proven=proven)
        value, exact = float(proven.upper), proven.upper if proven.exact else None
        target = Measurement("optimal", value, proven.lower > 0, "by proof", exact)
        return replace(blank, proven=proven, target=target)

    def _run(self, instance: Instance, conventions: tuple[Convention, ...]) -> ValueTrial:
        trial = replace(self.target(instance), conventions=conventions)
        if trial.unusable:
            return trial
        try:
            problem = build(self.builder, instance, "The builder")
        except Unusable as unusable:
            return replace(trial, unusable=unusable)
        if self.against is None:
            problem = replace(problem, to_C_form=1.0)  # the report names its convention
        trial = replace(
            trial, problem=problem, measurement=measure(problem, _noise(instance), trial.optimum)
        )
        if trial.outcome == "hit":
            return trial
        found, target = trial.measurement, trial.target
        may_be_a_limit = not (found.is_accurate and target.is_accurate)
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

        A mistake gives the same outcome again when X moves in its last digits.
        """
        hit, repeats = None, 0
        for step in range(1, NUDGES + 1):
            nudged = vary(trial.instance, X=trial.instance.X * (1 + step * NUDGE))
            other = self._run(nudged, trial.conventions)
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

"""One run of a user's builder on one instance, against the proven optimum."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tikhonov.audit._measure import Measurement, distance, measure
from tikhonov.audit._user_problem import Builder, Unusable, UserProblem, build, is_singular
from tikhonov.model import Instance
from tikhonov.proof import reference

# More than any solver in binary64 delivers, so the optimum's own error never counts.
DIGITS = 14

# A relative change of X that is too small to move the optimum, yet rounds K afresh.
NUDGE = 1e-13

# A mistake is an outcome that comes back at least REPEATS times in NUDGES nudges.
REPEATS, NUDGES = 2, 8


class Convention(NamedTuple):
    """How a problem's optimal value stands for the optimum."""

    lambda_form: bool
    sign: int  # −1 for a dual written as a minimum, or a primal as a maximum

    def factor(self, instance: Instance) -> float:
        return self.sign * (2 * instance.lam if self.lambda_form else 1.0)

    def __str__(self) -> str:
        return ("the λ-form" if self.lambda_form else "the C-form") + ", negated" * (self.sign < 0)


CONVENTIONS = tuple(Convention(form, sign) for sign in (1, -1) for form in (False, True))


@dataclass(frozen=True)
class Trial:
    instance: Instance
    proven: Any  # what `reference` returned
    conventions: tuple[Convention, ...]  # those that count as right
    problem: UserProblem | None = None
    measurement: Measurement = field(default=Measurement("undecided"))
    unusable: Unusable | None = None
    nudged: bool = False  # it was right only once X had moved in its last digits

    @property
    def optimum(self) -> float:
        return float(self.proven.upper)

    @property
    def value(self) -> float:
        return self.measurement.value

    @property
    def outcome(self) -> str:
        return self.unusable.check if self.unusable else self.measurement.outcome

    @property
    def is_wrong(self) -> bool:
        return self.unusable.wrong if self.unusable else self.measurement.is_wrong

    def error(self, *conventions: Convention) -> float:
        """The relative distance to the optimum, in the convention that is nearest."""
        if math.isnan(self.value):
            return math.inf
        factors = [c.factor(self.instance) for c in conventions or self.conventions]
        return distance(self.value, [factor * self.optimum for factor in factors])


@dataclass(frozen=True)
class Judge:
    builder: Builder
    rtol: float

    def __call__(
        self, instance: Instance, conventions: tuple[Convention, ...] = CONVENTIONS
    ) -> Trial | None:
        """None if the optimum is zero, for then no value is near it in relative terms."""
        proven = reference(instance, DIGITS)
        if proven.lower <= 0:
            return None
        trial = self._run(instance, Trial(instance, proven, conventions))
        if trial.outcome == "hit" or not is_singular(instance):
            return trial
        return self._without_rounding(trial)

    def _run(self, given: Instance, blank: Trial) -> Trial:
        try:
            problem = build(self.builder, given)
        except Unusable as unusable:
            return replace(blank, unusable=unusable)
        if blank.proven.upper - blank.proven.lower > self.rtol / 10 * blank.proven.lower:
            return blank
        targets = [c.factor(given) * blank.optimum for c in blank.conventions]
        return replace(blank, problem=problem, measurement=measure(problem, targets, self.rtol))

    def _without_rounding(self, trial: Trial) -> Trial:
        """Tell a mistake from an accident, such as scipy.linalg.sqrtm has on some singular K.

        A mistake gives the same outcome again when X moves in its last digits.
        """
        blank = Trial(trial.instance, trial.proven, trial.conventions)
        hit, repeats = None, 0
        for step in range(1, NUDGES + 1):
            nudged = vary(trial.instance, X=trial.instance.X * (1 + step * NUDGE))
            other = self._run(nudged, blank)
            if other.outcome == "hit":
                hit = replace(other, nudged=True)
            repeats += other.outcome == trial.outcome and (
                other.outcome != "miss" or math.isclose(other.value, trial.value, rel_tol=self.rtol)
            )
            if repeats == REPEATS:
                return trial
            if hit and not trial.is_wrong:
                break
        return hit or (blank if trial.is_wrong else trial)


def vary(instance: Instance, **changes: Any) -> Instance:
    """The instance with some of its arguments replaced."""
    names = ("X", "y", "kernel", "C", "intercept", "weights", "loss")
    return Instance(**{name: getattr(instance, name) for name in names} | changes)

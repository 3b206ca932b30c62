from dataclasses import dataclass
from typing import Any

from tikhonov._errors import InputError
from tikhonov.model._validation import number
from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


@dataclass(frozen=True)
class EpsilonInsensitive(Loss):
    """Support vector regression."""

    name = "epsilon_insensitive"
    formula = "(|r| − ε)₊"
    regression = True
    slopes = (-1, 1)
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        if number(self.epsilon, "epsilon") < 0:
            raise InputError(f"epsilon must be ≥ 0, not {self.epsilon}.")

    def value(self, r: Any, xp: Any) -> Any:
        return xp.pos(xp.abs(r) - self.epsilon)

    def pieces(self, r: Any) -> dict[str, Any]:
        return {"above": r - self.epsilon, "below": -r - self.epsilon, "slack": 0 * r}

    @property
    def quadratic(self) -> QuadraticConjugate:
        return QuadraticConjugate(kink=self.epsilon)

    @property
    def conditions(self) -> tuple[Regime, ...]:
        return (
            Regime("inside the tube", "|r| < ε ⇒ c = 0", -self.epsilon, self.epsilon),
            Regime("above the tube", "r > ε ⇒ c = C", lower=self.epsilon),
            Regime("below the tube", "r < −ε ⇒ c = −C", upper=-self.epsilon),
        )

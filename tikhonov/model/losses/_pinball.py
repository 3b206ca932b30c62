from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from tikhonov._errors import InputError
from tikhonov.model._validation import number
from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


@dataclass(frozen=True)
class Pinball(Loss):
    """Quantile regression at the level τ."""

    name = "pinball"
    formula = "max(τr, (τ − 1)r)"
    regression = True
    quadratic = QuadraticConjugate()
    conditions = (
        Regime("above the fit", "r > 0 ⇒ c = Cτ", lower=0),
        Regime("below the fit", "r < 0 ⇒ c = C(τ − 1)", upper=0),
    )
    tau: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < number(self.tau, "tau") < 1:
            raise InputError(f"tau must lie strictly between 0 and 1, not {self.tau}.")

    def value(self, r: Any, xp: Any) -> Any:
        return xp.maximum(*self.pieces(r).values())

    def pieces(self, r: Any) -> dict[str, Any]:
        # τr − r, because τ − 1 would be rounded before a proof could see it.
        return {"above": self.tau * r, "below": self.tau * r - r}

    @property
    def slopes(self) -> tuple[Fraction, Fraction]:
        return Fraction(self.tau) - 1, Fraction(self.tau)

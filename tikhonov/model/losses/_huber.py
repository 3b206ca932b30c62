from dataclasses import dataclass
from typing import Any

from tikhonov.model._validation import positive
from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


@dataclass(frozen=True)
class Huber(Loss):
    """Robust regression (Huber 1964)."""

    name = "huber"
    formula = "½r² within δ, else δ(|r| − δ/2)"
    regression = True
    quadratic = QuadraticConjugate(curvature=1)
    delta: float = 1.0

    def __post_init__(self) -> None:
        positive(self.delta, "delta")

    def value(self, r: Any, xp: Any) -> Any:
        return xp.huber(r, self.delta) / 2

    @property
    def slopes(self) -> tuple[float, float]:
        return -self.delta, self.delta

    @property
    def conditions(self) -> tuple[Regime, ...]:
        return (
            Regime("quadratic part", "|r| ≤ δ ⇒ c = C r", -self.delta, self.delta),
            Regime("above the fit", "r > δ ⇒ c = Cδ", lower=self.delta),
            Regime("below the fit", "r < −δ ⇒ c = −Cδ", upper=-self.delta),
        )

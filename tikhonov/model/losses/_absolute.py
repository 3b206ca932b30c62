from typing import Any

from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


class Absolute(Loss):
    """Median regression."""

    name = "absolute"
    formula = "|r|"
    regression = True
    slopes = (-1, 1)
    quadratic = QuadraticConjugate()
    conditions = (
        Regime("above the fit", "r > 0 ⇒ c = C", lower=0),
        Regime("below the fit", "r < 0 ⇒ c = −C", upper=0),
    )

    def value(self, r: Any, xp: Any) -> Any:
        return xp.abs(r)

    def pieces(self, r: Any) -> dict[str, Any]:
        return {"above": r, "below": -r}

from typing import Any

from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


class Hinge(Loss):
    """The support vector machine."""

    name = "hinge"
    formula = "(1 − m)₊"
    slopes = (-1, 0)
    quadratic = QuadraticConjugate(linear=1)
    conditions = (
        Regime("outside the margin", "m > 1 ⇒ α = 0", lower=1),
        Regime("inside the margin", "m < 1 ⇒ α = C", upper=1),
    )

    def value(self, m: Any, xp: Any) -> Any:
        return xp.pos(1 - m)

    def pieces(self, m: Any) -> dict[str, Any]:
        return {"margin": 1 - m, "slack": 0 * m}

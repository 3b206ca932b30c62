import math
from typing import Any

from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


class SquaredHinge(Loss):
    """The L2-loss SVM, LIBLINEAR's default."""

    name = "squared_hinge"
    formula = "(1 − m)₊²"
    slopes = (-math.inf, 0)
    quadratic = QuadraticConjugate(linear=1, curvature=0.5)
    conditions = (
        Regime("outside the margin", "m ≥ 1 ⇒ α = 0", lower=1),
        Regime("inside the margin", "m < 1 ⇒ α = 2C(1 − m)", upper=1),
    )

    def value(self, m: Any, xp: Any) -> Any:
        return xp.square(xp.pos(1 - m))

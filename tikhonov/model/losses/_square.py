from typing import Any

from tikhonov.model.losses._loss import Loss, QuadraticConjugate, Regime


class Square(Loss):
    """Regularized least squares, also called kernel ridge regression."""

    name = "square"
    formula = "r²"
    regression = True
    quadratic = QuadraticConjugate(curvature=0.5)
    conditions = (Regime("normal equations", "c = 2C r"),)

    def value(self, r: Any, xp: Any) -> Any:
        return xp.square(r)

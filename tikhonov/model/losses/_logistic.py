from typing import Any

from tikhonov.model.losses._loss import Condition, Loss


class Logistic(Loss):
    """Kernel logistic regression."""

    name = "logistic"
    formula = "log(1 + e⁻ᵐ)"
    slopes = (-1, 0)
    conditions = (Condition("sigmoid", "α = C/(1 + eᵐ)"),)

    def value(self, m: Any, xp: Any) -> Any:
        return xp.logistic(-m)

    def conjugate(self, s: Any, xp: Any) -> Any:
        return -xp.entr(-s) - xp.entr(1 + s)

    def derivatives(self, m: Any, xp: Any) -> tuple[Any, Any]:
        # 1/(1 + eᵐ) as exp(−log(1 + eᵐ)), which cannot overflow.
        return -xp.exp(-xp.logistic(m)), xp.exp(-xp.logistic(m) - xp.logistic(-m))

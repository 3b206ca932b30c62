from typing import Any

import numpy as np

from tikhonov.model._enclosure import Enclosure
from tikhonov.model._types import Array
from tikhonov.model.losses._loss import FORMULA_ROUNDOFFS, Loss, Regime


class Logistic(Loss):
    """Kernel logistic regression."""

    name = "logistic"
    formula = "log(1 + e⁻ᵐ)"
    slopes = (-1, 0)
    conditions = (Regime("sigmoid", "α = C/(1 + eᵐ)"),)

    def value(self, m: Any, xp: Any) -> Any:
        return xp.logistic(-m)

    def conjugate(self, s: Any, xp: Any) -> Any:
        return -xp.entr(-s) - xp.entr(1 + s)

    def enclosed_conjugate(self, s: Array) -> Enclosure:
        from scipy.special import xlog1py, xlogy

        # Without rounding 1 + s, so that a tiny s keeps its digits.
        value = np.asarray(xlogy(-s, -s) + xlog1py(1 + s, s))
        return Enclosure.of(value).rounded(FORMULA_ROUNDOFFS)

    def argument_with_slope(self, s: Array, t: Enclosure) -> Array:
        from scipy.special import logit

        return np.asarray(np.clip(-logit(-s), t.lower, t.upper))

    def derivatives(self, m: Any, xp: Any) -> tuple[Any, Any]:
        # 1/(1 + eᵐ) as exp(−log(1 + eᵐ)), which cannot overflow.
        return -xp.exp(-xp.logistic(m)), xp.exp(-xp.logistic(m) - xp.logistic(-m))

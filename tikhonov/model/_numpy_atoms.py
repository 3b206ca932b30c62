"""cvxpy's elementwise atoms in NumPy: pass this module as the `xp` of a loss's formulas."""

from typing import Any

import numpy as np
from numpy import abs, exp, log, maximum, sqrt, square

__all__ = ["abs", "entr", "exp", "huber", "log", "logistic", "maximum", "pos", "sqrt", "square"]


def pos(t: Any) -> Any:
    return maximum(t, 0.0)


def logistic(t: Any) -> Any:
    return np.logaddexp(0.0, t)


def entr(t: Any) -> Any:
    from scipy import special

    return special.entr(t)


def huber(t: Any, M: float = 1.0) -> Any:
    """t² within M, else 2M|t| − M²: twice the usual Huber function, as in cvxpy."""
    inner = np.minimum(abs(t), M)
    return inner * (2 * abs(t) - inner)

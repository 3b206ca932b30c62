"""Somebody's numbers for an instance, and the function f that they stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tikhonov.model._enclosure import Enclosure
from tikhonov.model._function import Function
from tikhonov.model._instance import BaseInstance
from tikhonov.model._terms import Terms


@dataclass(frozen=True, eq=False)
class Claim:
    """f is ⟨w, Φ(·)⟩ if w is given, else Σ cⱼ K(·, xⱼ) if c is, else f_α. None is "not given"."""

    instance: BaseInstance
    alpha: Any = None
    c: Any = None
    w: Any = None
    b: Any = 0.0
    xi: Any = None
    zeta: Any = None
    # Values of f on the data that its coefficients stand for, but cannot carry in binary64.
    unrounded: Any = None
    # A c beside w was worked out from it. Nobody claims it, so it need only be right to rounding.
    is_c_from_w: bool = False

    @property
    def has_own_f(self) -> bool:
        return self.c is not None or self.w is not None

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.instance)

    @cached_property
    def f(self) -> Function:
        return Function(self.instance, self.c, self.w) if self.has_own_f else self.f_alpha

    @cached_property
    def f_alpha(self) -> Function:
        return Function(self.instance, self.instance.coefficients(self.alpha))

    def values(self, doubt: float = 0.0) -> Enclosure:
        """f(xᵢ) + b."""
        f = self.f.values(doubt) if self.unrounded is None else Enclosure.of(self.unrounded)
        return f + Enclosure.around(self.b, doubt * np.abs(self.b))

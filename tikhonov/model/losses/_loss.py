"""What a loss is."""

import dataclasses
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tikhonov.model import _numpy_atoms as atoms
from tikhonov.model._enclosure import Enclosure
from tikhonov.model._search import minimize_convex
from tikhonov.model._types import UNIT_ROUNDOFF, Array

# A loss's formula is a few operations, each good to a roundoff or two.
FORMULA_ROUNDOFFS = 8


class Regime(NamedTuple):
    """What optimality says about the points whose t lies between `lower` and `upper`."""

    name: str
    formula: str
    lower: float = -math.inf
    upper: float = math.inf


class QuadraticConjugate(NamedTuple):
    """φ*(s) = linear s + kink |s| + ½ curvature s², which makes the dual a quadratic program."""

    linear: float = 0.0
    kink: float = 0.0
    curvature: float = 0.0


@dataclass(frozen=True)
class Loss(ABC):
    """V(y, f) = φ(t), convex in the margin t = y f or, for regression, the residual t = y − f.

    A subclass gives `value`, and `conjugate` with its domain `slopes`. Each formula is written
    once, with the functions of `xp`, which is cvxpy or a stand-in for it in NumPy, in ball
    arithmetic or in SymPy: abs, entr, exp, huber, log, logistic, maximum, pos, sqrt, square.

    Attributes
    ----------
    name : str
    slopes : (float, float)
        The least and the greatest slope of φ.
    regression : bool
        Whether t is the residual.
    """

    name: ClassVar[str] = "custom"
    formula: ClassVar[str] = "φ(t)"
    regression: ClassVar[bool] = False

    @abstractmethod
    def value(self, t: Any, xp: Any, /) -> Any:
        """φ(t), elementwise."""

    @property
    def slopes(self) -> tuple[float | Fraction, float | Fraction]:
        """The least and the greatest slope of φ, exactly: the domain of its conjugate."""
        return -math.inf, math.inf

    def conjugate(self, s: Any, xp: Any, /) -> Any:
        """φ*(s) = sup over t of s t − φ(t), elementwise, for s within `slopes`."""
        if self.quadratic is None:
            raise NotImplementedError(f"the {self.name} loss must define conjugate(s, xp)")
        linear, kink, curvature = self.quadratic
        result = linear * s
        if kink:
            result = result + kink * xp.abs(s)
        if curvature:
            result = result + curvature * xp.square(s) / 2
        return result

    @property
    def quadratic(self) -> QuadraticConjugate | None:
        """The conjugate's coefficients, if it has that form. They stand in for `conjugate`."""
        return None

    @property
    def is_piecewise_linear(self) -> bool:
        """Whether φ has finitely many slopes, and so α is piecewise linear in C."""
        least, greatest = self.slopes
        flat = self.quadratic is not None and self.quadratic.curvature == 0
        return flat and -math.inf < least <= 0 <= greatest < math.inf

    @property
    def has_slack(self) -> bool:
        """Whether φ is a hinge, so that a solution has a slack ξ and its multiplier ζ = C − α."""
        return self.slopes == (-1, 0) and bool(self.pieces(np.zeros(1)))

    @property
    def has_derivatives(self) -> bool:
        return self.derivatives(np.zeros(1), atoms) is not None

    def pieces(self, t: Any, /) -> dict[str, Any]:
        """The epigraph of a loss with a kink: affine functions whose maximum is φ, by name."""
        return {}

    def derivatives(self, t: Any, xp: Any, /) -> tuple[Any, Any] | None:
        """φ′(t) and φ″(t) of a smooth loss whose conjugate is not quadratic."""
        return None

    @property
    def conditions(self) -> tuple[Regime, ...]:
        """Optimality, s ∈ ∂φ(t), spelled out region by region."""
        return (Regime("subgradient", "−c/C ∈ ∂V(y, f(x))"),)

    def enclosed_conjugate(self, s: Array) -> Enclosure:
        """φ*(s) in binary64. A formula such as (1 + s) log(1 + s) loses what 1 + s does."""
        value = self.conjugate(s, atoms)
        if self.quadratic is None:
            size = np.abs(value) + np.minimum(np.abs(s) / UNIT_ROUNDOFF, 1)
        else:
            size = np.abs(value) + np.abs(self.quadratic.linear * s)
        return Enclosure.around(value, FORMULA_ROUNDOFFS * UNIT_ROUNDOFF * size)

    def argument_with_slope(self, s: Array, t: Enclosure) -> Array:
        """The point of t at which φ(t) − s t is least: where φ has the slope s, if it does."""
        if self.quadratic is None:
            return minimize_convex(lambda u: self.value(u, atoms) - s * u, t.lower, t.upper)
        # The slope is s on ∂φ*(s), which runs on for ever at an end of the domain.
        linear, kink, curvature = self.quadratic
        least, greatest = map(float, self.slopes)
        left = np.where(s <= least, -np.inf, linear + curvature * s + np.where(s > 0, kink, -kink))
        right = np.where(
            s >= greatest, np.inf, linear + curvature * s + np.where(s < 0, -kink, kink)
        )
        return np.asarray(np.clip(np.clip(t.middle, left, right), t.lower, t.upper))

    def frame(self, y: Array) -> tuple[Array, Array]:
        """(offset, sign) such that t = offset + sign f.

        A slope s of φ is then the coefficient c = −sign C s, and the dual of the problem is
        max Σ Cᵢ (offsetᵢ sᵢ − φ*(sᵢ)) − ½ cᵀKc.
        """
        return (y, -np.ones_like(y)) if self.regression else (np.zeros_like(y), y)

    def __str__(self) -> str:
        """The text that names this loss with its parameters, such as "huber:delta=2.0"."""
        settings = ",".join(f"{key}={value!r}" for key, value in dataclasses.asdict(self).items())
        return f"{self.name}:{settings}" if settings else self.name

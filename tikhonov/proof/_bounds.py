"""A proven bracket on the optimum, and the points that prove it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tikhonov._files import PathLike
from tikhonov.model import BaseInstance, Progress, Solution, silent
from tikhonov.proof._arithmetic._numbers import rational
from tikhonov.proof._bracket import GUARD_DIGITS, Bracket
from tikhonov.proof._certificate import save_certificate
from tikhonov.proof._consequences import Rows, classify_rows
from tikhonov.proof._witness import Witness


@dataclass(frozen=True, eq=False, kw_only=True)
class Bounds(Bracket):
    """lower ≤ min C Σ wᵢ V(yᵢ, f(xᵢ)) + ½‖f‖² ≤ upper, given `assumptions` (usually none)."""

    instance: BaseInstance = field(repr=False)
    distance: float  # ‖f − f*‖ is at most this
    _witness: Witness

    @cached_property
    def rows(self) -> Rows:
        """What the gap proves about each row's dual variable, at every optimum."""
        return classify_rows(self.instance, self._witness, self.upper - self.lower)

    def to_dict(self) -> dict[str, Any]:
        lower, upper = self.decimal_bounds()
        return {
            "format": 1,
            "lower": lower,
            "upper": upper,
            "digits": min(self.digits, self._shown_digits),
            "exact": str(rational(self.lower)) if self.exact else None,
            "distance": self.distance if math.isfinite(self.distance) else None,
            "rows": {name: rows.tolist() for name, rows in self.rows._asdict().items()},
            "assumptions": list(self.assumptions),
            "instance": self.instance.describe(),
        }

    def save(self, path: PathLike, *, progress: Progress = silent) -> tuple[str, str]:
        """Write a certificate, with the data in it, for `recheck`. Returns its decimal bounds."""
        bounds, digits = self.decimal_bounds(), self._shown_digits + GUARD_DIGITS
        return save_certificate(path, self.instance, self._witness, bounds, digits, progress)

    def __repr__(self) -> str:
        lower, upper = self.decimal_bounds()
        return (
            f"{type(self).__name__}(lower={lower}, upper={upper}, assumptions={self.assumptions})"
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Reference(Bounds):
    """Bounds, with the solution behind them rounded to binary64."""

    solution: Solution

"""All that follows from a claim, computed again from the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tikhonov.model import (
    UNIT_ROUNDOFF,
    Claim,
    Enclosure,
    is_hinge,
)
from tikhonov.verification._conditions._budget import Budget

# Merely storing a number in binary64 moves it by up to this share, one unit in its last place.
STORAGE = 2 * UNIT_ROUNDOFF


@dataclass(frozen=True, eq=False)
class Quantities:
    """A claim's quantities as enclosures, for the conditions to be written in.

    They hold for all numbers within a relative `doubt` of the claim's, and for all values of f
    within `slip` of its own.
    """

    claim: Claim
    budget: Budget
    doubt: float = 0.0
    slip: Any = 0.0

    @property
    def C(self) -> Any:
        return self.claim.terms.costs

    @cached_property
    def alpha(self) -> Enclosure:
        return self._stored(self.claim.alpha)

    @cached_property
    def xi(self) -> Enclosure:
        given = self.claim.xi
        return self.claim.terms.losses(self.t) if given is None else self._stored(given)

    @cached_property
    def zeta(self) -> Enclosure:
        return self.C - self.alpha if self.claim.zeta is None else self._stored(self.claim.zeta)

    @cached_property
    def exact_t(self) -> Enclosure:
        """The loss's argument: the margin m, or the residual r."""
        t: Enclosure = self.claim.terms.argument(self.claim.values(self.doubt))
        return t

    @cached_property
    def t(self) -> Enclosure:
        """`exact_t`, moved toward the value that the claim implies, by no more than rtol allows."""
        claim, t, step = self.claim, self.exact_t.widened(self.slip), self.budget.margin
        if claim.xi is not None and is_hinge(claim.instance.loss):
            target = 1 - claim.xi
        else:
            slopes = claim.terms.slopes(claim.alpha)
            target = claim.instance.loss.argument_with_slope(slopes, t.widened(step))
        return Enclosure(*(np.clip(target, end - step, end + step) for end in (t.lower, t.upper)))

    @cached_property
    def shares(self) -> Enclosure:
        """Each row's share of the duality gap."""
        return self.claim.terms.shares(self.claim.alpha, self.t)

    @cached_property
    def distance(self) -> Enclosure:
        """‖f − f_α‖."""
        claim = self.claim
        return claim.f.distance(claim.f_alpha, self.doubt) if claim.has_own_f else Enclosure.of(0.0)

    def _stored(self, numbers: Any) -> Enclosure:
        return Enclosure.around(numbers, self.doubt * np.abs(numbers))

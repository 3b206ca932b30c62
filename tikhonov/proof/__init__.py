"""Proven bounds on the optimum, reference optima, and certificates."""

from tikhonov.proof._bounds import Bounds, Reference
from tikhonov.proof._certificate import Recheck, recheck
from tikhonov.proof._certify import certify
from tikhonov.proof._reference import reference

__all__ = ["Bounds", "Recheck", "Reference", "certify", "recheck", "reference"]

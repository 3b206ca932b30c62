"""The native solver: the same problem without cvxpy, at sizes that cvxpy cannot reach."""

from tikhonov.native._fit import fit

__all__ = ["fit"]

"""The native solver: the same problem without cvxpy, at sizes that cvxpy cannot reach."""

from tikhonov.native._fit import fit
from tikhonov.native._path import Path, path

__all__ = ["Path", "fit", "path"]

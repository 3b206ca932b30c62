"""An atom's value at the edge of its domain, and beyond it.

A solver leaves −1e-12 for a zero, and the domain has a check of its own. So an argument that is
outside is read as on the edge, where the atom takes its limit. That may be infinite, as log 0 is.
"""

from typing import Any

import numpy as np
from cvxpy.atoms.atom import Atom

from tikhonov.convex._atoms import Rule, kind, rule_of
from tikhonov.convex._cvxpy import applied, own_domain
from tikhonov.model import RESIDUE, Array

# Each is f(x, y), and at y = 0 is zero if x is, and otherwise infinite.
PERSPECTIVES = "quad_over_lin", "rel_entr", "kl_div"
AT_A_SINGULAR_MATRIX = {"log_det": -np.inf, "tr_inv": np.inf}
OF_SEMIDEFINITE_MATRICES = "matrixfrac", "von_neumann_entr", *AT_A_SINGULAR_MATRIX


def floors_of(atom: Atom) -> dict[int, float]:
    """The least value of each argument that has one."""
    bounds = (c.args for c in own_domain(atom) if kind(c) == "inequality")
    return {
        k: float(np.max(floor.value))
        for floor, bounded in bounds
        for k, arg in enumerate(atom.args)
        if arg is bounded or arg.size == bounded.size > 1 == len(atom.args)
    }


def value_within(atom: Atom, arguments: list[Any], floors: dict[int, float]) -> Array:
    """Flat, with each argument raised to its floor."""
    inside = [np.asarray(np.maximum(x, floors.get(k, -np.inf))) for k, x in enumerate(arguments)]
    try:
        if rule_of(atom) is Rule.SPECTRAL:
            return _of_a_matrix(atom, inside[:-1], (inside[-1] + inside[-1].mT) / 2)
        value = applied(atom, inside)
    except np.linalg.LinAlgError:
        return np.full(atom.size, np.nan)
    if kind(atom) in PERSPECTIVES:
        x, y = inside
        # Near the apex, x is about the root of y.
        is_noise = np.abs(x) <= RESIDUE**0.5 * max(1, np.abs(x).max())
        is_apex = (y == 0) & (is_noise.all() if kind(atom) == "quad_over_lin" else is_noise)
        value = np.where(is_apex, 0, value)
    return np.ravel(value)


def _of_a_matrix(atom: Atom, others: list[Array], X: Array) -> Array:
    if kind(atom) in OF_SEMIDEFINITE_MATRICES:
        eigenvalues, V = np.linalg.eigh(X)
        if eigenvalues.min() <= 0:
            if kind(atom) in AT_A_SINGULAR_MATRIX:
                return np.full(atom.size, AT_A_SINGULAR_MATRIX[kind(atom)])
            least = RESIDUE * (np.abs(eigenvalues).max() or 1)
            X = V * np.maximum(eigenvalues, least)[..., None, :] @ V.mT
    return np.ravel(applied(atom, [*others, X]))

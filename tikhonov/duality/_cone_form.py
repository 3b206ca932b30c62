"""Dual cones, and the conjugate of any atom at all, from the cones that cvxpy writes it with."""

import math
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex import SECOND_ORDER, StandardForm
from tikhonov.duality._conjugates import Conjugate
from tikhonov.duality._symbols import Symbols


def dual_cone(constraint: Any, parts: list[Any]) -> Any:
    """That `parts`, laid out as the constraint's arguments, lie in the dual of its cone."""
    if isinstance(constraint, SECOND_ORDER):
        return type(constraint)(*parts, axis=constraint.axis)
    if isinstance(constraint, cp.ExpCone):
        return cp.ExpCone(-parts[1], -parts[0], math.e * parts[2])
    if isinstance(constraint, cp.PowCone3D):
        alpha = np.reshape(constraint.alpha.value, parts[0].shape)
        return cp.PowCone3D(parts[0] / alpha, parts[1] / (1 - alpha), parts[2], constraint.alpha)
    if isinstance(constraint, cp.PowConeND):
        alpha = constraint.alpha
        return cp.PowConeND(parts[0] / alpha, parts[1], alpha, axis=constraint.axis)
    return parts[0] >> 0


def by_its_cones(node: Any, mu: Any, symbols: Symbols) -> tuple[Conjugate, Any, list[Any]]:
    """The conjugate; its variable z; and the constraints that keep z in the dual cone.

    If t ≥ h(u) is b − Tt − Uu − Vv ∈ K for some v, then μ h(u) is the supremum of zᵀ(Uu − b) over
    the z in K* with Tᵀz + μ = 0 and Vᵀz = 0.
    """
    stand_ins = [cp.Variable(arg.shape) if arg.variables() else arg for arg in node.args]
    t, sign = cp.Variable(node.shape), 1 if node.is_atom_convex() else -1
    standard = StandardForm(cp.Problem(cp.Minimize(0), [t >= sign * node.copy(stand_ins)]))
    A, b, cones = standard.program.A.tocsc(), standard.program.b, standard.program.cones
    columns_of = standard.columns()
    z, meaning = symbols.variable(b.shape, "z"), f"from the cone form of {symbols.quoted(node)}"
    is_other = np.ones(A.shape[1], dtype=bool)

    def pull(variable: Any) -> Any:
        columns = np.ravel(columns_of[variable.id], order="F")
        is_other[columns] = False
        return cp.reshape(symbols.data(A[:, columns], meaning).T @ z, variable.shape, order="F")

    slopes = [(u, pull(v)) for u, v in zip(node.args, stand_ins, strict=True) if u is not v]
    domain = [pull(t) + mu == 0]
    if is_other.any():
        domain.append(symbols.data(A[:, is_other], meaning).T @ z == 0)
    within = [z[cones.zero : cones.linear] >= 0] if cones.nonneg else []
    if cones.sizes:
        within += [dual_cone(c, c.args) for c in cones.constraints(z[cones.linear :])]
    return Conjugate(slopes, symbols.data(b, meaning) @ z, tuple(domain)), z, within

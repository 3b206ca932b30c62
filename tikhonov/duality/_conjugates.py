"""Each convex atom as a supremum of affine functions: μ h(u) = sup over s of ⟨s, u⟩ − (μh)*(s).

The weight μ ≥ 0 is a constant in the objective, and a multiplier in a constraint.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov.convex import kind
from tikhonov.duality._adjoints import Weighted, along, summed_to
from tikhonov.duality._symbols import Symbols
from tikhonov.duality._terms import broadcast, inner, is_square, unwrapped


class Conjugate(NamedTuple):
    slopes: Weighted  # each argument u with its s
    value: Any = 0.0  # (μh)*(s)
    domain: tuple[Any, ...] = ()  # constraints on s


def conjugate(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    """Of a convex atom, or of the negative of a concave one. None if we know no formula."""
    rule = _square if is_square(node) else RULES.get(kind(node))
    if any(arg.variables() for arg in node.args[1:]) and rule is not _maximum:
        return None
    return rule and rule(node, mu, symbols)


def _is_positive(mu: Any) -> bool:
    return not mu.variables() and bool(np.all(mu.value > 0))


def _slope(node: Any, symbols: Symbols) -> tuple[Any, Any, tuple[Any, ...]]:
    """u, s and constraints. An even function of u₊ is that of u with only the slopes s ≥ 0."""
    u = node.args[0]
    data = [arg for arg in u.args if not arg.variables()]
    if kind(u) == "maximum" and len(u.args) == 2 and data and not np.any(data[0].value):
        s = symbols.variable(u.shape, "alpha")
        return broadcast(next(a for a in u.args if a.variables()), u.shape), s, (s >= 0,)
    return u, symbols.variable(u.shape), ()


def _square(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    """μu² = sup su − s²/(4μ). With s = 2μv it needs no division, and v is u at the optimum."""
    u = node.args[0]
    if not is_square(node):  # a sum of squares over a constant
        mu = along(node, mu / node.args[1]) if node.size > 1 else cp.sum(mu / node.args[1])
    if mu.variables():
        if mu.size > 1:
            return None
        u, s, domain = _slope(node, symbols)
        return Conjugate([(u, s)], cp.quad_over_lin(s, cp.sum(mu)) / 4, domain)
    mu = broadcast(mu, u.shape)
    if isinstance(u, cp.Variable) or not _is_positive(mu):
        v = symbols.copy_of(u)
        return Conjugate([(u, 2 * cp.multiply(mu, v))], inner(mu, cp.square(v)))
    u, s, domain = _slope(node, symbols)
    return Conjugate([(u, s)], cp.sum(cp.square(s) / mu) / 4, domain)


def _quadratic_form(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    """μ uᵀPu = sup 2μ vᵀPu − μ vᵀPv, which needs no inverse and so takes a singular P."""
    (u, P), mu = node.args, cp.sum(mu)
    sign = 1 if node.is_atom_convex() else -1
    if mu.variables():
        dense = P.value.toarray() if hasattr(P.value, "toarray") else np.atleast_2d(P.value)
        eigenvalues, U = np.linalg.eigh(sign * (dense + dense.T) / 2)
        name = f"the square root of the matrix in {symbols.quoted(node)}"
        root = symbols.data((U * np.sqrt(eigenvalues.clip(0))) @ U.T, name)
        s = symbols.variable((u.size,))
        slope = cp.reshape(root @ s, u.shape, order="F")
        return Conjugate([(u, slope)], cp.quad_over_lin(s, mu) / 4)
    v = symbols.copy_of(u)
    return Conjugate([(u, 2 * sign * mu * (unwrapped(P) @ v))], sign * mu * node.copy([v, P]))


def _norm(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    """μ‖u‖ = sup ⟨s, u⟩ over the ball of the dual norm with radius μ."""
    p = {"abs": 1, "norm1": 1, "norm_inf": np.inf}.get(kind(node)) or node.p
    if p < 1 or (p not in (1, 2, np.inf) and node.size > 1):
        return None
    u, s, domain = _slope(node, symbols)
    if kind(node) == "abs":
        return Conjugate([(u, s)], domain=(*domain, cp.abs(s) <= mu))
    how = {"axis": node.axis, "keepdims": node.keepdims}
    q: Any = 1 if p == np.inf else np.inf if p == 1 else p / (p - 1)
    size = cp.pnorm(s, q, **how)
    return Conjugate([(u, s)], domain=(*domain, size <= cp.reshape(mu, size.shape, order="F")))


def _maximum(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    """The slopes are shares of μ, and the last takes what is left."""
    sign = 1 if node.is_atom_convex() else -1
    args = sorted(node.args, key=lambda arg: not arg.variables())
    shares = [symbols.variable(node.shape, "alpha") for _ in args[1:]]
    shares.append(mu - sum(shares))
    slopes = [(u, sign * summed_to(s, u.shape)) for u, s in zip(args, shares, strict=True)]
    return Conjugate(slopes, domain=tuple(s >= 0 for s in shares))


def _largest(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    """The largest entry, and its smooth form log Σ exp, whose conjugate is the entropy."""
    u, sign = node.args[0], 1 if node.is_atom_convex() else -1
    s = symbols.variable(u.shape)
    total = cp.sum(s, axis=node.axis, keepdims=node.keepdims) == mu
    value = cp.sum(cp.rel_entr(s, along(node, mu))) if kind(node) == "log_sum_exp" else 0.0
    return Conjugate([(u, sign * s)], value, (s >= 0, total))


def _huber(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    """cvxpy's Huber function is u² up to M, and goes on with the slope 2M."""
    if mu.variables() or node.M.variables():
        return None
    (u, s, domain), steepest = _slope(node, symbols), 2 * node.M
    if _is_positive(mu):
        slope, value, reach = s, cp.sum(cp.square(s) / mu) / 4, steepest * mu
    else:
        slope, value, reach = cp.multiply(mu, s), inner(mu, cp.square(s)) / 4, steepest
    return Conjugate([(u, slope)], value, (*domain, cp.abs(s) <= reach))


def _logistic(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    s = symbols.variable(node.shape, "alpha")
    if mu.variables() or _is_positive(mu):
        entropy = cp.sum(cp.rel_entr(s, mu)) + cp.sum(cp.rel_entr(mu - s, mu))
        return Conjugate([(node.args[0], s)], entropy, (s >= 0, s <= mu))
    # At a weight of zero that would leave the cone no interior.
    entropy = -inner(mu, cp.entr(s)) - inner(mu, cp.entr(1 - s))
    return Conjugate([(node.args[0], cp.multiply(mu, s))], entropy, (s >= 0, s <= 1))


def _entropy(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    if not _is_positive(mu):
        return None
    s = symbols.variable(node.shape)
    return Conjugate([(node.args[0], s)], inner(mu, cp.exp(s / mu - 1)))


def _exponential(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    s = symbols.variable(node.shape)
    return Conjugate([(node.args[0], s)], cp.sum(cp.rel_entr(s, mu) - s), (s >= 0,))


def _logarithm(node: Any, mu: Any, symbols: Symbols) -> Conjugate:
    s = symbols.variable(node.shape)
    return Conjugate([(node.args[0], -s)], cp.sum(cp.rel_entr(mu, s) - mu), (s >= 0,))


def _reciprocal(node: Any, mu: Any, symbols: Symbols) -> Conjugate | None:
    if node.p.value != -1 or mu.variables():
        return None
    s = symbols.variable(node.shape)
    return Conjugate([(node.args[0], -s)], -2 * cp.sum(cp.sqrt(cp.multiply(mu, s))), (s >= 0,))


RULES: dict[str, Callable[[Any, Any, Symbols], Conjugate | None]] = {
    "quad_over_lin": _square,
    "quadform": _quadratic_form,
    **dict.fromkeys(("abs", "norm1", "norm_inf", "pnorm"), _norm),
    **dict.fromkeys(("maximum", "minimum"), _maximum),
    **dict.fromkeys(("max", "min", "log_sum_exp"), _largest),
    "power": _reciprocal,
    "huber": _huber,
    "logistic": _logistic,
    "entr": _entropy,
    "exp": _exponential,
    "log": _logarithm,
}

"""The one test of whether a problem is convex, and one that we can read. It believes no wrapper."""

import math
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import symmetric_wrap
from cvxpy.atoms.atom import Atom
from scipy import sparse
from scipy.sparse.linalg import splu

from tikhonov._errors import InputError
from tikhonov._limits import MAX_PROBLEM_ENTRIES
from tikhonov.convex._atoms import WRAPPERS, Rule, kind, require_known, rule_of
from tikhonov.convex._cvxpy import nodes, rewritten, settings_of, solved_exponent
from tikhonov.convex._lagrangian import kind_of, parts_of
from tikhonov.convex._names import Names, sketch
from tikhonov.model import ROUNDOFFS_PER_ENTRY, UNIT_ROUNDOFF, Matrix, dense

# The eigenvalues of an indefinite matrix are worth a second, and no more.
MAX_ORDER_SHOWN = 2_000


class NotConvex(InputError):
    """`culprit` is the smallest piece that breaks the rules."""

    def __init__(self, message: str, culprit: Any) -> None:
        super().__init__(message)
        self.culprit = culprit


class Indefinite(NotConvex):
    """The culprit is a quadratic form whose matrix has eigenvalues of both signs."""


def convex_form(
    problem: cp.Problem, names: Names, limit: float = MAX_PROBLEM_ENTRIES
) -> cp.Problem:
    """The same problem in the same variables, in which every claim to cvxpy has been tested.

    An InputError names the place if it is not a real convex problem that we have rules for.
    """
    _require_real_unknowns(problem, names, limit)
    parts = []
    for part in (problem.objective, *problem.constraints):
        name = "the objective" if part is problem.objective else names[part]
        try:
            with np.errstate(all="ignore"):
                _require_readable(part)
            parts.append(rewritten(part, _tested))
        except NotConvex as error:
            raise type(error)(f"{name} is not convex: {error}", error.culprit) from None
        except ValueError as error:  # ours, or that of an atom which relied on a wrapper
            raise InputError(f"in {name}, {error}") from None
        if not parts[-1].is_dcp():
            culprit = _offender(parts[-1])
            message = f"{name} is not convex by cvxpy's rules (DCP), at `{sketch(culprit)}`."
            raise NotConvex(
                message + (" No wrapper is believed." if part.is_dcp() else ""), culprit
            )
    if not problem.variables():
        raise InputError("the problem has no variables.")
    return cp.Problem(parts[0], parts[1:])


def is_semidefinite(P: Matrix) -> bool:
    """Whether a symmetric P is so but for the rounding of its entries.

    Each entry is allowed its own rounding, whatever its units, and a zero may hold the residue of
    a sum of the largest.
    """
    diagonal, order = P.diagonal(), P.shape[0]
    if not diagonal.max() > 0:
        return not abs(P).max()
    allowed = UNIT_ROUNDOFF * (ROUNDOFFS_PER_ENTRY * order * diagonal + 4 * order * diagonal.max())
    try:
        if not sparse.issparse(P):
            return bool(np.isfinite(np.linalg.cholesky(P + np.diag(allowed))).all())
        shifted = sparse.csc_array(P + sparse.diags_array(allowed))
        factors = splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except (np.linalg.LinAlgError, RuntimeError):
        return False
    return bool((factors.perm_r == factors.perm_c).all() and (factors.U.diagonal() > 0).all())


def stored_numbers(problem: cp.Problem) -> int:
    """The entries of its constants and variables. A sparse matrix has only those that it stores."""
    size = sum(np.size(leaf.value) for leaf in (*problem.constants(), *problem.parameters()))
    return int(size + sum(v.size for v in problem.variables()))


def _require_real_unknowns(problem: cp.Problem, names: Names, limit: float) -> None:
    for variable in problem.variables():
        if variable.attributes["boolean"] or variable.attributes["integer"]:
            message = f"{names[variable]} takes whole numbers, so the problem is not convex."
            raise NotConvex(message, variable)
        if variable.is_complex():
            raise InputError(f"{names[variable]} is complex. Write its real and imaginary parts.")
    for parameter in problem.parameters():
        if parameter.value is None:
            raise InputError(f"the parameter {parameter.name()} has no value. Set it.")
    if (size := stored_numbers(problem)) > limit:
        raise InputError(
            f"the problem has {size:,} numbers and unknowns, and the limit is "
            f"{limit:,}. Check a smaller instance of it."
        )


def _require_readable(part: Any) -> None:
    """Every atom has a rule, and every number is finite, but for a bound that is never met."""
    roots = [(arg, 0) for arg in part.args]
    if isinstance(part, cp.Constraint):
        require_known(part)
        roots = [(g, int(kind_of(part) == "inequality")) for g in parts_of(part)]
    for constant, sign in (pair for root in roots for pair in _constants(*root)):
        if constant.is_complex():
            raise InputError(
                f"`{sketch(constant)}` is complex. Write its real and imaginary parts."
            )
        value = constant.value.data if sparse.issparse(constant.value) else constant.value
        if np.isnan(value).any():
            raise InputError(f"`{sketch(constant)}` holds a NaN.")
        if (np.isinf(value) & (np.sign(value) != sign)).any():
            raise InputError(
                f"`{sketch(constant)}` is infinite. Only a bound that always holds may be."
            )


def _constants(node: Any, sign: int) -> Iterator[tuple[Any, int]]:
    """Each largest part with no variable, and the sign with which it is added to the root, or 0."""
    if not node.variables() and kind(node) != "indicator":
        for part in nodes(node):
            _require_divisor(part)
        yield node, sign
        return
    rule = rule_of(node)
    if any(isinstance(each, cp.Expression) and each.variables() for each in settings_of(node)):
        raise InputError(f"we have no rule for {kind(node)} with a variable for a setting.")
    _require_divisor(node)
    sign *= {Rule.PICK: 1, Rule.SUM: 1, Rule.NEGATION: -1}.get(rule, 0)
    for arg in node.args:
        yield from _constants(arg, sign)


def _require_divisor(node: Any) -> None:
    is_quotient = kind(node) == "divexpression" and not node.args[1].variables()
    if is_quotient and not np.all(dense(node.args[1].value)):
        raise InputError(f"`{sketch(node)}` divides by zero.")
    has_divisor = kind(node) == "quad_over_lin" and not node.args[1].variables()
    if has_divisor and not np.all(dense(node.args[1].value) > 0):
        raise InputError(f"`{sketch(node)}` divides by a number that is not positive.")


def _tested(node: Any) -> Any:
    """A rule for `rewritten`."""
    if kind(node) in WRAPPERS:
        return rewritten(node.args[0], _tested)
    if kind(node) == "von_neumann_entr" and kind(node.args[0]) in WRAPPERS:  # it demands one
        X = rewritten(node.args[0], _tested)
        return node.copy([symmetric_wrap((X + X.T) / 2)])
    if kind(node) == "quadform" and node.variables():
        return _quadratic_form(node)
    if kind(node) == "power" and node.variables() and kind(node.p) == "constant":
        return _power(node)
    return None


def _quadratic_form(node: Atom) -> Any:
    """cvxpy's own test has an absolute tolerance, and can fail on a singular matrix."""
    x, P = (rewritten(arg, _tested) for arg in node.args)
    if abs(P.value - P.value.T).max():
        P = (P + P.T) / 2
    matrix = P.value.astype(float)
    if is_semidefinite(matrix):
        return cp.QuadForm(x, cp.psd_wrap(P))
    if is_semidefinite(-matrix):
        return -cp.QuadForm(x, cp.psd_wrap(-P))
    found = "both signs"
    if P.shape[0] <= MAX_ORDER_SHOWN:
        found = "from {:.3g} to {:.3g}".format(*np.linalg.eigvalsh(dense(matrix))[[0, -1]])
    wrapped = ", whatever psd_wrap says" if kind(node.args[1]) == "psd_wrap" else ""
    raise Indefinite(f"the matrix of a quadratic form has eigenvalues {found}{wrapped}.", node)


def _power(node: Any) -> Any:
    """cvxpy calls x⁰ and x¹ affine, and solves with a fraction in the place of the exponent."""
    x, p = rewritten(node.args[0], _tested), float(node.p.value)
    if p == 1:
        return x
    if p == 0:
        return 1 + sum(0 * cp.sum(v) for v in x.variables()) + np.zeros(node.shape)
    if math.isclose(solved_exponent(node), p, rel_tol=4 * UNIT_ROUNDOFF):
        return None
    try:
        return cp.power(x, p, approx=False)
    except TypeError:
        raise InputError(
            f"this cvxpy solves the power {p!r} as {solved_exponent(node)}. Write that fraction, "
            "or upgrade cvxpy."
        ) from None


def _offender(part: Any) -> Any:
    """The smallest piece that breaks the rules of disciplined convex programming."""
    inner = next((arg for arg in part.args if not arg.is_dcp()), None)
    return part if inner is None else _offender(inner)

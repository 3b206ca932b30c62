"""A convex problem with all that it requires written out as constraints."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import nonneg_wrap, nonpos_wrap

from tikhonov._errors import InputError
from tikhonov.convex import Rule, in_cones, kind, kind_of, own_domain, rewritten, rule_of
from tikhonov.model import dense


@dataclass(frozen=True)
class Prepared:
    objective: Any
    constraints: list[Any]  # the problem's own come first
    rows: dict[int, Any]  # by a constraint's place: a mask of its rows that have a finite bound
    variables: list[cp.Variable]  # likewise, the problem's own come first

    def nodes(self) -> Iterator[Any]:
        """Each expression once, after its arguments."""
        seen: set[int] = set()

        def walk(node: Any) -> Iterator[Any]:
            if id(node) not in seen:
                seen.add(id(node))
                for arg in children(node):
                    yield from walk(arg)
                yield node

        for part in (self.objective, *self.constraints):
            for root in children(part):
                yield from walk(root)


def children(node: Any) -> list[Any]:
    """Its arguments, and the expressions that cvxpy keeps beside them."""
    beside = {"huber": "M", "powcone3d": "alpha", "powconend": "alpha"}
    beside |= {"equality": "expr", "inequality": "expr"}
    return [*node.args, getattr(node, beside[kind(node)])] if kind(node) in beside else node.args


def prepared(problem: cp.Problem, by_cones: Collection[str]) -> Prepared:
    """Of a problem from `convex_form`. Atoms of the kinds `by_cones` become cvxpy's cones."""
    added: list[Any] = []

    def rule(node: Any) -> Any:
        is_square = kind(node) == "power" and node.p.value == 2
        if kind(node) not in by_cones or is_square or not node.variables():
            return None
        args = [bounded(rewritten(arg, rule)) for arg in node.args]
        try:
            expression, constraints = in_cones(node.copy(args))
        except Exception as error:  # cvxpy fails in many ways on rare uses of its atoms
            raise InputError(f"cvxpy cannot write {kind(node)} here with cones: {error}") from None
        added.extend(constraints)
        return signed_as(node, cp.reshape(expression, node.shape, order="F"))

    def bounded(arg: Any) -> Any:
        if arg.is_affine():
            return arg
        t = cp.Variable(arg.shape)
        added.append(arg <= t if arg.is_convex() else t <= arg)
        return signed_as(arg, t)

    objective, *own = (rewritten(part, rule) for part in (problem.objective, *problem.constraints))
    everything = cp.Problem(objective, own + added).variables()
    variables = list({v.id: v for v in (*problem.variables(), *everything)}.values())
    constraints = [*own, *added, *(c for variable in variables for c in own_domain(variable))]
    rows = {k: mask for k, c in enumerate(constraints) if (mask := _finite_rows(c)) is not None}
    constraints = [_on_rows(c, rows[k]) if k in rows else c for k, c in enumerate(constraints)]
    return Prepared(objective, constraints, rows, variables)


def signed_as(model: Any, expression: Any) -> Any:
    if model.is_nonneg():
        return nonneg_wrap(expression)
    return nonpos_wrap(expression) if model.is_nonpos() else expression


def _finite_rows(constraint: Any) -> Any:
    if kind_of(constraint) != "inequality":
        return None
    for parameter in constraint.parameters():
        if np.isinf(dense(parameter.value)).any():
            raise InputError(
                f"the parameter {parameter.name()} is infinite, and a dual for that would not hold "
                "at its other values. Leave those rows out."
            )
    if not any(map(_is_infinite, constraint.constants())):
        return None

    def without_variables(node: Any) -> Any:
        is_passed_on = rule_of(node) in (Rule.PICK, Rule.SUM, Rule.NEGATION)
        return cp.Constant(np.zeros(node.shape)) if node.variables() and not is_passed_on else None

    return np.asarray(np.isfinite(rewritten(constraint.expr, without_variables).value))


def _on_rows(constraint: Any, mask: Any) -> Any:
    def finite(node: Any) -> Any:
        is_infinite = kind(node) == "constant" and _is_infinite(node)
        return cp.Constant(np.nan_to_num(node.value, posinf=0, neginf=0)) if is_infinite else None

    if not np.any(mask):
        return cp.Constant(0) <= 0
    sides = (rewritten(arg, finite) for arg in constraint.args)
    whole = (side if side.shape == mask.shape else side + np.zeros(mask.shape) for side in sides)
    return type(constraint)(*(cp.vec(side, order="F")[np.flatnonzero(mask.T)] for side in whole))


def _is_infinite(constant: Any) -> bool:
    return bool(
        np.isinf(
            getattr(constant.value, "data", 0) if hasattr(constant.value, "nnz") else constant.value
        ).any()
    )

"""Whether a builder's cvxpy problem is the derivation's formula, tried at random points.

No solver takes part, so a difference here is evidence against the builder itself. It is what
tells a wrong formulation from a right one that was solved badly.
"""

from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex import assign, number_of
from tikhonov.formulations import Formulation
from tikhonov.model import Array, BaseInstance, Enclosure, Function, MulticlassInstance, Terms
from tikhonov.report import Check, Status
from tikhonov.verification._judge import judge

# Two ways to sum 10,000 terms differ by less than this share of the terms' sizes.
TOLERANCE = 1e-11
# Its square, and that times a kernel value, must be finite.
LARGEST_PROBE = 1e60

NAME, FORMULA = "formula", "the cvxpy problem is the formula, at random points"
EQUATIONS = {"balance", "slopes", "values", "sum", "sum of intercepts"}

# For the objective and each constraint, all the values that are within TOLERANCE of the formula's.
Expected = tuple[Enclosure, dict[str, Enclosure]]


@np.errstate(all="ignore")
def check_formula(form: Formulation, instance: BaseInstance) -> Check:
    is_dual, problem = form.statement.is_dual, form.problem
    if is_dual and form.roles.alpha is None:
        detail = "It does not declare which of its variables give f, so it cannot be compared."
        return Check(NAME, Status.INCONCLUSIVE, formula=FORMULA, detail=detail)
    if not problem.is_dcp():
        return _failure("It is not a convex problem: a sign is wrong.")
    if isinstance(problem.objective, cp.Maximize) != is_dual:
        return _failure(f"It must be a {'maximum' if is_dual else 'minimum'}.")
    if (form.roles.b is not None) != instance.intercept:
        return _failure("It must have an intercept just when the instance has one.")
    if hidden := [v for v in problem.variables() if v.domain]:
        return _failure(f"The variable {hidden[0].name()} has a constraint of its own.")
    names = {id(constraint): name for name, constraint in form.constraints.items()}
    present = {names.get(id(c), f"number {i}"): c for i, c in enumerate(problem.constraints)}

    random, worst = np.random.default_rng(0), 0.0
    length = max(float(np.sqrt(np.abs(instance.diagonal).max())) or 1.0, 1 / LARGEST_PROBE)
    # One probe with f near the margin, and one where ‖f‖² is not lost beside the loss.
    total_cost = float(instance.costs.sum())
    for norm in (1 / length, min(max(total_cost * length, total_cost**0.5), LARGEST_PROBE)):
        for variable in problem.variables():
            _draw(variable, random, 1.0)
        probe = _probe_dual if is_dual else _probe_primal
        objective, expected = probe(form, instance, random, norm, length)
        if unmatched := expected.keys() ^ present.keys():
            name = min(unmatched)
            fault = "is missing" if name in expected else "does not belong"
            return _failure(f"The constraint {name!r} {fault}.")

        errors = {"The objective": _error(form.to_C_form * number_of(problem.objective), objective)}
        for name, constraint in present.items():
            if isinstance(constraint, cp.constraints.Equality) != (name in EQUATIONS):
                return _failure(f"The constraint {name!r} confuses = and ≤.")
            signs = (1, -1) if name in EQUATIONS else (1,)
            error = min(_error(sign * constraint.expr.value, expected[name]) for sign in signs)
            errors[f"The constraint {name!r}"] = error
        part = max(errors, key=errors.__getitem__)
        worst = max(worst, errors[part])
        if (check := judge(NAME, FORMULA, worst, TOLERANCE)).status != Status.PASS:
            return replace(check, detail=f"{part} differs from the derivation's.")
    return check


def _probe_primal(
    form: Formulation,
    instance: BaseInstance,
    random: np.random.Generator,
    norm: float,
    length: float,
) -> Expected:
    roles, terms = form.roles, Terms.of(instance)
    b = 0.0 if roles.b is None else roles.b.value
    if roles.w is not None:
        w = _draw(roles.w, random, norm / np.sqrt(roles.w.size))
        f = Function(instance, w=w, Phi=instance.Phi)
    else:
        f = Function(instance, _draw(roles.c, random, norm / length))
    values = f.values(TOLERANCE) + _near(b)
    t = _near(terms.offset) + terms.sign * values

    constraints = {}
    if roles.xi is None:
        losses = terms.losses(t).widened(TOLERANCE * np.abs(t.middle))
    else:
        losses = _near(_draw(roles.xi, random, norm**2 / instance.costs.sum()))
        at_0, at_1 = instance.loss.pieces(0.0), instance.loss.pieces(1.0)
        for name, start in at_0.items():
            constraints[name] = _near(start) + (at_1[name] - start) * t - losses
    if roles.w is None and (named := _undeclared(form)) is not None:
        assign(named, values.middle)
        constraints["values"] = values - values.middle
    if isinstance(instance, MulticlassInstance):
        constraints["sum"] = _near(w).sum(axis=1)
        if instance.intercept:
            constraints["sum of intercepts"] = _near(b).sum()
    return terms.primal(losses, f.squared_norm(TOLERANCE)), constraints


def _probe_dual(
    form: Formulation,
    instance: BaseInstance,
    random: np.random.Generator,
    norm: float,
    length: float,
) -> Expected:
    terms, constraints, (variable, *_) = Terms.of(instance), {}, form.roles.alpha.variables()
    if (slopes := _undeclared(form)) is None:
        alpha = _draw(variable, random, norm / length)
        constraints = {"lower": -_near(alpha), "upper": _near(alpha) - _near(instance.box)}
        loss_term = (_near(alpha) * (1 - terms.offset)).sum()
    else:
        least, greatest = map(float, instance.loss.slopes)
        reach = min(1.0, norm / length / instance.costs.max())
        s = np.clip(random.uniform(-reach, reach, instance.n), least, greatest)
        alpha = terms.scaled_slopes(instance.costs * s)
        assign(slopes, s)
        assign(variable, instance.coefficients(alpha))
        constraints["slopes"] = _near(alpha) - alpha
        if np.isfinite(least):
            constraints["lower"] = _near(least) - _near(s)
        if np.isfinite(greatest):
            constraints["upper"] = _near(s) - _near(greatest)
        # cvxpy evaluates a conjugate to roundoffs of 1.
        size = np.abs(alpha) @ np.abs(terms.offset) + instance.costs.sum()
        loss_term = _near(terms.dual(alpha, Enclosure.of(0.0)).middle).widened(TOLERANCE * size)
    f = Function(instance, instance.coefficients(alpha))
    if instance.intercept:
        constraints["balance"] = _near(f.c).sum(axis=0) / terms.kappa  # aⱼ is −cⱼ/2
    return loss_term - f.squared_norm(TOLERANCE) / (2 * terms.kappa), constraints


def _undeclared(form: Formulation) -> Any:
    """The one variable with no role: the values f in a representer primal, the slopes in a dual."""
    roles = [role for role in vars(form.roles).values() if role is not None]
    declared = {id(variable) for role in roles for variable in role.variables()}
    others = [v for v in form.problem.variables() if id(v) not in declared]
    return others[0] if others and others[0].shape == (form.instance.n,) else None


def _draw(variable: cp.Variable, random: np.random.Generator, size: float) -> Array:
    value = size * random.uniform(-1, 1, variable.shape)
    assign(variable, value)
    return np.asarray(value)


def _near(value: Any) -> Enclosure:
    return Enclosure.around(value, TOLERANCE * np.abs(value))


def _error(value: Any, expected: Enclosure) -> float:
    """Relative to the size of the terms."""
    if np.size(value) != np.size(expected.lower):
        return np.inf
    difference = np.abs(np.reshape(value, np.shape(expected.lower)) - expected.middle)
    errors = TOLERANCE * difference / (expected.radius + np.finfo(float).tiny / TOLERANCE)
    # Where both sides overflow or vanish, the probe has seen nothing.
    return float(np.nan_to_num(errors, nan=0.0, posinf=1.0).max())


def _failure(detail: str) -> Check:
    return Check(NAME, Status.FAIL, formula=FORMULA, detail=detail)

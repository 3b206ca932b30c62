"""The formulations against each other, in what is unique: the value, f, and sometimes α."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

from tikhonov.model import NOISE_ROUNDOFFS, UNIT_ROUNDOFF, Claim, Enclosure, Function, Instance
from tikhonov.report import Check, Status
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._checks import same_on_the_data
from tikhonov.verification._formulations._runs import Run
from tikhonov.verification._judge import judge

NOT_UNIQUE = "K is singular or nearly so: α and c need not be unique, and are not compared."


def agreement_checks(runs: Sequence[Run], budget: Budget) -> tuple[list[Check], list[str]]:
    """The checks, and notes on what was not compared."""
    claims = [run.claim for run in runs if run.claim is not None]
    values = [run.attempt.solution.objective for run in runs if run.attempt is not None]
    if len(claims) < 2:
        return [], []
    spread = (max(values) - min(values)) / budget.optimum
    in_alpha = _in_alpha(claims, budget)
    checks = [
        judge("agreement in value", "the objectives are equal", spread, budget.rtol),
        _in_norm(claims, budget),
        _on_the_data(claims, budget),
        in_alpha,
        _with_closed_form(claims, budget),
    ]
    named = [_blame_the_refuted(check, runs) for check in checks if check is not None]
    return named, ([NOT_UNIQUE] if in_alpha is None else [])


def one_program(runs: Sequence[Run]) -> list[Check]:
    """Two formulations that reached one solver as the same program agree by definition."""
    return [
        Check(
            f"agreement of {a.form.name} and {b.form.name}",
            Status.PASS,
            formula="they reached the solver as one program",
            solver=a.solver,
            by_definition=True,
        )
        for a, b in combinations([run for run in runs if run.attempt is not None], 2)
        if a.attempt
        and b.attempt
        and (a.solver, a.attempt.program) == (b.solver, b.attempt.program)
    ]


def _largest(enclosures: Iterable[Enclosure]) -> Enclosure:
    return reduce(Enclosure.maximum, enclosures)


def _in_norm(claims: Sequence[Claim], budget: Budget) -> Check:
    """Each f is within √(2G) of the optimal one."""
    distance = _largest(a.f.distance(b.f) for a, b in combinations(claims, 2))
    limit = 2 * budget.distance * np.sqrt(claims[0].terms.kappa)
    return judge("agreement in f", "‖f − f′‖ = 0 in the Hilbert space", distance, limit)


def _on_the_data(claims: Sequence[Claim], budget: Budget) -> Check:
    """Without b, which can be anywhere in an interval; each b is held to its own conditions."""
    values = [claim.f.values() for claim in claims]
    spread = _largest(abs(a - b) for a, b in combinations(values, 2))
    least, reach = reduce(Enclosure.minimum, map(abs, values)), 2 * claims[0].terms.kappa ** 0.5
    return same_on_the_data("agreement on the data", "f(xᵢ) = f′(xᵢ)", spread, least, reach, budget)


def _in_alpha(claims: Sequence[Claim], budget: Budget) -> Check | None:
    """‖f_α − f*‖ ≥ σ ‖c − c*‖, where σ² is the least eigenvalue of K."""
    instance, R = budget.instance, budget.instance.features.span.R
    vectors = [claim.f_alpha.c for claim in claims if claim.alpha is not None]
    vectors += [claim.c for claim in claims if claim.c is not None]
    if R.shape[1] < instance.n or len(vectors) < 2:
        return None
    noise = NOISE_ROUNDOFFS * UNIT_ROUNDOFF * instance.diagonal.sum()
    if (least := np.linalg.eigvalsh(R.T @ R)[0] - noise) <= 0:
        return None
    limit = 2 * budget.distance * np.sqrt(claims[0].terms.kappa / least)
    if limit >= min(map(np.linalg.norm, vectors)):
        return None  # zero would pass for c
    spread = max(np.linalg.norm(a - b) for a, b in combinations(vectors, 2))
    return judge("agreement in α and c", "c = c′ = α∘y, as K is regular", spread, limit)


def _with_closed_form(claims: Sequence[Claim], budget: Budget) -> Check | None:
    """A loss that is one parabola makes the problem linear least squares."""
    instance, shape, terms = budget.instance, budget.instance.loss.quadratic, claims[0].terms
    is_parabola = shape and shape.curvature and not shape.kink
    if not (shape and is_parabola and np.isinf(np.array(instance.loss.slopes, float)).all()):
        return None
    assert isinstance(instance, Instance)
    span, root = instance.features.span, np.sqrt(instance.costs / shape.curvature)
    R, target = span.R, terms.sign * (shape.linear - terms.offset)
    if instance.intercept:
        R = R - np.average(R, axis=0, weights=instance.weights)
        target = target - np.average(target, weights=instance.weights)
    system = np.vstack([root[:, None] * R, np.eye(R.shape[1])])
    sizes = np.linalg.norm(system, axis=0)
    z = np.linalg.lstsq(system / sizes, np.r_[root * target, np.zeros(len(sizes))])[0] / sizes
    exact = Function(instance, span.coefficients(z), None if span.V is None else span.V @ z)
    distance = _largest(exact.distance(claim.f) for claim in claims)
    return judge("closed form", "(K + λnI) c = y", distance, budget.distance)


def _blame_the_refuted(check: Check, runs: Sequence[Run]) -> Check:
    """A disagreement refutes only if some formulation is itself refuted."""
    if check.status == Status.PASS:
        return check
    wrong = [run for run in runs if run.outcome == Status.FAIL]
    odd = wrong or [run for run in runs if run.outcome == Status.INCONCLUSIVE]
    names = ", ".join(f"{run.form.name} ({run.solver})" for run in odd)
    if wrong:
        return replace(check, detail=f"Against the proven optimum, the wrong one is {names}.")
    cause = f"Not solved accurately enough: {names}." if odd else "Each meets rtol on its own."
    detail = f"{cause} Try standardized data (--standardize) or a smaller C."
    return replace(check, status=Status.INCONCLUSIVE, detail=detail)

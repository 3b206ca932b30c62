"""Get a convex cvxpy problem out of a user's builder, or say why there is none."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import (
    Indefinite,
    Names,
    Node,
    NotConvex,
    convex_form,
    rewritten,
    shortened,
    sketch,
)
from tikhonov.formulations import Formulation
from tikhonov.model import UNIT_ROUNDOFF, dense
from tikhonov.symbols import advice_on
from tikhonov.trials._cases._chosen import BuilderCase
from tikhonov.trials._cases._data_case import DataCase

Builder = Callable[..., Any]

LIBRARIES = {"cvxpy", "numpy", "scipy", "sklearn"}
PACKAGE = Path(__file__).parents[1]

SINGULAR = (
    "{} is singular here, as a Gram matrix may be: it has no inverse and no Cholesky factor. For a "
    "factor, take `s, U = np.linalg.eigh(K)` and `U * np.sqrt(s.clip(0))`."
)
UNSTEADY = (
    "{} gives another problem each time, on the same data. Whatever it draws at random, draw "
    "once, outside it, or declare in `given`."
)


class Unusable(Exception):
    """The builder gave no problem that a convex solver can take."""

    def __init__(self, check: str, message: str, *, wrong: bool = False) -> None:
        super().__init__(message)
        self.check = check  # "builds" or "convex"
        self.wrong = wrong  # evidence of a mistake, not only of a way of writing


@dataclass(frozen=True)
class UserProblem:
    """`written` is what is judged. The other two share its variables."""

    written: Any
    tested: Any  # with no claim to cvxpy that was not tested
    solvable: Any  # with sums of squares for its quadratic forms
    built: Any  # what the builder returned
    scale: float = 1.0  # takes its value to the form of the problem that it is set against

    @property
    def minimises(self) -> bool:
        return isinstance(self.written.objective, cp.Minimize)

    @property
    def declares_its_form(self) -> bool:
        roles = self.built.roles if isinstance(self.built, Formulation) else None
        return roles is not None and (roles.C is not None or roles.lam is not None)


def build(builder: Builder, case: BuilderCase, who: str) -> UserProblem:
    try:
        result = case.call(builder, who)
    except Exception as error:
        raise Unusable("builds", describe_exception(error, case, who)) from error
    problem = result.problem if isinstance(result, Formulation) else result
    if not isinstance(problem, cp.Problem):
        got = "None" if result is None else f"an object of type {type(result).__name__}"
        raise Unusable(
            "builds",
            f"{who} returned {got}. End it with `return cp.Problem(objective, constraints)`.",
        )
    _check_numbers(problem, case)
    if not problem.variables():
        raise Unusable("builds", f"{who} returned a problem with no variables.")
    try:
        tested = convex_form(problem, Names(problem))
    except NotConvex as error:
        raise _why_not_convex(problem, error, case) from None
    except InputError as error:
        raise Unusable("convex", f"The problem cannot be judged: {error}") from None
    objective, *constraints = (
        rewritten(part, _as_squares) for part in (tested.objective, *tested.constraints)
    )
    solvable = cp.Problem(objective, constraints)
    return UserProblem(problem, tested, solvable, result)


def require_steady(problem: UserProblem, builder: Builder, case: BuilderCase, who: str) -> None:
    """A miss shows nothing if the builder would not give that problem again."""

    def numbers(built: cp.Problem) -> list[Any]:
        return [dense(leaf.value) for leaf in (*built.constants(), *built.parameters())]

    first, again = numbers(problem.written), numbers(build(builder, case, who).written)
    if len(first) != len(again) or not all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, atol=0)
        for a, b in zip(first, again, strict=True)
    ):
        raise Unusable("builds", UNSTEADY.format(who))


def describe_exception(error: Exception, case: BuilderCase, who: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
    own = [frame for frame in theirs if not LIBRARIES & set(Path(frame.filename).parts)]
    text = f"{who} raised {type(error).__name__}: {shortened(error).rstrip('.')}"
    if own:
        text += f", at {Path(own[-1].filename).name}, line {own[-1].lineno}"
        text += f": `{own[-1].line}`" if own[-1].line else ""
    if isinstance(error, np.linalg.LinAlgError):
        return f"{text}.{_singular_advice(case)}"
    if isinstance(error, NotImplementedError) and who == "`conditions`":
        return f"{text}. For < in a premise, write tk.strictly(left <= right)."
    if isinstance(case, DataCase):
        sizes = ", ".join(f"{name} = {length}" for name, length in case.sizes.items())
        return f"{text}. The sizes were {sizes}.{advice_on(error)}" if sizes else f"{text}."
    if not theirs and isinstance(error, TypeError):
        return f"{text}. Without `given`, a builder is called as builder(instance)."
    return f"{text}."


def _singular_advice(case: BuilderCase) -> str:
    name = "A matrix" if isinstance(case, DataCase) else "K"
    return f" {SINGULAR.format(name)}" if case.is_singular else ""


def _check_numbers(problem: Any, case: BuilderCase) -> None:
    for parameter in problem.parameters():
        if parameter.value is None:
            raise Unusable("builds", f"The parameter {parameter.name()} has no value. Set it.")
    for constant in problem.constants():
        values = constant.value.data if sparse.issparse(constant.value) else constant.value
        if np.isnan(values).any():
            raise Unusable("builds", f"The problem holds a NaN.{_singular_advice(case)}")


def _as_squares(node: Node) -> Any:
    """On a singular matrix, cvxpy's own factor can be far off."""
    if not isinstance(node, cp.QuadForm) or not node.variables():
        return None
    x = rewritten(node.args[0], _as_squares)
    s, U = np.linalg.eigh(dense(node.args[1].value).astype(float))
    if not (real := s > len(s) * UNIT_ROUNDOFF * s.max()).any():
        return 0 * cp.sum(x)
    return cp.sum_squares((U[:, real] * np.sqrt(s[real])).T @ x)


def _why_not_convex(problem: Any, error: NotConvex, case: BuilderCase) -> Unusable:
    culprit, telling = error.culprit, not case.is_singular
    if isinstance(culprit, cp.Variable):
        return Unusable("convex", "The problem has integer variables, so it is not convex.")
    if isinstance(culprit, cp.Minimize | cp.Maximize):
        minimises = isinstance(culprit, cp.Minimize)
        what = "minimises a concave" if minimises else "maximises a convex"
        return Unusable(
            "convex",
            f"The problem {what} function, so its direction or a sign is wrong. A primal is the "
            "minimum of a convex function. Its dual is the maximum of a concave one, such as "
            "Σ αᵢ − ½ αᵀQα, or the minimum of the negative of all that.",
            wrong=telling,
        )
    if isinstance(culprit, cp.Constraint):
        return Unusable(
            "convex",
            f"The constraint `{sketch(culprit)}` is not convex as written. Write "
            "convex <= concave, or affine == affine.",
        )
    if isinstance(error, Indefinite):
        # With equalities, an objective can be convex where it counts and not elsewhere.
        unrestricted = not any(isinstance(c, cp.constraints.Equality) for c in problem.constraints)
        return Unusable(
            "convex",
            f"{str(error)[0].upper()}{str(error)[1:]} A Gram matrix has none below "
            f"zero.{_singular_advice(case)}",
            wrong=telling and unrestricted,
        )
    return Unusable("convex", _describe_offender(culprit))


def _describe_offender(expression: Any) -> str:
    if {"CONVEX", "CONCAVE"} <= {arg.curvature for arg in expression.args}:
        return "The problem adds a convex term to a concave one. Check the sign of each."
    advice = "it breaks the rules of disciplined convex programming (DCP)"
    product = cp.atoms.affine.binary_operators.MulExpression
    if isinstance(expression, product) and all(arg.variables() for arg in expression.args):
        advice = (
            "it multiplies variables by variables. Write αᵀQα as "
            "`cp.quad_form(alpha, cp.psd_wrap(Q))`, and wᵀw as `cp.sum_squares(w)`"
        )
    return f"cvxpy cannot tell that `{sketch(expression)}` is convex: {advice}."

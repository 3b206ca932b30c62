"""Any convex cvxpy problem: what its parts are called, and its proven optimum."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from tikhonov._errors import InputError
from tikhonov.model import BaseInstance, Progress, silent


def named_problem(problem: Any, names: Mapping[str, Any] | None = None) -> tuple[Any, Any]:
    """The cvxpy problem, and what its parts are called."""
    import cvxpy as cp

    from tikhonov.convex import Names
    from tikhonov.formulations import Formulation

    if isinstance(problem, Formulation):
        present = set(map(id, problem.problem.constraints))
        own = {name: c for name, c in problem.constraints.items() if id(c) in present}
        problem, names = problem.problem, own | dict(Names(problem.problem, names).given)
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"expected a cvxpy problem or a Formulation, not {type(problem).__name__}."
        )
    return problem, Names(problem, names)


@dataclass(frozen=True, repr=False)
class ProblemReference:
    """lower ≤ the optimal value ≤ upper, in the problem's own units, given `assumptions`.

    `status` is "optimal", "infeasible" or "unbounded". The last two have cvxpy's infinite values.
    """

    status: str
    lower: Fraction | float
    upper: Fraction | float
    assumptions: tuple[str, ...]
    _shown_digits: int

    @property
    def exact(self) -> bool:
        return self.lower == self.upper

    @property
    def digits(self) -> int:
        """The most d, up to 10,000, for which upper − lower ≤ 10⁻ᵈ |optimum|."""
        from tikhonov.proof import agreeing_digits

        if isinstance(self.lower, Fraction) and isinstance(self.upper, Fraction):
            return agreeing_digits(self.lower, self.upper)
        return 0

    def decimal_bounds(self) -> tuple[str, str]:
        """The bounds as decimals, rounded outward."""
        from tikhonov.proof import rounded_outward

        if isinstance(self.lower, Fraction) and isinstance(self.upper, Fraction):
            return rounded_outward(self.lower, self.upper, self._shown_digits)
        return str(self.lower), str(self.upper)

    def __repr__(self) -> str:
        lower, upper = self.decimal_bounds()
        return f"Reference({self.status}, {lower=!s}, {upper=!s}, assumptions={self.assumptions})"


def reference(instance: Any, digits: int = 30, *, progress: Progress = silent) -> Any:
    """The optimum with `digits` proven digits.

    Of an instance, it comes with a solution. Of a cvxpy problem or Formulation that is a linear or
    quadratic program, it is exact, or else a proof that there is no optimum. If the digits cannot
    be reached, the result is the best proven bracket, and its `digits` says how good.
    """
    from tikhonov import proof

    if isinstance(instance, BaseInstance) or not hasattr(instance, "solve"):
        return proof.reference(instance, digits, progress=progress)
    from tikhonov import convex

    proof.check_digits(digits)
    problem, names = named_problem(instance)
    problem = convex.convex_form(problem, names)
    progress("solving in exact arithmetic")
    return ProblemReference(*convex.exact_optimum(problem), int(digits))

"""One formulation, solved by one solver until its answer passes; and whose fault a miss is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex import ACCURATE, Solver, UnsupportedCone, best_of
from tikhonov.formulations import Attempt, Coordinates, Formulation, attempts, only_attempt
from tikhonov.model import Claim, Progress, Solution
from tikhonov.report import Check, Status
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._checks import VISIBLE, claim_checks, primal
from tikhonov.verification._conditions._quantities import STORAGE, Quantities
from tikhonov.verification._conditions._stated import objective_check
from tikhonov.verification._judge import all_pass


@dataclass(frozen=True)
class Run:
    form: Formulation
    solver: str
    checks: tuple[Check, ...]
    attempt: Attempt | None = None
    claim: Claim | None = None
    skipped: str = ""  # why, if the solver cannot take the problem

    @property
    def passed(self) -> bool:
        return self.attempt is not None and all_pass(self.checks)

    @property
    def is_accurate_enough(self) -> bool:
        """It passed, and solving again would add no digit that matters."""
        if self.attempt is None or not self.passed:
            return False
        return self.attempt.is_accurate or (self.checks[0].value or 0) <= ACCURATE

    def remarks(self, unit: float) -> list[str]:
        """A c that was worked out from w passes if it is right to rounding, which may be huge."""
        claim = self.claim
        if not self.passed or claim is None or claim.c is None or claim.w is None:
            return []
        f = claim.f.values().middle
        miss = np.abs(replace(claim, w=None).f.values().middle - f)
        if (miss <= VISIBLE * np.maximum(unit, np.abs(f))).all():
            return []
        return [
            f"{self.form.name}: the terms of Σ cⱼ K(xᵢ, xⱼ) cancel, so its rounded c misses f(xᵢ) "
            f"by up to {miss.max():.1g}. Use its w, or standardize the data."
        ]

    @property
    def rank(self) -> tuple[bool, bool, tuple[int, float]]:
        own = (0, 0.0) if self.attempt is None else self.attempt.rank
        return not self.passed, self.attempt is None, own

    @property
    def outcome(self) -> str:
        if self.skipped:
            return "skipped"
        if any(check.status == Status.FAIL for check in self.checks):
            return Status.FAIL.value
        return (Status.PASS if self.passed else Status.INCONCLUSIVE).value


def run(
    form: Formulation,
    given: str | Solver,
    budget: Budget,
    is_faithful: bool,
    progress: Progress,
    *,
    to_the_end: bool = False,
) -> Run:
    """`is_faithful` says that the cvxpy problem was found to be the derivation's formula.

    `to_the_end` goes on for the solver's best answer, past the first that is good enough.
    """
    solver = str(given)

    def runs_in(coordinates: Coordinates) -> Iterator[Run]:
        progress(f"{form.name} with {solver}, in {coordinates.name} variables")
        try:
            once = [only_attempt(form.statement, given)] if isinstance(given, Solver) else []
            for attempt in once or attempts(coordinates, solver, max(float(budget.lower), 0)):
                claim = _claim(form, attempt.solution, budget)
                yield Run(form, solver, _checks(attempt, claim, budget, STORAGE), attempt, claim)
                if attempt.is_accurate and not (is_faithful or to_the_end):
                    return  # it solves its problem, which is another than the formula
        except UnsupportedCone:
            yield Run(form, solver, (), skipped=f"{solver} cannot take this loss's cones.")
        except SolverError as error:
            check = Check("answer", Status.INCONCLUSIVE, detail=f"{error} Try another solver.")
            yield Run(form, solver, (check,))

    best = best_of(
        map(runs_in, form.coordinates()),
        rank=lambda each: each.rank,
        is_enough=lambda each: bool(each.skipped) or (each.is_accurate_enough and not to_the_end),
        is_acceptable=lambda each: isinstance(given, Solver) or (each.passed and not to_the_end),
    )
    checks = [replace(c, formulation=form.name, solver=solver) for c in best.checks]
    if best.attempt is not None and not best.passed and not _is_to_blame(best, budget, is_faithful):
        excuse = {"status": Status.INCONCLUSIVE, "detail": _excuse(best, budget)}
        checks = [c if c.status == Status.PASS else replace(c, **excuse) for c in checks]  # type: ignore[arg-type]
    return replace(best, checks=tuple(checks))


def _claim(form: Formulation, s: Solution, budget: Budget) -> Claim:
    """The solver's own numbers, without those that the solution defines from them."""
    roles = form.roles
    has_c = roles.c is not None or (roles.w is not None and s.w is None)
    zeta = None if roles.zeta is None else s.zeta
    c = s.c if has_c else None
    return Claim(budget.instance, s.alpha, c, s.w, s.b, s.xi, zeta, is_c_from_w=True)


def _checks(attempt: Attempt, claim: Claim, budget: Budget, doubt: float) -> tuple[Check, ...]:
    """The problem's own value, then the values and conditions computed again from the data."""
    own = objective_check("own objective", attempt.solution.objective, claim, budget, doubt)
    return own, *claim_checks(claim, budget, doubt)


def _is_to_blame(run: Run, budget: Budget, is_faithful: bool) -> bool:
    """A miss is the solver's, unless the problem is not its formula or the answer does solve it.

    An answer that solves the problem to rtol² is right to rtol in every number. So the miss must
    be one that no such change of its numbers would mend.
    """
    assert run.attempt is not None and run.claim is not None
    if not (is_faithful and run.attempt.is_acceptable):
        return run.attempt.is_acceptable
    gross = _checks(run.attempt, run.claim, budget, doubt=budget.rtol)
    return run.attempt.doubt <= budget.rtol**2 and any(c.status == Status.FAIL for c in gross)


def _excuse(run: Run, budget: Budget) -> str:
    """Whether it is binary64 or the solver that falls short, by how much, and what to try."""
    assert run.attempt is not None and run.claim is not None
    worst = max((c.value / c.tolerance for c in run.checks if c.value and c.tolerance), default=0)
    # c and α cancel where w does not.
    has_sum = run.claim.alpha is not None or run.claim.c is not None
    weakest = replace(run.claim, w=None) if has_sum else run.claim
    miss, floor = f"up to {worst:.2g} times a tolerance", weakest.values(STORAGE).radius.max()
    advice = "standardized data (--standardize), a smaller C"
    stored = Quantities(run.claim, budget, STORAGE)
    if floor > budget.margin or (run.claim.has_own_f and primal(stored).radius > budget.gap):
        return (
            f"Binary64 may be unable to decide: {run.solver}'s answer is off by {miss}, but "
            f"merely storing it can move f(xᵢ) by {floor:.1g}. Try {advice}, or certify."
        )
    return (
        f"{run.solver} was not accurate enough: it is off by {miss}. Try {advice}, a larger rtol, "
        "or a solver not yet tried."
    )

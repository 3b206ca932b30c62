"""The main job: solve every formulation on its own, and judge the answers."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from tikhonov import formulations
from tikhonov.convex import DEFAULT_SOLVERS, IS_THREAD_SAFE, best_of, solvers_named
from tikhonov.formulations import Formulation, check_instance
from tikhonov.model import BaseInstance, Instance, MulticlassInstance, Progress, silent
from tikhonov.proof import certify, reference
from tikhonov.report import Check, Points, Report, Result, Status
from tikhonov.variants import Variant
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._loss_checks import check_loss
from tikhonov.verification._formulations._agreement import agreement_checks, one_program
from tikhonov.verification._formulations._fidelity import check_formula
from tikhonov.verification._formulations._runs import Run, run
from tikhonov.verification._judge import all_pass, check_rtol
from tikhonov.verification._optimum import DIGITS, right_digits, tightest
from tikhonov.verification._own_solver import with_own_solver
from tikhonov.verification._points import sort_points
from tikhonov.verification._variant import verify_variant

# On a smaller matrix most of the time is cvxpy's, which threads cannot share.
FEW_ENTRIES = 40_000
# Past this, the representer primal is solved alone. Beside another it would need over 8 GB.
MANY_ENTRIES = 18_000_000

ZERO_OPTIMUM = "The optimum is zero, so errors are relative to rtol × the loss of a typical miss."


def verify(
    instance: BaseInstance | Variant,
    solvers: Any = None,
    rtol: float = 1e-6,
    *,
    progress: Progress = silent,
) -> Report:
    """Check that the formulations agree, reach the proven optimum, and meet every KKT condition.

    Parameters
    ----------
    instance : Instance, MulticlassInstance or Variant
    solvers : str, Solver or list, optional
        Each that is named must pass. By default Clarabel, ECOS and OSQP are tried until one is
        accurate enough, and "all" names those three.
    rtol : float
        The relative accuracy that is asked of the objective.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Report
        Its ``verdict`` is "verified", "refuted" or "inconclusive".

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> print(tk.verify(instance).verdict)
    verified
    """
    named: list[Any] | None = None if solvers is None else solvers_named(solvers)
    if isinstance(instance, Variant):
        return verify_variant(instance, named, check_rtol(rtol), progress)
    multiclass = isinstance(instance, MulticlassInstance)
    check_instance(instance, MulticlassInstance if multiclass else Instance)
    rtol, own = check_rtol(rtol), [s for s in named or () if getattr(s, "is_function", False)]
    # The solvers use one thread. Idle BLAS threads would spin beside them, and change last digits.
    with threadpool_limits(1, "blas"):
        report = _verify(instance, [s for s in named or () if s not in own] or None, rtol, progress)
    for solver in own:
        report = with_own_solver(report, solver, instance, rtol)
    return report


def _verify(
    instance: BaseInstance, named: list[Any] | None, rtol: float, progress: Progress
) -> Report:
    checks = check_loss(instance)
    if not all_pass(checks):
        note = "Nothing was solved: every dual and every lower bound rests on the loss's formulas."
        return Report(tuple(checks), instance=instance.describe(), rtol=rtol, notes=(note,))

    forms = _build(instance)
    progress("proving the optimum")
    proof = tightest(
        [lambda: reference(instance, DIGITS, progress=progress), lambda: _certified(instance)], rtol
    )
    budget = Budget(instance, rtol, proof.lower, proof.upper)

    runs: list[Run] = []
    notes = [ZERO_OPTIMUM] if budget.optimum_is_zero else []
    formulas = [replace(check_formula(form, instance), formulation=form.name) for form in forms]
    tasks = {
        form.name: partial(_solve_row, form, named, budget, formula.status == Status.PASS, progress)
        for form, formula in zip(forms, formulas, strict=True)
    }
    rows = _run_side_by_side(tasks, instance)
    for form, formula in zip(forms, formulas, strict=True):
        row, remarks = rows[form.name]
        checks.append(formula)
        if formula.status == Status.PASS and all(each.skipped for each in row):
            detail = f"{row[0].skipped} Name a solver that can, such as CLARABEL."
            checks.append(
                Check("answer", Status.INCONCLUSIVE, formulation=form.name, detail=detail)
            )
        runs += row
        notes += remarks

    progress("comparing the answers")
    agreement, remarks = agreement_checks(runs, budget)
    ours = named or DEFAULT_SOLVERS  # a Solver is not among them by name, and gets no second solve
    for were_accurate in (False, True):
        if all_pass(agreement) or not all_pass(checks + [k for each in runs for k in each.checks]):
            break
        # Where f hardly affects the value, as at a huge point, answers within rtol can differ.
        runs = [
            run(each.form, each.solver, budget, True, progress, to_the_end=True)
            if each.attempt and each.attempt.is_accurate == were_accurate and each.solver in ours
            else each
            for each in runs
        ]
        agreement, remarks = agreement_checks(runs, budget)
    checks += [check for each in runs for check in each.checks]
    remarks += [remark for each in runs for remark in each.remarks(budget.unit)]
    twins = one_program(runs)
    remarks += [f"The {twin.name} is true by definition: {twin.formula}." for twin in twins]
    return Report(
        checks=(*checks, *agreement, *twins),
        instance=instance.describe(),
        rtol=rtol,
        results=tuple(_result(c, budget) for c in sorted(runs, key=lambda c: c.attempt is None)),
        bracket=proof.printed(),
        points=_points(runs, budget),
        notes=tuple(dict.fromkeys(notes + remarks)),
        details={"variables": _variables(runs)},
        solutions=tuple(each.attempt.solution for each in runs if each.attempt is not None),
    )


def _run_side_by_side(
    tasks: Mapping[str, Callable[[], Any]], instance: BaseInstance
) -> dict[str, Any]:
    """Run the tasks side by side. Each solver has one thread, so the order changes no digit."""
    if max(instance.n**2, instance.Phi.size) < FEW_ENTRIES or not IS_THREAD_SAFE:
        return {name: task() for name, task in tasks.items()}
    # The representer primal takes as long as all the others, so it starts first.
    names = sorted(tasks, key=lambda name: name != "representer_primal")
    results = {}
    if instance.n**2 > MANY_ENTRIES:
        alone, *names = names
        results[alone] = tasks[alone]()
    # Threads that change the warning filters or stdout for a moment may not put them back.
    with warnings.catch_warnings(), redirect_stdout(sys.stdout):
        found = Parallel(-1, backend="threading")(delayed(tasks[name])() for name in names)
    return results | dict(zip(names, found, strict=True))


def _build(instance: Any) -> list[Formulation]:
    if isinstance(instance, MulticlassInstance):
        return [formulations.multiclass_primal(instance), formulations.multiclass_dual(instance)]
    has_kink = bool(instance.loss.pieces(0.0))
    return [
        formulations.hinge_tikhonov(instance),
        *([formulations.slack_primal(instance)] if has_kink else []),
        formulations.representer_primal(instance),
        formulations.dual(instance),
    ]


def _certified(instance: BaseInstance) -> Any:
    """Bounds are theorems whoever's numbers they start from, so the formulations' will do."""
    first, *_, last = _build(instance)
    primal, dual = first.solve(), last.solve()
    return certify(
        instance, alpha=dual.alpha, c=primal.c, b=primal.b if instance.intercept else None
    )


def _solve_row(
    form: Formulation, named: list[Any] | None, budget: Budget, faithful: bool, progress: Progress
) -> tuple[list[Run], list[str]]:
    """The runs that count for one formulation, and notes on the solvers that were passed over."""
    if not form.problem.is_dcp() or (form.statement.is_dual and form.roles.alpha is None):
        return [], []
    if named is not None:
        row = [run(form, solver, budget, faithful, progress) for solver in named]
        return row, [f"{each.skipped} It is skipped." for each in row if each.skipped]
    tried = []

    def with_each_solver() -> Iterator[list[Run]]:
        for solver in DEFAULT_SOLVERS:
            tried.append(run(form, solver, budget, faithful, progress))
            yield tried[-1:]

    best = best_of(
        with_each_solver(),
        rank=lambda each: each.rank,
        is_enough=lambda each: each.passed,
        is_acceptable=lambda _: not faithful,
    )
    others = " and ".join(each.solver for each in tried if each is not best and not each.skipped)
    return [best], ([f"{form.name}: {best.solver} did better than {others}."] if others else [])


def _result(each: Run, budget: Budget) -> Result:
    result = Result(
        each.form.name, each.solver, None, outcome=each.outcome, formula=each.form.formula
    )
    if each.attempt is None:
        return replace(result, detail=each.skipped or each.checks[0].detail)
    solution = each.attempt.solution
    return replace(
        result,
        objective=solution.objective,
        lambda_objective=solution.lambda_objective,
        digits=right_digits(solution.objective, budget.lower, budget.upper),
        status=solution.status,
    )


def _points(runs: list[Run], budget: Budget) -> Points | None:
    """From the most accurate answer that has multipliers."""
    for each in sorted(runs, key=lambda each: each.rank):
        if each.attempt is not None and each.claim is not None and each.claim.alpha is not None:
            return sort_points(each.form.name, each.claim, each.attempt.solution.support, budget)
    return None


def _variables(runs: list[Run]) -> dict[str, dict[str, str]]:
    """In which variables each formulation went to each solver."""
    variables: dict[str, dict[str, str]] = {}
    for each in runs:
        if each.attempt is not None:
            variables.setdefault(each.form.name, {})[each.solver] = each.attempt.variables
    return variables

"""Judge a user's solver by its answers on a battery."""

from typing import Any

import cvxpy as cp

from tikhonov import formulations
from tikhonov._errors import InputError
from tikhonov.convex import Solver, convex_form, solvers_named
from tikhonov.formulations import Formulation, named_problem
from tikhonov.model import BaseInstance, Loss, Progress, positive, silent
from tikhonov.report import Report
from tikhonov.trials._cases._battery import KERNELS, Kernels
from tikhonov.trials._cases._chosen import Instances, by_name, chosen_instances
from tikhonov.trials._cases._problem_case import ProblemCase
from tikhonov.trials._cases._qp_battery import planted_programs
from tikhonov.trials._loop import Case, run_trials
from tikhonov.trials._solver._examination import Examination
from tikhonov.trials._solver._on_trial import SolverOnTrial
from tikhonov.verification import check_rtol


def check_solver(
    solver: Any,
    *,
    instances: Instances | None = None,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    rtol: float = 1e-6,
    seed: int = 0,
    time_limit: float = 10.0,
    progress: Progress = silent,
) -> Report:
    """Test whether a solver's answers are right, on many small problems.

    Parameters
    ----------
    solver : Solver or callable
        One from `Solver.qp` is given general LPs and QPs. Any other is given instances of the SVM:
        a function returns α, a dict of `check_kkt`'s keywords or a Solution, and a cvxpy solver
        gets the dual.
    instances : list or dict, optional
        Instances, cvxpy problems or Formulations, in the place of the battery.
    loss, intercept, weights, kernels, seed, rtol, progress
        As for `check_formulation`. With one of the first four, a solver from `Solver.qp` is given
        each formulation of the SVM's battery.
    time_limit : float
        Processor seconds for one solve.

    Returns
    -------
    Report
        If it is refuted, ``details`` has a small ``counterexample``, and a ``diagnosis`` if one
        cause fits most of the wrong answers.
    """
    first, *others = solvers_named([solver])
    if others:
        raise InputError("check_solver takes one solver. tikhonov.testing.sweep compares several.")
    subject = SolverOnTrial(
        Examination(first, positive(time_limit, "time_limit"), check_rtol(rtol))
    )
    options = loss, intercept, weights, kernels
    return run_trials(subject, _cases(Solver.of(first), instances, options, seed), progress)


def _cases(
    solver: Solver, own: Any, options: tuple[Any, Any, Any, Any], seed: int
) -> dict[str, Case]:
    is_plain = options == ("hinge", False, False, KERNELS)
    if own is None and solver.is_qp and is_plain:
        return {name: ProblemCase.of(qp) for name, qp in planted_programs(seed).items()}
    given = {} if own is None else by_name(own)
    for name, each in given.items():
        if not isinstance(each, BaseInstance | cp.Problem | Formulation):
            kinds = "a tk.Instance, a cvxpy problem or a Formulation"
            raise InputError(
                f"{name} must be {kinds}, not {type(each).__name__}. load_problem reads a file."
            )
    problems = {k: v for k, v in given.items() if isinstance(v, cp.Problem | Formulation)}
    if problems and solver.is_function:
        raise InputError(f"{solver} is a function of an instance, and solves no cvxpy problem.")
    cases: dict[str, Any] = {}
    if not problems or len(problems) < len(given) or seed or not is_plain:
        rest = {name: each for name, each in given.items() if name not in problems}
        cases |= chosen_instances(None if own is None else rest or given, *options, seed)
    if solver.is_qp:
        problems |= {
            f"{k}, {f.name}": f for k, case in cases.items() for f in _built(case.instance)
        }
        cases = {}
    for name, problem in problems.items():
        try:
            convex_form(*named_problem(problem))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        cases[name] = ProblemCase(named_problem(problem)[0], name)
    return cases


def _built(instance: BaseInstance) -> list[Formulation]:
    return [getattr(formulations, name)(instance) for name in formulations.names_for(instance)]

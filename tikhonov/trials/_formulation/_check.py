"""`check_formulation`: a proof where there is one, and trials in any case."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.duality import Comparison, NotComparable
from tikhonov.formulations import Formulation
from tikhonov.model import Loss, Progress, silent
from tikhonov.report import Report
from tikhonov.symbols import Datum, Given
from tikhonov.trials._builder import Builder
from tikhonov.trials._cases._battery import KERNELS, Kernels
from tikhonov.trials._cases._chosen import Instances, checked_rtol, chosen_cases
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._cases._draws import ENOUGH_DRAWS, STYLES, drawn
from tikhonov.trials._formulation._on_trial import FormulationOnTrial
from tikhonov.trials._formulation._shared_parameters import with_parameters_varied
from tikhonov.trials._formulation._trial import ValueTrials
from tikhonov.trials._loop import run_trials

Problem = cp.Problem | Formulation


def check_formulation(
    builder: Builder | Problem,
    *,
    against: Builder | Problem | None = None,
    given: Mapping[str, Datum] | None = None,
    instances: Instances | None = None,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    rtol: float = 1e-6,
    seed: int = 0,
    progress: Progress = silent,
) -> Report:
    """Test whether a formulation has the right optimal value, and prove a dual where that can be.

    Parameters
    ----------
    builder : callable or cvxpy.Problem
        From an instance, or from the data of `given` by name, to a cvxpy problem or a Formulation.
    against : callable or cvxpy.Problem, optional
        Of the right value, such as the primal. The default is the instance's own optimum, in the
        C-form or the λ-form. Two problems are compared on that one case.
    given : dict, optional
        The kind of each datum, from `tikhonov.symbols`. Every size and datum is then drawn.
    instances : list or dict, optional
        Your own, in place of those that are drawn. With `given`, each is a dict of the data.
    loss, intercept, weights, kernels
        Which instances of the SVM to draw, as for `tikhonov.testing.battery`.
    rtol : float
        How near two values must be. One may be the other's negative, if it is so throughout.
    seed : int
        Of the draws.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Report
        ``details["proven"]`` says whether the builder is the dual of `against` for every size and
        value. If it is refuted, ``details["counterexample"]`` holds a small case with its code.

    Examples
    --------
    >>> print(tk.check_formulation(dual, against=slack_primal, kernels="linear").verdict)
    verified
    """
    rtol, options = checked_rtol(rtol), (instances, loss, intercept, weights, kernels, seed)
    if isinstance(builder, Problem) and isinstance(against, Problem):
        if given is not None or options != (None, "hinge", False, False, KERNELS, 0):
            raise InputError(
                "two problems are compared as they are. To vary their data, pass builders."
            )
        return _of_two_problems(builder, against, rtol, progress)
    builders: dict[str, Any] = {"the builder": builder}
    if against is not None:
        builders["`against`"] = against
    elif given is not None:
        raise InputError("with given, `against` must be the builder of the primal.")
    cases = chosen_cases(builders, given, *options)
    is_drawn, enough = instances is None, math.inf
    comparison: Comparison | str = ""
    if given is not None:
        progress("deriving the dual")
        comparison = _comparison(builders["the builder"], builders["`against`"], Given(given))
        is_proven = isinstance(comparison, Comparison) and not comparison.edits
        enough = len(STYLES) if is_proven else ENOUGH_DRAWS
        if isinstance(comparison, Comparison) and comparison.edits and is_drawn:
            cases = {**cases, **drawn(Given(given), seed, is_extreme=True)}
    attempt = ValueTrials(
        builders["the builder"], builders.get("`against`"), rtol, given is not None and is_drawn
    )
    report = run_trials(FormulationOnTrial(attempt, is_drawn, enough, comparison), cases, progress)
    return with_parameters_varied(report, attempt, cases, progress)


def _comparison(builder: Builder, against: Builder, given: Given) -> Comparison | str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Comparison(builder, against, given)
    except NotComparable as cause:
        return str(cause)


def _of_two_problems(problem: Problem, against: Problem, rtol: float, progress: Progress) -> Report:
    subject = FormulationOnTrial(ValueTrials(lambda: problem, lambda: against, rtol), False)
    return run_trials(subject, {"as given": DataCase(Given({}), {})}, progress)

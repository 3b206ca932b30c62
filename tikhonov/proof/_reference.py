"""`reference`: the proven optimum of an instance, or of a cvxpy problem."""

import math
from typing import Any

from tikhonov._errors import InputError
from tikhonov.model import BaseInstance, Progress, positive, silent
from tikhonov.proof._svm_reference import check_digits, svm_reference

PROBLEM_SECONDS = 60.0


def reference(
    instance: Any,
    digits: int = 30,
    *,
    time_limit: float | None = None,
    progress: Progress = silent,
) -> Any:
    """Prove the optimum of an instance, or of any convex problem.

    Parameters
    ----------
    instance : Instance, MulticlassInstance, cvxpy.Problem or Formulation
    digits : int
        How far the bounds should agree. If they cannot, the best ones are returned.
    time_limit : float, optional
        Seconds, after which the best bounds so far are returned. By default a problem has 60, and
        an instance has no limit.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    bounds
        ``lower`` and ``upper`` are fractions. For an instance it has the ``solution``. For a
        problem it has a ``status``, and ``values`` and ``multipliers`` by name; a side that is not
        proven is infinite, and ``cause`` says why.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> tk.reference(instance).lower
    Fraction(37, 2)
    """
    if not callable(progress):
        raise InputError(f"progress must be a function, such as print, not {progress!r}.")
    if time_limit is not None and time_limit != math.inf:
        time_limit = positive(time_limit, "the time limit")
    if isinstance(instance, BaseInstance) or not hasattr(instance, "solve"):
        return svm_reference(instance, digits, time_limit or math.inf, progress=progress)
    from tikhonov.convex import convex_form  # it loads cvxpy
    from tikhonov.formulations import named_problem
    from tikhonov.proof._problems._optimum import proven_optimum

    check_digits(digits)
    problem, names = named_problem(instance)
    seconds = time_limit or PROBLEM_SECONDS
    return proven_optimum(
        convex_form(problem, names), names, int(digits), seconds, progress=progress
    )

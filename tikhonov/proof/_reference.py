"""`reference`: the proven optimum of an instance, or of a cvxpy problem."""

from dataclasses import replace
from typing import Any

from tikhonov.model import BaseInstance, Progress, silent
from tikhonov.proof._svm_reference import check_digits, svm_reference


def reference(instance: Any, digits: int = 30, *, progress: Progress = silent) -> Any:
    """Prove the optimum of an instance, or of a linear or quadratic program.

    Parameters
    ----------
    instance : Instance, MulticlassInstance, cvxpy.Problem or Formulation
    digits : int
        How far the bounds should agree. If they cannot, the best ones are returned.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    bounds
        ``lower`` and ``upper`` are fractions. For an instance it has the ``solution``, and for a
        problem a ``status``.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> tk.reference(instance).lower
    Fraction(37, 2)
    """
    if isinstance(instance, BaseInstance) or not hasattr(instance, "solve"):
        return svm_reference(instance, digits, progress=progress)
    from tikhonov.convex import convex_form  # it loads cvxpy
    from tikhonov.formulations import named_problem
    from tikhonov.proof._exact._optimum import exact_optimum

    check_digits(digits)
    problem = convex_form(*named_problem(instance))
    progress("solving in exact arithmetic")
    return replace(exact_optimum(problem), _shown_digits=int(digits))

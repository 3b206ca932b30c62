"""`reference`: the proven optimum of an instance, or of a cvxpy problem."""

from dataclasses import replace
from typing import Any

from tikhonov.model import BaseInstance, Progress, silent
from tikhonov.proof._svm_reference import check_digits, svm_reference


def reference(instance: Any, digits: int = 30, *, progress: Progress = silent) -> Any:
    """The optimum with `digits` proven digits."""
    if isinstance(instance, BaseInstance) or not hasattr(instance, "solve"):
        return svm_reference(instance, digits, progress=progress)
    from tikhonov.convex import convex_form  # it loads cvxpy
    from tikhonov.formulations import named_problem
    from tikhonov.proof._exact._optimum import exact_optimum

    check_digits(digits)
    problem = convex_form(*named_problem(instance))
    progress("solving in exact arithmetic")
    return replace(exact_optimum(problem), _shown_digits=int(digits))

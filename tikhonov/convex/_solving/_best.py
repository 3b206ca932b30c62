"""The one loop that solves again until an answer is good enough."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tikhonov._errors import SolverError
from tikhonov.convex._solving._solvers import NoOptimum

Found = TypeVar("Found")


def best_of(
    methods: Iterable[Iterable[Found]],
    rank: Callable[[Found], Any],
    is_enough: Callable[[Found], bool],
    is_acceptable: Callable[[Found], bool],
    *,
    believing: bool = False,
) -> Found:
    """The first answer that is enough, or else the one of least rank.

    Each method gives answers until it ends, or raises SolverError. The next is tried unless the
    best so far is acceptable. If none is, and a method found that there is no optimum, that is
    raised; `believing` stops at such a finding.
    """
    best: Found | None = None
    failures: list[SolverError] = []
    for method in methods:
        try:
            for answer in method:
                if is_enough(answer):
                    return answer
                if best is None or rank(answer) < rank(best):
                    best = answer
        except SolverError as failure:
            failures.append(failure)
            if believing and isinstance(failure, NoOptimum):
                break
        if best is not None and is_acceptable(best):
            return best
    objections = [failure for failure in failures if isinstance(failure, NoOptimum)]
    if best is None or (objections and not believing):
        raise (objections or failures)[0]
    return best

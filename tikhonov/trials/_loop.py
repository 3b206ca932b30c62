"""The one loop of trials: try each case, shrink a failure to a counterexample, and report."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from tikhonov.model import Counted, Progress
from tikhonov.report import Report

# A case of this size can be checked by hand.
SMALL = 6

# After this many failures, the larger cases, which are the slow ones, have little to add.
ENOUGH_FAILURES = 7

# The budget of shrinking, in trials of a case up to CHEAP in size. It is a count, not a time, so
# that every run ends alike.
MAX_TRIALS, CHEAP = 150, 10

# What shrinking puts in the place of a number, the plainest first.
PLAIN_ENTRIES = (0.0, 1.0, -1.0, 2.0, -2.0)


class Case(Protocol):
    """The data of one trial."""

    @property
    def size(self) -> int:
        """Such as its rows, or its unknowns."""

    @property
    def code(self) -> str:
        """Python that makes this very case."""

    def simpler(self) -> Iterator[Self]:
        """Smaller and plainer cases, the boldest first."""

    def described(self) -> dict[str, Any]:
        """As JSON values, with its code."""


class Trial(Protocol):
    """What came of one case."""

    @property
    def case(self) -> Any: ...

    @property
    def is_wrong(self) -> bool: ...


T = TypeVar("T", bound=Trial)


class Subject(Generic[T]):
    """What is on trial: a formulation, a list of conditions, or a solver."""

    def try_on(self, case: Any, earlier: Collection[T]) -> T:
        raise NotImplementedError

    def is_worth_trying(self, case: Case, earlier: Collection[T]) -> bool:
        return case.size <= SMALL or sum(trial.is_wrong for trial in earlier) < ENOUGH_FAILURES

    def review(self, trials: dict[str, T]) -> dict[str, T]:
        """The trials, after a look at them all."""
        return trials

    def counterexample(self, wrong: list[T]) -> T:
        """The plainest failure that `shrink` can reach from these."""
        raise NotImplementedError

    def report(self, trials: dict[str, T], counterexample: T | None) -> Report:
        raise NotImplementedError


def run_trials(subject: Subject[T], cases: Mapping[str, Case], progress: Progress) -> Report:
    # Degenerate cases draw warnings from NumPy and the solvers. The report says what matters.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        trials: dict[str, T] = {}
        for position, (name, case) in enumerate(cases.items(), start=1):
            if subject.is_worth_trying(case, trials.values()):
                progress(Counted(position, len(cases), "instance ", f": {name}"))
                trials[name] = subject.try_on(case, trials.values())
        trials = subject.review(trials)
        if not (wrong := [trial for trial in trials.values() if trial.is_wrong]):
            return subject.report(trials, None)
        progress("shrinking the counterexample")
        counterexample = subject.counterexample(wrong)
        progress("looking for the cause")
        return subject.report(trials, counterexample)


def shrink(found: T, as_wrong: Callable[[Any, T], T | None]) -> T:
    """Greedy descent. `as_wrong(case, before)` is a simpler case's trial, if it fails alike."""
    seen: set[str] = set()
    spent = 0.0
    while True:
        for case in found.case.simpler():
            if case.code in seen:
                continue
            seen.add(case.code)
            spent += max(1.0, case.size / CHEAP)
            if spent > MAX_TRIALS:
                return found
            if (simpler := as_wrong(case, found)) is not None:
                found = simpler
                break
        else:
            return found


def without_blocks(count: int) -> Iterator[Any]:
    """The indices that are left when a half is removed, then a quarter, and so on down to one."""
    size = count // 2
    while size:
        for start in range(0, count, size)[::-1][: None if count <= 16 else 4]:
            yield np.delete(np.arange(count), slice(start, start + size))
        size //= 2


def tally(names: Collection[str], total: int, fails: bool) -> str:
    listed = ", ".join(list(names)[:3]) + (", …" if len(names) > 3 else "")
    outcome = "fails" if fails else "is undecided"
    return f"It {outcome} on {len(names)} of {total} instances ({listed})."


def literal(value: Any) -> str:
    """Numbers as Python, with every digit."""
    if np.ndim(value):
        return f"[{', '.join(map(literal, value))}]"
    return repr(float(value) + 0.0).removesuffix(".0")


def plainer_than(current: Any, plainest_first: tuple[Any, ...]) -> tuple[Any, ...]:
    is_known = current in plainest_first
    return plainest_first[: plainest_first.index(current)] if is_known else plainest_first

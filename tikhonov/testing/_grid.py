"""The cells of a sweep: problems × formulations × solvers."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
from scipy import sparse

from tikhonov import formulations
from tikhonov._errors import InputError
from tikhonov.convex import Solver, convex_form, solvers_named
from tikhonov.formulations import Formulation, check_instance, named_problem
from tikhonov.model import BaseInstance, MulticlassInstance
from tikhonov.report import Cell
from tikhonov.testing._workers._parcels import packed
from tikhonov.variants import Variant
from tikhonov.verification import OWN

FORMULATIONS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")
MULTICLASS = ("multiclass_primal", "multiclass_dual")


@dataclass(frozen=True)
class SweptProblem:
    data: str
    subject: Any  # an instance, a Variant, a Formulation or a cvxpy problem

    def __post_init__(self) -> None:
        try:
            if self.is_instance:
                check_instance(self.subject, type(self.subject))
            elif isinstance(self.subject, Variant):
                if cause := self.subject.primal.obstacle():
                    raise InputError(f"{self.subject.name} has no optimum: {cause}")
            elif isinstance(self.subject, Formulation | cp.Problem):
                convex_form(*named_problem(self.subject))
            else:
                kinds = "an instance, a variant, a Formulation or a cvxpy problem"
                raise InputError(f"expected {kinds}, not {type(self.subject).__name__}.")
        except InputError as error:
            raise InputError(f"{self.data}: {error}") from error

    @property
    def is_instance(self) -> bool:
        return isinstance(self.subject, BaseInstance)

    @property
    def place(self) -> tuple[str, str, float]:
        if isinstance(self.subject, cp.Problem):
            return self.data, "", 0.0
        instance = self.subject if self.is_instance else self.subject.instance
        return self.data, instance.kernel.name, instance.C

    @property
    def formulations(self) -> tuple[str, ...]:
        if self.is_instance:
            return MULTICLASS if isinstance(self.subject, MulticlassInstance) else FORMULATIONS
        return ("primal", "dual") if isinstance(self.subject, Variant) else ("as written",)

    def build(self, formulation: str) -> Any:
        """A Formulation, or the cvxpy problem."""
        if self.is_instance:
            return getattr(formulations, formulation)(self.subject)
        return (
            getattr(self.subject, formulation)
            if isinstance(self.subject, Variant)
            else self.subject
        )

    @cached_property
    def fingerprint(self) -> str:
        if not self.is_instance or self.subject.kernel.is_opaque:
            return digest(self.data, packed(self.subject))
        instance, X = self.subject, self.subject.X
        arrays = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
        contents = [array.tobytes() for array in (*arrays, instance.y, instance.weights)]
        return digest(instance.describe(), *(hashlib.sha256(c).hexdigest() for c in contents))


@dataclass(frozen=True)
class Grid:
    problems: Sequence[SweptProblem]
    formulations: Sequence[str] | None  # None is all that each problem has
    solvers: Sequence[Solver]

    @classmethod
    def of(cls, problems: Sequence[SweptProblem], names: Any, solvers: Any) -> "Grid":
        known = dict.fromkeys(name for problem in problems for name in problem.formulations)
        if names is not None:
            names = list(dict.fromkeys([names] if isinstance(names, str) else names))
            if unknown := [name for name in names if name not in known]:
                raise InputError(
                    f"there is no formulation {unknown[0]!r}, only {', '.join(known)}."
                )
        plain = map(Solver.of, solvers_named("all" if solvers is None else solvers))
        grid = cls(problems, names, list({str(solver): solver for solver in plain}.values()))
        if idle := [p for p in problems if not any(cls([p], names, grid.solvers))]:
            cause = "it has none of these formulations, and a function solves only instances"
            raise InputError(f"{idle[0].data} would have no cell: {cause}.")
        return grid

    @property
    def fingerprint(self) -> str:
        solvers = [str(solver).removesuffix("()") for solver in self.solvers]
        return digest([p.fingerprint for p in self.problems], self.formulations, solvers)

    def __iter__(self) -> Iterator[tuple[SweptProblem, str, Solver]]:
        for problem in self.problems:
            for name in problem.formulations if self.formulations is None else self.formulations:
                if name in problem.formulations:
                    yield from ((problem, name, s) for s in self.solvers if not s.is_function)
            if problem.is_instance:
                yield from ((problem, OWN, s) for s in self.solvers if s.is_function)

    def behind(self, cell: Cell) -> tuple[SweptProblem, str, Solver]:
        for problem, name, solver in self:
            if (*problem.place, name, solver.name, solver.settings) == (*cell.place, cell.options):
                return problem, name, solver
        raise InputError(f"{cell.name} is not a cell of this sweep.")


def problems_named(given: Any) -> list[SweptProblem]:
    """From a dict by name, a list, or a single one."""
    given = given if isinstance(given, Iterable) else [given]
    if not isinstance(given, Mapping):
        given = {
            f"{one.name if isinstance(one, Variant) else 'instance'} {k}": one
            for k, one in enumerate(given)
        }
    if not given:
        raise InputError("there are no instances to sweep.")
    return [SweptProblem(str(name), subject) for name, subject in given.items()]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

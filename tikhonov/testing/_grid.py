"""The cells of a sweep: problems × formulations × solvers."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cvxpy as cp
from scipy import sparse

from tikhonov import formulations
from tikhonov._errors import InputError
from tikhonov._files import failure_reported
from tikhonov.convex import NotConvex, Solver, convex_form, solvers_named
from tikhonov.data import PROBLEM_SUFFIXES, load_problem
from tikhonov.formulations import Formulation, check_instance, named_problem
from tikhonov.model import BaseInstance
from tikhonov.report import Cell
from tikhonov.testing._workers._parcels import packed
from tikhonov.variants import Variant
from tikhonov.verification import OWN


@dataclass(frozen=True)
class SweptProblem:
    data: str
    subject: Any  # an instance, a Variant, a Formulation or a cvxpy problem
    source: str = ""  # the hash of its file, if it is from one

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
            message = f"{self.data}: {error}"
            raise (
                NotConvex(message, None) if isinstance(error, NotConvex) else InputError(message)
            ) from error

    @property
    def is_instance(self) -> bool:
        return isinstance(self.subject, BaseInstance)

    @property
    def place(self) -> tuple[str, str, float]:
        if isinstance(self.subject, cp.Problem):
            return self.data, "", 0.0
        instance = self.subject if self.is_instance else self.subject.instance
        primal = getattr(self.subject, "primal", None)
        has_C = primal is None or primal.roles.C is not None or primal.roles.lam is not None
        return self.data, instance.kernel.name, instance.C if has_C else 0.0

    @property
    def formulations(self) -> tuple[str, ...]:
        if self.is_instance:
            return formulations.names_for(self.subject)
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
            return digest(self.data, self.source or packed(self.subject))
        instance, X = self.subject, self.subject.X
        arrays = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
        contents = [array.tobytes() for array in (*arrays, instance.y, instance.weights)]
        return digest(instance.describe(), *(hashlib.sha256(c).hexdigest() for c in contents))


@dataclass(frozen=True)
class Grid:
    problems: Sequence[SweptProblem]
    formulations: Sequence[str] | None  # None is all that each problem has
    solvers: Sequence[Solver]
    left_out: Sequence[str] = ()  # why each of some files in a folder has no cell

    @classmethod
    def of(
        cls,
        problems: Sequence[SweptProblem],
        names: Any,
        solvers: Any,
        left_out: Sequence[str] = (),
    ) -> "Grid":
        known = dict.fromkeys(name for problem in problems for name in problem.formulations)
        if names is not None:
            names = list(dict.fromkeys([names] if isinstance(names, str) else names))
            if unknown := [name for name in names if name not in known]:
                raise InputError(
                    f"there is no formulation {unknown[0]!r}, only {', '.join(known)}."
                )
        plain = map(Solver.of, solvers_named("all" if solvers is None else solvers))
        grid = cls(
            problems, names, list({str(solver): solver for solver in plain}.values()), left_out
        )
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


def problems_named(given: Any) -> tuple[list[SweptProblem], list[str]]:
    """From a dict by name, a list, or a single one; and what was left out of any folder."""
    given = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    problems, files, left_out = [], [], []
    for key, one in pairs:
        name = str(key) if isinstance(given, Mapping) else None
        if not isinstance(one, str | os.PathLike):
            kind = one.name if isinstance(one, Variant) else "instance"
            problems.append(SweptProblem(name or f"{kind} {key}", one))
        elif Path(one).is_dir():
            files += [(name and f"{name}/{path.name}", path, True) for path in _files_in(Path(one))]
        else:
            files.append((name, Path(one), False))
    # A cell is named after its file, so that a baseline holds wherever the file is kept.
    counts = Counter(path.name for path in {path for name, path, _ in files if not name})
    for name, path, is_in_a_folder in dict.fromkeys(files):
        try:
            name = name or (path.name if counts[path.name] == 1 else str(path))
            problem = load_problem(path)
            problems.append(
                SweptProblem(name, problem, hashlib.sha256(path.read_bytes()).hexdigest())
            )
        except NotConvex as error:
            if not is_in_a_folder:
                raise
            left_out.append(f"Left out: {str(error).replace(str(path), path.name)}")
    if not problems:
        raise InputError(" ".join(["there are no instances to sweep.", *left_out]))
    return problems, left_out


def _files_in(folder: Path) -> list[Path]:
    with failure_reported(f"read {folder}"):
        names = (
            (path, re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())) for path in folder.iterdir()
        )
        found = sorted(p for p, name in names if name.endswith(PROBLEM_SUFFIXES) and name[0] != ".")
    if not found:
        raise InputError(
            f"the folder {folder} has no file that ends in {', '.join(PROBLEM_SUFFIXES)}."
        )
    return found


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

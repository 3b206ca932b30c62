"""All that a problem requires of its variables, as one stack of rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex._atoms import kind
from tikhonov.convex._cones import cone_numbers
from tikhonov.convex._cvxpy import own_domain
from tikhonov.convex._lagrangian import Kind, kind_of, minimised, parts_of
from tikhonov.convex._names import Names, sketch
from tikhonov.convex._optimality._affine_form import Affine, AffineForm, curved_atoms
from tikhonov.model import Array, Indices


@dataclass(frozen=True, eq=False)
class Requirement:
    """A constraint, a variable's sign or bounds, or an atom's domain: that g(x) lies in a cone."""

    name: str
    constraint: Any
    rows: slice  # of g in the stack
    is_domain: bool  # of an atom, which cvxpy's standard form keeps by itself

    @property
    def kind(self) -> Kind:
        return kind_of(self.constraint)

    @property
    def has_one_unit(self) -> bool:
        """Whether its cones are such that their entries must be in the same units."""
        return kind(self.constraint) in ("soc", "psd")

    def parts(self, stack: Array) -> list[Array]:
        """Its rows of a stack, laid out as the parts of g."""
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        parts = np.split(stack[self.rows], ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def by_cone(self, stack: Array, combine: np.ufunc = np.add) -> Array:
        """One number for each cone, or for each row of an equation or inequality."""
        if self.kind != "cone":
            return self.parts(stack)[0]
        combined = np.zeros(self.cones.max() + 1)
        combine.at(combined, self.cones, stack[self.rows])
        return combined

    @cached_property
    def cones(self) -> Indices:
        """The cone of each of its rows."""
        return np.concatenate([part.ravel() for part in cone_numbers(self.constraint)])

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [part.shape for part in parts_of(self.constraint)]


class Stack:
    """`rows` has the objective, as a minimum and with no constant, and then each requirement."""

    def __init__(self, problem: cp.Problem, names: Names) -> None:
        self.problem, self.names, f = problem, names, minimised(problem)
        listed = [(f"feasibility of {names[c]}", c, False) for c in problem.constraints]
        for variable in problem.variables():
            listed += [(f"bounds of {names[variable]}", c, False) for c in own_domain(variable)]
        written = [f, *(g for c in problem.constraints for g in c.args)]
        for atom in curved_atoms(written):
            listed += [(f"domain of {sketch(atom)}", c, True) for c in own_domain(atom)]

        self.form = AffineForm(problem.variables(), written)
        objective = self.form.affine(f)
        self.constant = float(objective.b[0])
        self.objective = Affine(objective.M, np.zeros(1))
        self.requirements: list[Requirement] = []
        parts, start = [self.objective], 1
        for name, constraint, is_domain in listed:
            own = list(map(self.form.affine, parts_of(constraint)))
            rows = slice(start, start + sum(len(part.b) for part in own))
            if rows.stop > start:
                self.requirements.append(Requirement(name, constraint, rows, is_domain))
            parts, start = parts + own, rows.stop
        self.rows = Affine.stacked(parts)

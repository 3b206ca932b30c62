"""What the parts of a problem are called."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.convex._atoms import Node

MAX_QUOTED_CHARACTERS = 160


class Names:
    """A constraint has the name that was given for it, or else its label, or else its number."""

    def __init__(self, problem: Any, given: Mapping[str, Any] | None = None) -> None:
        if not isinstance(given or {}, Mapping):
            raise InputError('names must be a dict, such as {"alpha": constraint, "X": X}.')
        self.given = {str(name): thing for name, thing in (given or {}).items()}
        self._names = {_key(thing): name for name, thing in self.given.items()}
        parts = set(map(_key, (*problem.constraints, *problem.variables())))
        for name, thing in self.given.items():
            if isinstance(thing, cp.Constraint | cp.Variable) and _key(thing) not in parts:
                raise InputError(f"names[{name!r}] is not a part of the problem.")
        for constraint in problem.constraints:
            if label := getattr(constraint, "label", None):
                self._names.setdefault(_key(constraint), label)
        for variable in problem.variables():
            if variable.name() != f"var{variable.id}":
                self._names.setdefault(_key(variable), variable.name())
        self._numbered = {_key(c): f"constraint {i}" for i, c in enumerate(problem.constraints)}
        self._numbered |= {_key(v): f"variable {i}" for i, v in enumerate(problem.variables())}

    def of(self, part: Node) -> str | None:
        return self._names.get(_key(part))

    def of_multipliers(self, constraint: cp.Constraint) -> list[str]:
        """A cone has one for each of its parts."""
        name, count = self[constraint], len(constraint.dual_variables)
        return [name] if count == 1 else [f"{name}[{k}]" for k in range(count)]

    def distinct(self, parts: list[Any]) -> list[str]:
        """Their names; and their numbers, for those that share one."""
        counts = Counter(names := [self[part] for part in parts])
        pairs = zip(names, parts, strict=True)
        return [name if counts[name] == 1 else self._numbered[_key(part)] for name, part in pairs]

    def by_name(self, problem: cp.Problem, values: Mapping[int, Any]) -> dict[str, Any]:
        """The values of variables, which are given by id."""
        pairs = zip(self.distinct(problem.variables()), problem.variables(), strict=True)
        return {name: values[variable.id] for name, variable in pairs if variable.id in values}

    def multipliers_by_name(self, problem: cp.Problem, values: Mapping[int, Any]) -> dict[str, Any]:
        pairs = zip(self.distinct(problem.constraints), problem.constraints, strict=True)
        return {
            name if len(values[constraint.id]) == 1 else f"{name}[{k}]": part
            for name, constraint in pairs
            for k, part in enumerate(values.get(constraint.id, ()))
        }

    def __getitem__(self, part: Node) -> str:
        return self.of(part) or self._numbered[_key(part)]


def _key(part: Node) -> Any:
    """A copy of a variable or constraint has the same name."""
    return ("id", part.id) if isinstance(part, cp.Constraint | cp.Variable) else id(part)


def sketch(expression: Any) -> str:
    """Without the entries of arrays, or the serial numbers that differ from run to run."""
    with np.printoptions(threshold=4, edgeitems=1):
        text = re.sub(r"Promote\(([^(),]+), \([\d, ]+\)\)", r"\1", str(expression))
    text = re.sub(r"(?<![\w\]])\[[-+\d.e\s\[\]]*\]", "[…]", text)
    return shortened(re.sub(r"\b(var|param)\d+", r"\1", text))


def shortened(thing: object) -> str:
    return textwrap.shorten(str(thing), MAX_QUOTED_CHARACTERS, placeholder=" …")

"""Constraints, and an optimization problem, in symbols."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tikhonov.symbols._algebra._calculus import substituted
from tikhonov.symbols._algebra._expression import Expr, inner, total_of
from tikhonov.symbols._algebra._factors import Fact, Selection, Symbol

Cone = Literal["=", "≤", "soc", "rsoc", "psd", "exp", "pow", "pownd"]


@dataclass(frozen=True)
class Relation:
    """Two sides that are compared, or the parts of a point in a cone, as cvxpy orders them.

    Where there are several cones, each has a row.
    """

    cone: Cone
    parts: tuple[Expr, ...]
    exponent: Expr | None = None  # of a power cone

    @property
    def g(self) -> tuple[Expr, ...]:
        """What lies in the cone, with a part for each multiplier."""
        return (self.parts[1] - self.parts[0],) if self.is_comparison else self.parts

    @property
    def is_comparison(self) -> bool:
        return self.cone in ("=", "≤")

    @property
    def variables(self) -> frozenset[Symbol]:
        return frozenset().union(*(part.variables for part in self.parts))

    def mapped(self, change: Callable[[Expr], Expr]) -> "Relation":
        return replace(self, parts=tuple(map(change, self.parts)))


def at_most(left: Any, right: Any) -> Relation:
    return Relation("≤", _of_one_shape(left, right))


def equal(left: Any, right: Any) -> Relation:
    return Relation("=", _of_one_shape(left, right))


def sided(g: Expr, cone: str) -> Relation:
    """g ≥ 0 or g = 0, with any data on the other side from the variables."""
    variables = g.variable_part
    if variables == g:
        left = -g.part(lambda e: e.is_all_minus)
    else:
        left = -variables if cone == "=" or variables.is_all_minus else variables - g
    return (equal if cone == "=" else at_most)(left, g + left)


@dataclass(frozen=True)
class Constraint:
    relation: Relation
    multipliers: tuple[Symbol, ...]
    label: str = ""

    @classmethod
    def of(cls, relation: Relation, name: str = "", label: str = "") -> "Constraint":
        """With new multipliers, which take this name."""
        facts = Fact.SYMMETRIC if relation.cone == "psd" else Fact.NONE
        names = [name] if len(relation.g) == 1 else [numbered(name, k) for k in range(1, 4)]
        multipliers = (
            Symbol(own, g.shape, facts, is_variable=True)
            for own, g in zip(names, relation.g, strict=False)
        )
        return cls(relation, tuple(multipliers), label)

    @property
    def priced(self) -> Expr:
        """⟨λ, g⟩."""
        return total_of(map(inner, self.multipliers, self.relation.g))


@dataclass(frozen=True)
class Program:
    """`known` has each symbol that was eliminated, in terms of others."""

    sign: int  # 1 for a minimum, and −1 for a maximum
    objective: Expr
    constraints: tuple[Constraint, ...]
    known: Mapping[Symbol, Expr] = field(default_factory=dict)

    @property
    def expressions(self) -> list[Expr]:
        return [self.objective, *(part for c in self.constraints for part in c.relation.parts)]

    @property
    def variables(self) -> list[Symbol]:
        found = frozenset().union(*(each.variables for each in self.expressions))
        return sorted(found, key=lambda symbol: symbol.key)

    @property
    def lagrangian(self) -> Expr:
        """L = f − Σ ⟨λ, g⟩, with −f for a maximum, as in cvxpy."""
        return total_of([self.objective * self.sign, *(-c.priced for c in self.constraints)])

    def mapped(self, change: Callable[[Expr], Expr]) -> "Program":
        constraints = (replace(c, relation=c.relation.mapped(change)) for c in self.constraints)
        return replace(self, objective=change(self.objective), constraints=tuple(constraints))

    def with_values(self, values: Mapping[Symbol, Expr]) -> "Program":
        changed = self.mapped(lambda e: substituted(e, values))
        return replace(changed, known={**self.known, **values})

    def parts_of(self, x: Symbol) -> list[Symbol]:
        """Those into which it was split, or else itself."""
        heads = self.known[x].heads if x in self.known else []
        if not any(isinstance(head, Selection) for head in heads):
            return [x]
        return [part for head in heads if isinstance(head, Symbol) for part in self.parts_of(head)]

    def resolved(self, e: Expr) -> Expr:
        """In the symbols that were not eliminated."""
        while gone := e.symbols & self.known.keys():
            x = min(gone, key=lambda symbol: symbol.key)
            e = substituted(e, {x: self.known[x]})
        return e


def numbered(name: str, k: Any) -> str:
    """No name stays none."""
    return f"{name}_{k}" if name else ""


def _of_one_shape(left: Any, right: Any) -> tuple[Expr, Expr]:
    shape = Expr.of(left).shape or Expr.of(right).shape
    return Expr.of(left, shape), Expr.of(right, shape)

"""From a problem to its Lagrangian, its KKT conditions and its dual."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov.convex import Names, kind, kind_of, nodes, own_domain, parts_of, substituted
from tikhonov.duality._cone_form import dual_cone
from tikhonov.duality._elimination import EliminatedDual, solved
from tikhonov.duality._infimum import Infimum, Subgradient
from tikhonov.duality._notation import Notation
from tikhonov.duality._page import Derivation, Line, Section
from tikhonov.duality._spelling import symbol
from tikhonov.duality._symbols import Symbols
from tikhonov.duality._terms import KNOWN, inner, sides, simplified

CONE_FORM = "We know no formula for the conjugate of {} here, so it went through its cone form."


class Priced(NamedTuple):
    """A constraint with its multipliers."""

    constraint: Any
    multipliers: list[Any]

    @property
    def signs(self) -> list[Any]:
        if kind_of(self.constraint) == "cone":
            return [dual_cone(self.constraint, self.multipliers)]
        return [self.multipliers[0] >= 0] * (kind_of(self.constraint) == "inequality")

    @property
    def weighted(self) -> list[tuple[Any, Any]]:
        """L = f − Σ ⟨λ, g⟩."""
        return [(g, -m) for g, m in zip(parts_of(self.constraint), self.multipliers, strict=True)]


def derivation_of(problem: Any, names: Names, shown: Names) -> Derivation:
    """`names` are for the dual's variables, and `shown` for the formulas."""
    token = KNOWN.set({})
    try:
        work = _Work(problem, names, Symbols(problem, shown))
        text, latex = (list(work.sections(Notation(work.symbols, latex=x))) for x in (False, True))
    finally:
        KNOWN.reset(token)
    return Derivation(work.dual, text, latex)


class _Work:
    def __init__(self, problem: Any, names: Names, symbols: Symbols) -> None:
        self.symbols, self.variables = symbols, problem.variables()
        self.sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
        self.objective = cp.sum(symbols.known(problem.objective.expr))
        for variable in self.variables:
            symbols.name(variable)
        self.priced = [self._priced(c, names.of(c)) for c in problem.constraints]
        self.priced += [self._priced(c) for v in self.variables for c in own_domain(v)]

        self.infimum = infimum = Infimum(symbols)
        infimum.add(self.objective, cp.Constant(self.sign))
        for pair in (pair for each in self.priced for pair in each.weighted):
            infimum.add(*pair)
        multipliers = [m for each in self.priced for m in each.multipliers]
        infimum.open_the_curved_atoms(self.variables, multipliers)
        self.gradients = [(x, infimum.gradient(x)) for x in self.variables]

        signs = [sign for each in self.priced for sign in each.signs]
        dual = EliminatedDual(infimum.value, signs + infimum.domain, self.gradients)
        dual.eliminate([*(m for m, _ in infimum.fixed), *symbols.copies.values()])
        for x in (x for x in self.variables if id(x) in symbols.copies):
            dual.eliminate_behind_a_matrix(x, symbols.copies[id(x)])
        in_cones = {id(z) for _, z, _ in infimum.cone_forms}
        dual.eliminate([s for s in symbols.slopes if id(s) not in in_cones])
        dual.eliminate(multipliers[::-1], only_slacks=True)

        self.constraints = dual.constraints()
        cones = [constraint for *_, within in infimum.cone_forms for constraint in within]
        self.value = value = simplified(self.sign * dual.value)
        if _may_end_on_its_edge(value):
            value = cp.Variable(name="value")
            cones.append(self.sign * value <= self.sign * self.value)
        objective = cp.Maximize(value) if self.sign > 0 else cp.Minimize(value)
        self.dual = cp.Problem(objective, self.constraints + cones)

    def _priced(self, constraint: Any, own_name: str | None = None) -> Priced:
        letter, parts, multipliers = self.symbols.name(constraint), parts_of(constraint), []
        for k, part in enumerate(parts, start=1):
            suffix, is_matrix = f"_{k}" * (len(parts) > 1), kind(constraint) == "psd"
            m = cp.Variable(part.shape, (own_name or letter) + suffix, symmetric=is_matrix)
            named = (
                self.symbols.call(m, letter + suffix)
                if suffix
                else self.symbols.same(m, constraint)
            )
            multipliers.append(named)
        return Priced(self.symbols.known(constraint), multipliers)

    def sections(self, show: Notation) -> Iterator[Section]:
        rows = [
            Line([show.constraint(p.constraint)], show.tuple(p.multipliers)) for p in self.priced
        ]
        yield Section("Primal", _program(show, self.sign, self.objective, rows))
        prices = [inner(weight, g) for each in self.priced for g, weight in each.weighted]
        lagrangian = show.summands(self.objective + self.sign * sum(prices))
        yield Section("Lagrangian", [("L =", Line(lagrangian))])
        conditions = [(name, Line([text])) for name, text in self._conditions(show)]
        yield Section("KKT conditions", conditions)
        rows = [Line([text]) for text in _chained(show, self.constraints)]
        for _, z, _ in self.infimum.cone_forms:
            rows.append(Line([show.form("in", show(z), show.form("dual cone"))]))
        yield Section("Dual", _program(show, -self.sign, self.value, rows))
        notes = [f"{symbol(name)} is {meaning}." for name, meaning in self.symbols.legend.items()]
        notes += [CONE_FORM.format(kind(atom)) for atom, _, _ in self.infimum.cone_forms]
        yield Section("", [], tuple(dict.fromkeys(notes)))

    def _conditions(self, show: Notation) -> Iterator[tuple[str, str]]:
        text, zero = Notation(self.symbols, latex=False), cp.Constant(0)
        for x, gradient in self.gradients:
            copy = self.symbols.copies.get(id(x))
            if copy is not None and (found := solved(gradient, copy)) is not None:
                stated = show.relation(x, found)
            else:
                stated = show.constraint(cp.constraints.Equality(*sides(gradient)))
            yield f"stationarity in {text(x)}", stated
        for k, atom in enumerate(self.infimum.subgradients, start=1):
            yield f"subgradient {k}", self._subgradient(show, atom)
        for each in self.priced:
            name = text.tuple(each.multipliers)
            yield f"feasibility for {name}", show.constraint(each.constraint)
            for sign in each.signs:
                yield f"sign of {name}", show.constraint(sign)
                times = inner if kind_of(each.constraint) == "cone" else cp.multiply
                products = [times(-weight, g) for g, weight in each.weighted]
                yield f"complementarity of {name}", show.relation(sum(products), zero)

    def _subgradient(self, show: Notation, each: Subgradient) -> str:
        slopes = [(u, s) for u, s in each.slopes if u.variables()]
        stand_ins = [self.symbols.stand_in(u, k) for k, (u, _) in enumerate(slopes)]
        pairs = [(u, t) for (u, _), t in zip(slopes, stand_ins, strict=True)]
        function = inner(each.weight, substituted(each.atom, pairs))
        where = ", ".join(show.relation(t, u) for u, t in pairs)
        return show.form("subgradient", show.tuple([s for _, s in slopes]), show(function), where)


def _program(show: Notation, sign: int, objective: Any, rows: list[Line]) -> list[tuple[str, Line]]:
    first = "minimize" if sign > 0 else "maximize", Line(show.summands(objective))
    return [first, *(("subject to" * (k == 0), row) for k, row in enumerate(rows))]


def _chained(show: Notation, constraints: list[Any]) -> Iterator[str]:
    """Two bounds on one thing make one line, as in 0 ≤ α ≤ C."""
    bounds = {id(c): list(map(show, c.args)) for c in constraints if kind(c) == "inequality"}
    lines = {id(c): show.constraint(c) for c in constraints}
    for low in (c for c in constraints if id(c) in bounds and c.args[1].variables()):
        for high in [k for k in bounds if k != id(low)]:
            if id(low) in bounds and bounds[id(low)][1] == bounds[high][0]:
                chain = *bounds.pop(id(low)), bounds.pop(high)[1]
                lines[id(low)] = f" {show.form('≤')} ".join(chain)
                del lines[high]
    yield from lines.values()


def _may_end_on_its_edge(value: Any) -> bool:
    """A solver's s = −1e-12 makes s log(s/μ) infinite, so the value then gets a variable."""
    weights = [node.args[1] for node in nodes(value) if kind(node) == "rel_entr"]
    return any(mu.variables() or not np.all(mu.value > 0) for mu in weights)

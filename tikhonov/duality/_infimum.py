"""The infimum of the Lagrangian over the primal variables, which is the dual function.

Adjoints and conjugates move each weight down the tree, until L is a value plus Σ ⟨gradient, x⟩.
The infimum is that value where every gradient is zero, and −∞ elsewhere.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov.convex import substituted
from tikhonov.duality._adjoints import Weighted, adjoint
from tikhonov.duality._cone_form import by_its_cones
from tikhonov.duality._conjugates import conjugate
from tikhonov.duality._elimination import solved
from tikhonov.duality._symbols import Symbols, is_symmetric
from tikhonov.duality._terms import built, factored, inner, simplified, terms
from tikhonov.model import dense


class Subgradient(NamedTuple):
    """At the optimum, the slopes are a subgradient of ⟨weight, atom⟩ in the atom's arguments."""

    atom: Any
    weight: Any
    slopes: Weighted


class Infimum:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._gradients: dict[int, list[Any]] = defaultdict(list)
        self._curved: Weighted = []
        self.fixed: list[tuple[Any, Any]] = []  # multipliers, each with its only value
        self.value = cp.Constant(0.0)
        self.domain: list[Any] = []
        self.subgradients: list[Subgradient] = []
        self.cone_forms: list[tuple[Any, Any, list[Any]]] = []  # atom, z, and z's constraints

    def add(self, node: Any, weight: Any) -> None:
        """Add ⟨weight, node⟩ to the Lagrangian."""
        weight = built(terms(weight), node.shape)
        if not node.variables():
            self._add_constant(node, weight)
        elif isinstance(node, cp.Variable):
            self._gradients[id(node)].append(weight)
        elif node.is_atom_affine():
            for pair in adjoint(node, weight, self._symbols):
                self.add(*pair)
        else:
            self._curved.append((node, weight))

    def open_the_curved_atoms(self, variables: list[Any], multipliers: list[Any]) -> None:
        """Once all has been added. A weight that stationarity fixes is a constant by then."""
        inside = {id(x) for node, _ in self._curved for x in node.variables()}
        for gradient in (self.gradient(x) for x in variables if id(x) not in inside):
            if len(held := gradient.variables()) == 1 and any(held[0] is m for m in multipliers):
                found = solved(gradient, held[0])
                if found is not None and np.all(dense(found.value) >= 0):
                    self.fixed.append((held[0], found))
        while self._curved:
            node, weight = self._curved.pop(0)
            self._add_curved(node, substituted(weight, self.fixed))

    def gradient(self, variable: Any) -> Any:
        """Along the directions in which the variable can move."""
        total = factored(sum(self._gradients[id(variable)], cp.Constant(np.zeros(variable.shape))))
        if (is_diagonal := variable.attributes["diag"]) or variable.attributes["sparsity"]:
            is_free = np.zeros(variable.shape)
            places = np.diag_indices(len(is_free)) if is_diagonal else variable.sparse_idx
            is_free[tuple(places)] = 1
            return cp.multiply(self._symbols.data(is_free, "1 at the free entries"), total)
        if not is_symmetric(variable):
            return total
        found = terms(total)
        kept = [t for t in found if isinstance(t.body, cp.Variable) and is_symmetric(t.body)]
        rest = built([t for t in found if not any(t is k for k in kept)], variable.shape)
        return built(kept, variable.shape) + (rest + rest.T) / 2

    def _add_constant(self, node: Any, weight: Any) -> None:
        if (is_infinite := np.isinf(value := dense(node.value))).any():  # a bound that is none
            mask = self._symbols.data(1.0 * is_infinite, "1 where a bound is infinite")
            self.domain.append(cp.multiply(mask, weight) == 0)
            node = self._symbols.data(np.where(is_infinite, 0, value), "the finite bounds")
        self.value = self.value + inner(node, weight)

    def _add_curved(self, node: Any, weight: Any) -> None:
        mu = simplified(weight if node.is_atom_convex() else -weight)
        if (found := conjugate(node, mu, self._symbols)) is None:
            found, *cone = by_its_cones(node, mu, self._symbols)
            self.cone_forms.append((node, *cone))  # type: ignore[arg-type]
        self.value = self.value - found.value
        self.domain += found.domain
        copy, in_slope = self._symbols.copies.get(id(node.args[0])), found.slopes[0][1].variables()
        if not any(variable is copy for variable in in_slope):  # or else the slope says it all
            self.subgradients.append(Subgradient(node, weight, found.slopes))
        for u, slope in found.slopes:
            # The problem is convex only as the atom is monotone where a curved argument lies.
            if not u.is_affine():
                self.domain.append(slope >= 0 if u.is_convex() else slope <= 0)
            self.add(u, slope)

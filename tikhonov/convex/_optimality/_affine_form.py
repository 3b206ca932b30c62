"""A problem's expressions as affine functions of z: its unknowns, then its curved atoms' entries.

Sums are multiplied out, so a constant is found wherever affine atoms hide it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.atom import Atom
from scipy import sparse

from tikhonov.convex._atoms import Rule, kind, rule_of
from tikhonov.convex._linear_maps import entries_of, multiplied, picked, summed
from tikhonov.convex._optimality._curved import Curved
from tikhonov.convex._sparse import largest_by_row, row_of
from tikhonov.model import RESIDUE, UNIT_ROUNDOFF, Array, Enclosure, Indices, Matrix, dense, product

# An unknown, its coefficient and their product are each rounded, and the coefficient often twice.
ROUNDING = 8 * UNIT_ROUNDOFF


@dataclass(frozen=True, eq=False)
class Affine:
    """M z + b, flat."""

    M: Matrix
    b: Array

    @cached_property
    def magnitudes(self) -> Matrix:
        return abs(self.M)

    def residue(self, z: Array) -> Matrix:
        """The magnitudes of those coefficients that may be rounding where a zero was meant."""
        M = self.magnitudes
        return sparse.csr_array((M.data * is_residue(M, z), M.indices, M.indptr), M.shape)

    @classmethod
    def stacked(cls, parts: list["Affine"]) -> "Affine":
        M = sparse.vstack([part.M for part in parts], format="csr")
        return cls(M, np.concatenate([part.b for part in parts]))


class AtomColumns(NamedTuple):
    node: Any
    columns: slice  # of z
    arguments: dict[int, Affine]  # those that have variables


class AffineForm:
    def __init__(self, variables: list[cp.Variable], expressions: Iterable[Any]) -> None:
        self.entries: dict[int, Indices] = {}  # by a variable's id: its columns, −1 for a zero
        self.unknowns = 0
        for variable in variables:
            own = entries_of(variable)
            self.entries[variable.id] = np.where(own < 0, -1, self.unknowns + own)
            self.unknowns += int(own.max(initial=-1)) + 1
        self._columns: dict[int, slice] = {}
        self.width, curved = self.unknowns, []
        for node in curved_atoms(expressions):
            self._columns[id(node)] = slice(self.width, self.width + node.size)
            self.width += node.size
            curved.append(node)
        self.atoms = [
            AtomColumns(
                node,
                self._columns[id(node)],
                {k: self.affine(arg) for k, arg in enumerate(node.args) if arg.variables()},
            )
            for node in curved
        ]

    def affine(self, node: Any) -> Affine:
        if not node.variables():
            b = np.ravel(dense(node.value)).astype(float)
            return Affine(sparse.csr_array((node.size, self.width)), b)
        rule = rule_of(node)
        if rule is Rule.LEAF or rule.is_curved:
            own = self.entries[node.id].ravel() if rule is Rule.LEAF else self._columns[id(node)]
            return Affine(_picking(np.r_[own], self.width), np.zeros(node.size))
        if rule is Rule.PRODUCT:
            k = int(not node.args[0].variables())
            return _mapped(_product_map(node, k), self.affine(node.args[k]))
        parts = [self.affine(arg) for arg in node.args]
        whole = Affine.stacked(parts) if len(parts) > 1 else parts[0]
        if rule is Rule.NEGATION:
            return Affine(-whole.M, -whole.b)
        if rule is Rule.PICK:
            return _mapped(_picking(picked(node), len(whole.b)), whole)
        return _mapped(_sum_map(node), whole)

    def unknowns_at(self, values: dict[int, Array]) -> Array:
        """From each variable's value. Entries that are declared equal get their mean."""
        columns = np.concatenate([own.ravel() for own in self.entries.values()])
        numbers = np.concatenate([values[key].ravel() for key in self.entries])
        is_free = columns >= 0
        return np.bincount(columns[is_free], numbers[is_free]) / np.bincount(columns[is_free])

    def by_variable(self, unknowns: Array) -> dict[int, Array]:
        return {key: np.append(unknowns, 0)[own] for key, own in self.entries.items()}


class Evaluation:
    """z at the unknowns x, with a bound on its rounding.

    The bound also takes in what x owes to coefficients that are residue at the point `beside`.
    """

    def __init__(self, form: AffineForm, x: Array, beside: "Evaluation | None" = None) -> None:
        self.form, self.x, self._beside = form, x, beside
        self.z, self._radii = np.zeros((2, form.width))
        self.z[: len(x)] = x
        self.atoms: list[Curved] = []
        for node, columns, arguments in form.atoms:
            inputs = {k: self.of(argument) for k, argument in arguments.items()}
            numbers = [
                inputs[k].middle.reshape(arg.shape) if k in inputs else _constant(node, arg)
                for k, arg in enumerate(node.args)
            ]
            self.atoms.append(atom := Curved(node, numbers))
            self.z[columns] = atom.value
            moved = (atom.change(k, each.radius) for k, each in inputs.items())
            self._radii[columns] = sum(moved, atom.rounding())

    def of(self, affine: Affine) -> Enclosure:
        is_finite = np.isfinite(self.z)
        z, b = np.where(is_finite, self.z, 0), np.nan_to_num(affine.b, posinf=0, neginf=0)
        radius = affine.magnitudes @ (ROUNDING * np.abs(z) + self._radii) + UNIT_ROUNDOFF * abs(b)
        if self._beside is not None:
            radius += affine.residue(self._beside.z) @ np.abs(z)
        beyond = affine.M @ np.where(is_finite, 0, self.z) + (affine.b - b)
        return Enclosure.around(product(affine.M, z, b) + beyond, radius)

    def variation(self, sizes: Array, step: float) -> Array:
        """How much z changes when each unknown moves by `step` of its size, over that step."""
        variation: Array = np.r_[sizes, np.zeros(self.form.width - len(sizes))]
        for (_, columns, arguments), atom in zip(self.form.atoms, self.atoms, strict=True):
            moves = {k: step * (each.magnitudes @ variation) for k, each in arguments.items()}
            variation[columns] = sum(atom.change(k, move) for k, move in moves.items()) / step
        return variation


def is_residue(magnitudes: Matrix, x: Array) -> Any:
    """Of each coefficient: whether it is rounding in its row, and in its column or beside 1."""
    M, columns = magnitudes, magnitudes.indices
    terms, in_column = M.data * np.nan_to_num(np.abs(x), posinf=1).clip(1)[columns], np.ones(len(x))
    np.maximum.at(in_column, columns, M.data)
    share = terms / largest_by_row(M, terms)[row_of(M)]
    # A solver leaves an unknown that does not matter anywhere, and so its term can be larger.
    is_small_alone = M.data <= RESIDUE * largest_by_row(M, M.data)[row_of(M)]
    is_small_in_row = share <= np.where(is_small_alone, RESIDUE**0.5, RESIDUE)
    return is_small_in_row & (M.data <= RESIDUE * in_column[columns])


def curved_atoms(expressions: Iterable[Any]) -> Iterator[Any]:
    """Each once, after those in its arguments."""
    seen: dict[int, Any] = {}

    def walk(node: Any) -> Iterator[Any]:
        if id(node) not in seen and node.variables():
            seen[id(node)] = node
            for arg in node.args:
                yield from walk(arg)
            if rule_of(node).is_curved:
                yield node

    for expression in expressions:
        yield from walk(expression)


def _constant(atom: Atom, arg: cp.Expression) -> Any:
    is_sparse = sparse.issparse(arg.value) and kind(atom) == "quadform"
    return sparse.csr_array(arg.value, dtype=float) if is_sparse else dense(arg.value).astype(float)


def _mapped(J: Matrix, inner: Affine) -> Affine:
    return Affine(J @ inner.M, J @ inner.b)


def _picking(sources: Indices, width: int) -> Matrix:
    ends = np.r_[0, np.cumsum(sources >= 0)]
    return sparse.csr_array((np.ones(ends[-1]), sources[sources >= 0], ends), (len(sources), width))


def _sum_map(node: Atom) -> Matrix:
    starts = np.cumsum([0, *(arg.size for arg in node.args)])
    pairs = [summed(node, k) for k in range(len(node.args))]
    targets = np.concatenate([target for target, _ in pairs])
    sources = np.concatenate([starts[k] + source for k, (_, source) in enumerate(pairs)])
    return sparse.csr_array((np.ones(len(targets)), (targets, sources)), (node.size, starts[-1]))


def _product_map(node: Any, k: int) -> Matrix:
    factor = node.args[1 - k].value
    factor = sparse.coo_array(factor.reshape(1, -1) if np.ndim(factor) else [[factor]], dtype=float)
    targets, sources, which = multiplied(node, k, factor.col)
    numbers = 1 / factor.data if kind(node) == "divexpression" else factor.data
    return sparse.csr_array((numbers[which], (targets, sources)), (node.size, node.args[k].size))

"""A curved atom as a function of numbers: its value, and how much it changes as they move."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tikhonov.convex._atoms import Rule, kind, rule_of
from tikhonov.convex._linear_maps import along, numbered, paired
from tikhonov.convex._optimality._domains import floors_of, value_within
from tikhonov.model import UNIT_ROUNDOFF, Array, Indices, product

# Halvings of the exponents from 2⁻⁴⁰⁰ to 2⁴⁰⁰ that find a move to within a third.
HALVINGS = 11


@dataclass(frozen=True, eq=False)
class Curved:
    """The atom `node` at the numbers `arguments`. Results are flat."""

    node: Any
    arguments: list[Any]

    @cached_property
    def value(self) -> Array:
        return self._at(self.arguments)

    def change(self, k: int, move: Array, *, overflow: float = 0.0) -> Array:
        """About the most by which it changes when no entry of argument k moves by more than this.

        A change that is not finite counts as `overflow`.
        """
        x, move = self.arguments[k], move.reshape(self.arguments[k].shape)
        if rule_of(self.node) is Rule.QUADRATIC_FORM:
            move = move.ravel()
            return np.array([move @ (2 * np.abs(self._half_gradient) + self._entry_sizes @ move)])
        change = np.zeros(self.node.size)
        for step in self._steps(k, move):
            for moved in (x + step, x - step):
                apart = (
                    self._at([*self.arguments[:k], moved, *self.arguments[k + 1 :]]) - self.value
                )
                change = np.fmax(change, np.where(np.isinf(apart), overflow, np.abs(apart)))
        return change

    def rounding(self) -> Array:
        """Of computing the value."""
        if rule_of(self.node) is not Rule.QUADRATIC_FORM:
            return 2 * UNIT_ROUNDOFF * np.abs(np.nan_to_num(self.value, posinf=0, neginf=0))
        # The entries of P are rounded too, and its terms may cancel.
        x = np.abs(self.arguments[0]).ravel()
        return np.array([2 * UNIT_ROUNDOFF * x @ (self._entry_sizes @ x)])

    def slopes(self, k: int, allowed: Array) -> tuple[Indices, Indices, Array]:
        """Entries of the atom, those of argument k that they depend on, and the slope of each pair.

        It is a secant, over the move that changes the atom by `allowed`: at zero, a square has no
        tangent that would tell how far its argument may go.
        """
        shape = self.arguments[k].shape
        targets, sources = paired(self._targets(len(shape)), numbered(shape))
        if rule_of(self.node) is Rule.QUADRATIC_FORM:
            curvature = np.sqrt(self._entry_sizes.diagonal() * allowed)
            return targets, sources, 2 * np.abs(self._half_gradient) + curvature

        def moves(exponents: Array) -> Array:
            move = np.full(self.arguments[k].size, np.inf)
            np.minimum.at(move, sources, np.exp2(exponents)[targets])
            return move

        low, high = np.full((2, self.node.size), [[-400.0], [400.0]])
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            is_within = self.change(k, moves(middle), overflow=np.inf) <= allowed
            low, high = np.where(is_within, middle, low), np.where(is_within, high, middle)
        move = moves(low)
        share = self.change(k, move) / np.bincount(targets)
        return targets, sources, share[targets] / move[sources]

    def _targets(self, dimensions: int) -> Indices:
        entries = numbered(self.node.shape)
        if rule_of(self.node) is Rule.ENTRYWISE or kind(self.node) == "cummax":
            return entries
        return np.asarray(along(self.node, entries, dimensions))

    def _steps(self, k: int, move: Array) -> Iterator[Array]:
        if self._is_spectral_in(k):
            yield np.eye(move.shape[-1]) * np.diagonal(move, axis1=-2, axis2=-1)[..., None]
        else:
            yield move
        if rule_of(self.node) is not Rule.ENTRYWISE:
            yield np.copysign(move, self.arguments[k])

    def _is_spectral_in(self, k: int) -> bool:
        return rule_of(self.node) is Rule.SPECTRAL and k == len(self.arguments) - 1

    def _at(self, arguments: list[Any]) -> Array:
        if rule_of(self.node) is Rule.QUADRATIC_FORM:
            return product(arguments[0].reshape(1, -1), self._half_gradient)
        return value_within(self.node, arguments, self._floors)

    @cached_property
    def _floors(self) -> dict[int, float]:
        return floors_of(self.node)

    @cached_property
    def _half_gradient(self) -> Array:
        return product(self.arguments[1], self.arguments[0].ravel())

    @cached_property
    def _entry_sizes(self) -> Any:
        return abs(self.arguments[1])

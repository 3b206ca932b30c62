"""One spelling for each product of factors: the declared facts applied, the indices in order.

Every step holds at every size, so two expressions with one normal form are proven equal.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, combinations, groupby, permutations, product

import sympy as sp

from tikhonov.symbols._algebra._factors import (
    Coefficient,
    Fact,
    Factor,
    Identity,
    Selection,
    Size,
    Term,
    Vec,
)

Indices = tuple[int, ...]


def normal_form(
    factors: Iterable[Factor], rank: int, summed: Mapping[int, Size]
) -> tuple[Term, Coefficient]:
    """The term and its coefficient. A sum over an index that no factor has is its size."""
    reduced = _Product(list(factors), dict(summed))
    while reduced.apply_a_fact():
        if reduced.is_zero:
            return (), sp.S.Zero
    used = reduced.degrees()
    sizes = (size for index, size in reduced.summed.items() if index not in used)
    return _ordered(tuple(reduced.factors), rank), sp.Mul(*sizes)


class _Product:
    def __init__(self, factors: list[Factor], summed: dict[int, Size]) -> None:
        self.factors, self.summed, self.is_zero = factors, summed, False

    def degrees(self) -> Counter[int]:
        return Counter(index for _, indices in self.factors for index in indices)

    def apply_a_fact(self) -> bool:
        return any(map(self._simplify_one, self.factors)) or any(
            self._simplify_pair(*pair) for pair in combinations(self.factors, 2)
        )

    def _simplify_one(self, factor: Factor) -> bool:
        head, indices = factor
        if isinstance(head, Identity):
            return self._contract(factor)
        if Fact.ONE_HOT in head.facts and self._are_summed_here(indices[-1:], 1):
            return self._replace([factor], [], indices[-1:])
        if isinstance(head, Vec):
            for side in indices[:1], indices[1:]:
                if self._are_summed_here(side, 1):
                    return self._replace([factor], [], side)
        return False

    def _contract(self, identity: Factor) -> bool:
        """Iᵢⱼ lets i stand for j."""
        i, j = sorted(identity[1], key=lambda index: (index in self.summed, index))
        if i == j:
            return self._replace([identity], [])
        if j not in self.summed and self.degrees()[j] == 1:
            return False
        kept = [] if j in self.summed else [identity]
        self._replace([identity], [], (j,))
        self.factors = [(h, tuple(i if k == j else k for k in at)) for h, at in self.factors]
        self.factors += kept
        return True

    def _simplify_pair(self, first: Factor, second: Factor) -> bool:
        (a, at), (b, bt), pair = first, second, [first, second]
        if at == bt and (a.reciprocal_of == b or b.reciprocal_of == a):
            return self._replace(pair, [])
        if isinstance(a, Selection) and isinstance(b, Selection):
            return self._simplify_ranges(a, at, b, bt) or self._simplify_ranges(b, bt, a, at)
        if a != b:
            return False
        if Fact.SIGNS in a.facts and at == bt:
            return self._replace(pair, [])
        if Fact.ONE_HOT in a.facts and len(at) == 2 and at[0] == bt[0]:
            return self._replace([second], [(Identity(a.shape[1]), (at[1], bt[1]))])
        gram = getattr(a, "gram", None)
        if gram and at[1] == bt[1] and self._are_summed_here(at[1:], 2):
            return self._replace(pair, [(gram, (at[0], bt[0]))], at[1:])
        if isinstance(a, Vec):
            for side, rest in ((slice(1), (1, 2)), (slice(1, 3), (0,))):
                if at[side] == bt[side] and self._are_summed_here(at[side], 2):
                    equal = [(Identity(a.shape[k]), (at[k], bt[k])) for k in rest]
                    return self._replace(pair, equal, at[side])
        return False

    def _simplify_ranges(self, S: Selection, at: Indices, T: Selection, bt: Indices) -> bool:
        if at[-1] == bt[-1] and S.precedes(T):
            self.is_zero = True
            return True
        if at[-1] == bt[-1] and S.lies_in(T):
            within = Identity(S.shape[0]) if S == T else S.moved(-T.start, T.shape[0])
            return self._replace([(T, bt)], [(within, at[:-1] + bt[:1])] if len(bt) == 2 else [])
        if len(bt) == 2 and at[-1] == bt[0] and self._are_summed_here(bt[:1], 2):
            whole = S.moved(T.start, T.shape[1])
            return self._replace([(S, at), (T, bt)], [(whole, at[:-1] + bt[1:])], bt[:1])
        return False

    def _are_summed_here(self, indices: tuple[int, ...], times: int) -> bool:
        degrees = self.degrees()
        return all(index in self.summed and degrees[index] == times for index in indices)

    def _replace(
        self, old: list[Factor], new: Iterable[Factor], done: tuple[int, ...] = ()
    ) -> bool:
        """`done` are the indices whose sums this carries out."""
        for factor in old:
            self.factors.remove(factor)
        self.factors += new
        for index in done:
            self.summed.pop(index, None)
        return True


def _ordered(factors: Term, rank: int) -> Term:
    """The least spelling. Only indices that their surroundings do not tell apart are permuted."""
    summed = {index for _, indices in factors for index in indices if index >= rank}
    colours = dict.fromkeys(summed, "")
    for _ in summed:
        seen = {index: _surroundings(index, factors, colours) for index in summed}
        palette = sorted(set(seen.values()))
        colours = {index: f"c{palette.index(seen[index]):03}" for index in summed}
    alike = [
        list(group) for _, group in groupby(sorted(summed, key=colours.__getitem__), colours.get)
    ]

    def spelled(order: Iterable[int]) -> list[tuple[str, tuple[int, ...], Factor]]:
        numbers = {index: rank + k for k, index in enumerate(order)}
        renamed = [_renamed(factor, numbers) for factor in factors]
        return sorted(((head.key, at, (head, at)) for head, at in renamed), key=lambda f: f[:2])

    spellings = (spelled(chain(*orders)) for orders in product(*map(permutations, alike)))
    return tuple(f[2] for f in min(spellings, key=lambda s: [f[:2] for f in s]))


def _surroundings(index: int, factors: Term, colours: dict[int, str]) -> str:
    def view(factor: Factor) -> str:
        head, indices = factor
        marks = ["*" if k == index else colours.get(k, str(k)) for k in indices]
        return head.key + str(sorted(marks) if Fact.SYMMETRIC in head.facts else marks)

    return str(sorted(view(factor) for factor in factors if index in factor[1]))


def _renamed(factor: Factor, numbers: dict[int, int]) -> Factor:
    head, indices = factor[0], [numbers.get(index, index) for index in factor[1]]
    return head, tuple(sorted(indices) if Fact.SYMMETRIC in head.facts else indices)

"""Values for declared data, ordinary and awkward, with every size and datum varied."""

import math
from itertools import cycle

import numpy as np

from tikhonov.model import Array, Indices
from tikhonov.symbols import Data, Datum, Given
from tikhonov.trials._cases._data_case import LABELS, SYMMETRIC, DataCase

STYLES = (
    "ordinary",
    "wide",
    "small scalars",
    "large scalars",
    "singular",
    "unbalanced",
    "repeated",
    "separable",
    "whole numbers",
    "square",
    "contradictory",
    "rescaled",
    "long",
    "negative",
    "positive",
)

# So many with an optimum are tried. The rest stand in for those that have none.
ENOUGH_DRAWS, DRAWS = 3 * len(STYLES), 12 * len(STYLES)

# Where a dual is not the derived one, these may show a difference that the others do not.
EXTREME_DRAWS = 2 * len(STYLES)

# Entries are multiples of 1/GRID, so that a Gram matrix is exact, and exactly semidefinite.
GRID = 32


def drawn(given: Given, seed: int, *, is_extreme: bool = False) -> dict[str, DataCase]:
    cases = {}
    for number, style in zip(range(EXTREME_DRAWS if is_extreme else DRAWS), cycle(STYLES)):
        random = np.random.default_rng([seed, number, is_extreme])
        own = _Draw(given, style, random).values()
        if is_extreme:
            own = {k: _extreme(given.kinds[k], value, random) for k, value in own.items()}
        if given.admits(own):
            name = f"{'extreme, ' if is_extreme else ''}{style} {number // len(STYLES) + 1}"
            cases[name] = DataCase(given, own, is_extreme)
    return cases


def _extreme(datum: Datum, value: Array, random: np.random.Generator) -> Array:
    if datum.kind == "between":
        end = random.choice([datum.low, datum.high])
        return np.array(end + (value - end) / 16)
    if datum.kind in LABELS:
        return value
    if value.ndim:
        return np.asarray(value * 2.0 ** random.choice([-6, 0, 0, 6]))
    return np.array(np.sign(value) * 10.0 ** random.choice([-4, -2, 2, 3, 4, 5]))


class _Draw:
    def __init__(self, given: Given, style: str, random: np.random.Generator) -> None:
        self._given, self._style, self._random = given, style, random
        self._data = {name: datum for name, datum in given.data.items() if datum.kind != "size"}

    def values(self) -> Data:
        sizes = self._sizes()
        own = {
            k: self._value(datum, self._given.shape(k, sizes)) for k, datum in self._data.items()
        }
        if self._style in ("repeated", "contradictory"):
            return {name: self._repeated(self._data[name], value) for name, value in own.items()}
        return own | self._separable(own) if self._style == "separable" else own

    def _sizes(self) -> dict[str, int]:
        """The size that is declared first is as a rule the largest, as rows are."""
        random, names = self._random, list(self._given.sizes)
        first, others = {"wide": ((3, 6), (4, 8)), "long": ((14, 26), (3, 9))}.get(
            self._style, ((4, 11), (2, 5))
        )
        sizes = {
            name: int(random.integers(*(others if k else first))) for k, name in enumerate(names)
        }
        if self._style == "square":
            sizes = dict.fromkeys(names, int(random.integers(3, 6)))
        for rows, classes in (d.shape for d in self._data.values() if d.kind == "one_hot"):
            if isinstance(rows, str):
                sizes[rows] = max(sizes[rows], int(sizes.get(str(classes), classes)))
            elif isinstance(classes, str):
                sizes[classes] = min(sizes[classes], rows)
        return sizes

    def _value(self, datum: Datum, shape: tuple[int, ...]) -> Array:
        random = self._random
        if datum.kind == "signs":
            return 2.0 * self._classes(math.prod(shape), 2).reshape(shape) - 1
        if datum.kind == "one_hot":
            return np.eye(shape[1])[self._classes(*shape)]
        if datum.kind in SYMMETRIC:
            factor = self._reals((shape[0], shape[0] + int(random.integers(0, 3)))) / 2
            return factor @ factor.T + np.eye(shape[0]) * (datum.kind == "definite") / 4
        if datum.kind == "between":
            shares = {"small scalars": (0.02, 0.2), "large scalars": (0.8, 0.98)}
            share = random.uniform(*shares.get(self._style, (0.05, 0.95)), shape)
            return np.array(datum.low + (datum.high - datum.low) * np.round(share, 2))
        if not shape:
            orders = {"small scalars": (-2.5, -0.5), "large scalars": (0.5, 2.5)}
            size = float(f"{10 ** random.uniform(*orders.get(self._style, (-1.3, 1.3))):.2g}")
            return np.array(size if datum.kind == "positive" else size * random.choice([-1, 1]))
        reals = self._reals(shape)
        if self._style in ("negative", "positive") and datum.kind == "real":
            is_square = len(shape) == 2 and datum.shape[0] == datum.shape[1]
            reals = np.abs(reals) + (np.abs(reals).sum() * np.eye(shape[0]) if is_square else 1 / 4)
            return np.asarray(reals if self._style == "positive" else -reals)
        return np.abs(reals) + 1 / 4 if datum.kind == "positive" else reals

    def _reals(self, shape: tuple[int, ...]) -> Array:
        random = self._random
        if self._style == "whole numbers":
            return random.integers(-2, 3, shape).astype(float)
        if self._style == "singular" and len(shape) == 2:
            rank = int(random.integers(1, max(2, min(shape))))
            mixing = random.integers(-1, 2, (rank, shape[1]))
            return np.round(random.normal(size=(shape[0], rank)) * GRID) / GRID @ mixing
        unit = 2.0 ** random.integers(-3, 4) if self._style == "rescaled" else 1
        offset = random.normal(size=shape[1:]) * (random.random() < 0.5)
        return np.asarray(np.round((random.normal(size=shape) + offset) * GRID) / GRID * unit)

    def _classes(self, rows: int, classes: int) -> Indices:
        """With small scalars they are even, which can leave no free support vector."""
        random, each_once = self._random, np.arange(classes)
        if self._style == "small scalars":
            return random.permutation(np.resize(each_once, rows))
        among = random.choice(each_once, 1) if self._style == "unbalanced" else each_once
        return random.permutation(np.r_[each_once, random.choice(among, rows)][:rows])

    def _repeated(self, datum: Datum, value: Array) -> Array:
        """The second row is the first again. If it contradicts that, it has another label."""
        first = next(iter(self._given.sizes), None)
        if self._style == "contradictory" and datum.kind in LABELS and len(value) > 1:
            value, other = (
                value.copy(),
                int(np.argmax([any(np.ravel(r != value[0])) for r in value])),
            )
            value[[1, other]] = value[[other, 1]]
            return value
        for axis, length in enumerate(datum.shape):
            if length == first and datum.kind != "definite":
                value = np.take(value, [0, 0, *range(2, value.shape[axis])], axis)
        return value

    def _separable(self, own: Data) -> Data:
        """Each matrix's first column tells the signs of its rows apart."""
        signs = {d.shape: own[name] for name, d in self._data.items() if d.kind == "signs"}
        changed = {}
        for name, datum in self._data.items():
            is_matrix = datum.kind in ("real", "features") and len(datum.shape) == 2
            if is_matrix and datum.shape[:1] in signs:
                first = (np.abs(own[name][:, 0]) + 1 / 4) * signs[datum.shape[:1]]
                changed[name] = np.c_[first, own[name][:, 1:]]
        return changed

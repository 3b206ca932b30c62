"""SDPA's sparse format: min cᵀx subject to Σ xᵢFᵢ − F₀ ⪰ 0. A negative size is a diagonal."""

import math
import re
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._limits import MAX_PROBLEM_ENTRIES
from tikhonov.data._problems._quadratic import not_continuous
from tikhonov.data._request import Request, quoted
from tikhonov.model import Array

Line = tuple[int, list[str]]  # its number and its words


def read_sdpa(text: str, request: Request) -> cp.Problem:
    lines = _lines(text, request)
    (m,) = _header(lines, 1, int, "the number of variables", request)
    (count,) = _header(lines, 1, int, "the number of blocks", request)
    sizes = _header(lines, count, int, "the sizes of the blocks", request)
    if min(m, count, *map(abs, sizes)) < 1:
        raise request.error("it must have a variable and a block, and no block of size 0.")
    if m + sum(size * size if size > 0 else -size for size in sizes) > MAX_PROBLEM_ENTRIES:
        raise request.error(
            f"its blocks have more than the limit of {MAX_PROBLEM_ENTRIES:,} entries."
        )
    c = np.array(_header(lines, m, float, "the costs", request))

    blocks: list[dict[tuple[int, int, int], float]] = [{} for _ in sizes]
    number, last = 0, 0
    for number, words in lines:
        if len(words) != 5:
            shape = "matrix, block, row, column and value"
            raise request.error(f"an entry has 5 numbers ({shape}), not {len(words)}.", number)
        k, block, *place = (_number(word, int, number, request) for word in words[:4])
        i, j = sorted(place)
        if not (0 <= k <= m and 1 <= block <= count and 1 <= i <= j <= abs(sizes[block - 1])):
            raise request.error("this entry is outside the sizes that the file declares.", number)
        if i != j and sizes[block - 1] < 0:
            raise request.error(f"block {block} is diagonal, and this entry is not.", number)
        if (k, i - 1, j - 1) in blocks[block - 1]:
            raise request.error("this entry, or its mirror image, was given before.", number)
        blocks[block - 1][k, i - 1, j - 1], last = (
            _number(words[4], float, number, request),
            max(last, k),
        )
    if last < m:
        raise request.error(f"matrix {m} has no entry. Is it cut short?", number or None)

    x = cp.Variable(m, name="x")
    constraints = [_constraint(x, *block) for block in zip(sizes, blocks, strict=True)]
    for block, constraint in enumerate(constraints, 1):
        constraint.label = f"block {block}"
    return cp.Problem(cp.Minimize(c @ x), constraints)


def _constraint(x: cp.Variable, size: int, entries: dict[tuple[int, int, int], float]) -> Any:
    k, i, j = np.array(list(entries), dtype=int).reshape(-1, 3).T
    values: Array = np.array(list(entries.values()))
    if size < 0:
        F = sparse.csc_array((values, (i, k)), (-size, x.size + 1))
        return F[:, 1:] @ x >= F[:, [0]].toarray().ravel()
    off = i != j
    places = np.r_[i * size + j, (j * size + i)[off]], np.r_[k, k[off]]
    F = sparse.csc_array((np.r_[values, values[off]], places), (size * size, x.size + 1))
    return cp.reshape(F[:, 1:] @ x - F[:, [0]].toarray().ravel(), (size, size), order="C") >> 0


def _lines(text: str, request: Request) -> Iterator[Line]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.upper().startswith("*INTEGER"):
            raise not_continuous("an unknown", number, request)
        if not line.startswith(('"', "*")) and (words := re.sub("[,(){}]", " ", line).split()):
            yield number, words


def _header(
    lines: Iterator[Line], count: int, kind: type, what: str, request: Request
) -> list[Any]:
    """So many numbers. Words may follow the last, as in `3 = mDIM`."""
    found: list[Any] = []
    while len(found) < count:
        number, words = next(lines, (0, []))
        if not words:
            raise request.error(f"it ends before {what}. Is it cut short?")
        words, rest = words[: count - len(found)], words[count - len(found) :]
        if rest and re.fullmatch(r"[-+.\d][-+.\deE]*", rest[0]):
            raise request.error(
                f"{what} should be {count:,} in number, and there are more.", number
            )
        found += [_number(word.partition("=")[0], kind, number, request) for word in words]
    return found


def _number(word: str, kind: type, line: int, request: Request) -> Any:
    try:
        if math.isfinite(value := kind(word.lower().replace("d", "e"))):
            return value
    except (ValueError, OverflowError):
        pass
    raise request.error(f"{quoted(word)} is not a {'whole ' * (kind is int)}number.", line)

"""From index notation to matrix notation, with common factors taken out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import NamedTuple

import sympy as sp

from tikhonov.symbols._algebra._blocks import selected
from tikhonov.symbols._algebra._expression import Expr, contracted, sizes_in, total_of
from tikhonov.symbols._algebra._factors import (
    Factor,
    Head,
    Identity,
    Selection,
    Shape,
    Size,
    Term,
    Vec,
)
from tikhonov.symbols._algebra._functions import SIGNATURES, Acts, Applied
from tikhonov.symbols._notation import trees as t
from tikhonov.symbols._notation.trees import Tree

Axes = tuple[int, ...]


class NoMatrixForm(Exception):
    """The indices of a term are tied in a way that products of matrices cannot write."""


class _Part(NamedTuple):
    tree: Tree
    indices: Axes


def tree_of(e: Expr, *, fill: bool = True) -> Tree:
    """Without `fill`, what is the same in every entry may come out as a scalar."""
    if e.rank and len(e.terms) > 1 and sp.denom(a := e.content).free_symbols:
        return t.scaled(a, tree_of(e * (1 / a), fill=fill))
    order = {term: place for place, term in enumerate(e.terms)}
    pieces, rest = [], e
    while rest:
        group, tree = _stack(rest) or _common_factor(rest) or _first_term(rest)
        pieces.append((min(order[term] for term in group.terms), tree))
        rest = Expr(e.shape, {k: a for k, a in rest.terms.items() if k not in group.terms})
    trees = [tree for _, tree in sorted(pieces, key=lambda piece: piece[0])]
    first = next((k for k, tree in enumerate(trees) if tree.op != "neg"), 0)
    whole = t.added([*trees[first : first + 1], *trees[:first], *trees[first + 1 :]])
    return t.filled(whole, e.shape) if fill else whole


def _first_term(e: Expr) -> tuple[Expr, Tree]:
    first = e.summands()[0]
    ((term, a),) = first.terms.items()
    if not term and not sp.denom(a).free_symbols:
        return first, t.scalar(sp.expand(a))
    term = _with_diagonals_as_matrices(term, e.rank)
    sizes = dict(enumerate(e.shape)) | sizes_in(term)
    return first, t.scaled(a, _product(_parts(term, e.rank), tuple(range(e.rank)), sizes))


def _with_diagonals_as_matrices(term: Term, rank: int) -> Term:
    """vec has a matrix's two indices. Where they are one, an identity ties a new one to it."""
    factors: list[Factor] = []
    unused = count(max(rank, 1 + max(sizes_in(term), default=0)))
    for head, at in term:
        if isinstance(head, Vec) and at[1] == at[2]:
            at = (*at[:2], next(unused))
            factors.append((Identity(head.shape[1]), at[1:]))
        factors.append((head, at))
    return tuple(factors)


def _common_factor(e: Expr) -> tuple[Expr, Tree] | None:
    """Au + Av as A(u + v), for the array of data that the most terms share."""
    sharing: dict[tuple[Head, Axes], dict[Term, Factor]] = defaultdict(dict)
    for term in e.terms:
        for head, at in term:
            free = [index for index in at if index < e.rank]
            is_outermost = sum(free[0] in other for _, other in term) == 1 if free else not e.rank
            is_data = not any(symbol.is_variable for symbol in head.symbols) and head.symbols
            if (
                is_data
                and at
                and len(set(at)) == len(at)
                and (len(free) == len(at) or is_outermost)
            ):
                sharing[head, tuple(min(index, e.rank) for index in at)][term] = head, at
    if max(map(len, sharing.values()), default=0) < 2:
        return None
    (head, at), terms = max(sharing.items(), key=lambda pair: len(pair[1]))
    group = Expr(e.shape, {term: e.terms[term] for term in terms})
    at = at if e.rank else tuple(range(len(at)))
    # Through a matrix, the rest has that matrix's other index in the place of the free one.
    inner = (
        tuple(e.rank if e.rank in at and i in at else i for i in range(e.rank)) if e.rank else at
    )
    sizes = dict(enumerate(e.shape)) | dict(zip(at, head.shape, strict=True))
    shape, rests = tuple(sizes[index] for index in inner), []
    for term, factor in terms.items():
        own, others = dict(zip(at, factor[1], strict=True)), list(term)
        others.remove(factor)
        operands = [(Expr.of(other), indices) for other, indices in others]
        rests.append(contracted(operands, [own.get(i, i) for i in inner], shape) * e.terms[term])
    first = (rest_of_all := total_of(rests, shape)).content
    rest = tree_of(rest_of_all * (1 / first), fill=inner != tuple(range(e.rank)))
    parts = [_Part(_leaf(head), at), _Part(rest, inner if rest.shape else ())]
    return group, t.scaled(first, _product(parts, tuple(range(e.rank)), sizes))


def _stack(e: Expr) -> tuple[Expr, Tree] | None:
    """The terms that fill separate ranges of one axis, as blocks."""
    for axis, size in enumerate(e.shape):
        blocks: dict[Selection, dict[Term, Size]] = {}
        for term, a in e.terms.items():
            for S in [head for head, at in term if isinstance(head, Selection) and at[-1] == axis][
                :1
            ]:
                if all(S == T or S.precedes(T) or T.precedes(S) for T in blocks):
                    blocks.setdefault(S, {})[term] = a
        if not blocks:
            continue
        order = sorted(blocks, key=lambda S: sum(T.precedes(S) for T in blocks))
        ends, trees = [sp.S.Zero, *(end for S in order for end in (S.start, S.stop)), size], []
        for k, (start, stop) in enumerate(pairwise(ends)):
            if k % 2:
                trees.append(
                    tree_of(selected(Expr(e.shape, blocks[order[k // 2]]), order[k // 2], axis))
                )
            elif stop != start:
                gap = (*e.shape[:axis], stop - start, *e.shape[axis + 1 :])
                trees.append(t.filled(t.number(0), gap))
        group = Expr(e.shape, {term: a for each in blocks.values() for term, a in each.items()})
        return group, Tree("stack", tuple(trees), e.shape, axis)
    return None


def _parts(term: Term, rank: int) -> list[_Part]:
    """A selection that acts on one factor alone becomes a slice of that."""
    parts = [_Part(_leaf(head), at) for head, at in term if not isinstance(head, Selection)]
    selections = [(head, at) for head, at in term if isinstance(head, Selection)]
    for S, (*row, j) in selections:
        users = [part for part in parts for index in part.indices if index == j]
        is_alone = sum(j in at for _, at in selections) == 1 and j >= rank
        if not (is_alone and len(users) == 1 and users[0].tree.op != "vec"):
            parts.append(_Part(_leaf(S), (*row, j)))
            continue
        tree, at = parts.pop(parts.index(users[0]))
        axis = at.index(j)
        shape = tree.shape[:axis] + S.shape[:-1] + tree.shape[axis + 1 :]
        indices = (*at[:axis], *row, *at[axis + 1 :])
        parts.append(_Part(t.sliced(tree, axis, *_bounds(S), shape=shape), indices))
    return parts


def _bounds(S: Selection) -> list[Tree]:
    return [t.scalar(bound) for bound in (S.start, S.stop)[: len(S.shape)]]


def _leaf(head: Head) -> Tree:
    if isinstance(head, Identity):
        return t.identity(head.shape[0])
    if isinstance(head, Selection):
        return t.sliced(t.identity(head.shape[-1]), 0, *_bounds(head), shape=head.shape)
    if isinstance(head, Vec):
        return Tree("vec", (), head.shape)
    if isinstance(head, Applied):
        args = (tree_of(u, fill=head.acts is not Acts.ENTRYWISE) for u in head.arguments)
        return Tree(head.function, tuple(args), head.shape, head.setting)
    return t.name(head)


def _product(parts: Sequence[_Part], free: Axes, sizes: dict[int, Size]) -> Tree:
    """A scalar if no part has a free index, and otherwise of the full shape."""
    by_axes: dict[Axes, list[Tree]] = defaultdict(list)
    for axes, group in _connected_groups(parts, free):
        by_axes[axes].append(_connected(group, axes, sizes))
    scalars = sorted(by_axes.pop((), []), key=lambda tree: tree.op in ("total", "matmul"))
    arrays = by_axes.pop(free, [])
    if by_axes:  # vectors, along the axes of a matrix
        rows, columns = (by_axes.get((index,), []) for index in free)
        u, v = (
            _hadamard(side) if side else t.ones(sizes[index])
            for side, index in zip((rows, columns), free, strict=True)
        )
        if not arrays:
            arrays = [t.outer(u, v)]
        elif [tree.op for tree in arrays] == ["identity"]:
            arrays = [Tree("diag", (_hadamard(rows + columns),), arrays[0].shape)]
        else:
            M = _hadamard(arrays)
            M = Tree("scaled_rows", (u, M), M.shape) if rows else M
            arrays = [Tree("scaled_columns", (M, v), M.shape) if columns else M]
    return _hadamard(scalars + arrays)


def _hadamard(factors: Sequence[Tree]) -> Tree:
    """As α∘y among names, and otherwise with the names first."""
    below = [tree.args[0] for tree in factors if tree.op == "reciprocal"]
    above = [tree for tree in factors if tree.op != "reciprocal"]
    above.sort(key=lambda tree: (tree.op != "name", not tree.has_variables))
    return t.entrywise("over", t.times(above), t.times(below)) if below else t.times(above)


def _connected_groups(parts: Sequence[_Part], free: Axes) -> Iterator[tuple[Axes, list[_Part]]]:
    """The parts that sums tie together, with the free indices of each group."""
    left = list(parts)
    while left:
        group = [left.pop(0)]
        for part in group:
            summed = set(part.indices) - set(free)
            group += [other for other in left if summed & set(other.indices)]
            left = [other for other in left if not summed & set(other.indices)]
        yield tuple(index for index in free if any(index in p.indices for p in group)), group


def _connected(parts: list[_Part], free: Axes, sizes: dict[int, Size]) -> Tree:
    shape = tuple(sizes[index] for index in free)
    summed = sorted({index for part in parts for index in part.indices} - set(free))
    for vec in (part for part in parts if part.tree.op == "vec"):
        rest, (k, *ij) = [part for part in parts if part is not vec], vec.indices
        if not any(set(free) & set(part.indices) for part in rest):
            if free == (k,):
                return Tree("vec", (_whole(rest, tuple(ij), sizes),), shape)
            if set(free) == set(ij):
                sides = tuple(t.scalar(sizes[index]) for index in ij)
                M = Tree("reshape", (_whole(rest, (k,), sizes), *sides), vec.tree.shape[1:])
                return M if list(free) == ij else t.transposed(M)
    if not summed:
        tree, at = parts[0]
        if tree.op == "vec":
            raise NoMatrixForm
        if len(at) > len(free):
            return Tree("diagonal", (tree,), shape)
        return tree if at == free else t.transposed(tree)
    if not free and all(len(set(part.indices)) == 2 for part in parts):
        first, *rest = sorted(parts, key=lambda part: part.tree.has_variables)
        if not rest or all(set(part.indices) == set(first.indices) for part in rest):
            return _total([_connected([p], first.indices, sizes) for p in (first, *rest)])
        with suppress(NoMatrixForm):
            return _total([first.tree, _whole(rest, first.indices, sizes)])
    on_vectors = {p.indices[0] for p in parts if len(p.indices) == 1} if not free else set()
    uses = Counter(index for part in parts for index in part.indices)
    for k in sorted(summed, key=lambda k: (bool(free) or uses[k] > 1, k not in on_vectors)):
        with suppress(NoMatrixForm):
            return _summed_last(parts, free, k, sizes)
    raise NoMatrixForm


def _summed_last(parts: list[_Part], free: Axes, k: int, sizes: dict[int, Size]) -> Tree:
    """As Σₖ Aᵢₖ vₖ Bₖⱼ."""
    sides: dict[Axes, list[_Part]] = defaultdict(list)
    for axes, group in _connected_groups(parts, (*free, k)):
        sides[axes[:-1]] += group
    if not free:
        return _total([_connected(g, (k,), sizes) for _, g in _connected_groups(parts, (k,))])
    if len(free) == 2 and free in sides:
        raise NoMatrixForm
    A = _whole(sides[free[:1]], (free[0], k), sizes)
    return t.matmul(A, _whole(sides[()] + sides[free[1:] or (-1,)], (k, *free[1:]), sizes))


def _whole(parts: list[_Part], free: Axes, sizes: dict[int, Size]) -> Tree:
    shape: Shape = tuple(sizes[index] for index in free)
    return t.filled(_product(parts, free, sizes), shape)


def _total(factors: list[Tree]) -> Tree:
    """As yᵀα where all are linear, and otherwise as a sum over the entries."""
    first, *rest = sorted(factors, key=lambda tree: (tree.op != "slice", tree.has_variables))
    if rest and not any(tree.op in SIGNATURES for tree in factors):
        return t.pairing(first, _hadamard(rest))
    return t.total(_hadamard(factors))

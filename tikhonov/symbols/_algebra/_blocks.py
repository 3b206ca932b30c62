"""A variable that is used by its parts becomes several, as x₀ and x₁ for x[0] and x[1]."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from tikhonov.symbols._algebra._calculus import functions_in, rewritten
from tikhonov.symbols._algebra._expression import Expr, contracted, total_of
from tikhonov.symbols._algebra._factors import Fact, Head, Selection, Size, Symbol
from tikhonov.symbols._algebra._functions import Acts, Applied, applied
from tikhonov.symbols._algebra._program import Constraint, Program

# More parts than this would be no easier to read than the whole.
MAX_PARTS = 12

# Given a whole, the number of a part and the part itself, it gives a symbol for that.
Namer = Callable[[Symbol, int, Expr], Symbol]


def selected(e: Expr, S: Selection, axis: int) -> Expr:
    """Its part in this range of an axis."""
    axes, new = list(range(e.rank)), [e.rank][: len(S.shape) - 1]
    return contracted([(Expr.of(S), [*new, axis]), (e, axes)], axes[:axis] + new + axes[axis + 1 :])


def padded(part: Expr, S: Selection, axis: int) -> Expr:
    """With zeros round it, along an axis of the result."""
    axes = list(range(part.rank + 2 - len(S.shape)))
    own = [len(axes)][: len(S.shape) - 1]
    return contracted(
        [(Expr.of(S), [*own, axis]), (part, axes[:axis] + own + axes[axis + 1 :])], axes
    )


def in_blocks(program: Program, name: Namer) -> Program:
    """The same problem. Its `known` has the variables and multipliers that were split."""
    waiting = program.variables
    while waiting:
        x = waiting.pop(0)
        for axis, size in enumerate(x.shape if Fact.SYMMETRIC not in x.facts else ()):
            if ranges := _partition(list(_selections_of(x, axis, program)), size):
                parts, whole = _split(x, ranges, axis, name)
                program, waiting = program.with_values({x: whole}), waiting + parts
                break
    program = program.mapped(by_parts)
    constraints, known, waiting_rows = [], dict(program.known), list(program.constraints)
    while waiting_rows:
        c = waiting_rows.pop(0)
        found = _split_axis(c.relation.g) if c.relation.is_comparison else None
        if found is None or Fact.SYMMETRIC in c.multipliers[0].facts:
            constraints.append(c)
            continue
        axis, ranges = found
        parts, known[c.multipliers[0]] = _split(c.multipliers[0], ranges, axis, name)
        waiting_rows[:0] = [
            Constraint(c.relation.mapped(partial(selected, S=S, axis=axis)), (part,), c.label)
            for S, part in zip(ranges, parts, strict=True)
        ]
    return replace(program, constraints=tuple(constraints), known=known)


def by_parts(e: Expr) -> Expr:
    """An entrywise function of a stack, as the stack of that function of each block."""
    return rewritten(e, _function_by_parts)


def blocks_of(u: Expr) -> list[Expr]:
    """Of a vector that is a stack; or else just the vector."""
    found = _split_axis([u]) if u.rank == 1 else None
    return [u] if found is None else [selected(u, S, 0) for S in found[1]]


def _split(x: Symbol, ranges: list[Selection], axis: int, name: Namer) -> tuple[list[Symbol], Expr]:
    first = 0 if all(len(S.shape) == 1 for S in ranges) else 1  # as the user's own indices
    parts = [name(x, k, selected(Expr.of(x), S, axis)) for k, S in enumerate(ranges, first)]
    pairs = zip(parts, ranges, strict=True)
    return parts, total_of(padded(Expr.of(part), S, axis) for part, S in pairs)


def _selections_of(x: Symbol, axis: int, program: Program) -> Iterator[Selection | None]:
    """Those that act on this axis of it; and None wherever a matrix or a cone does."""
    outer = [e for e in program.expressions if x in e.symbols]
    functions = [f for each in outer for f in functions_in(each)]
    cones = (c.relation for c in program.constraints if not c.relation.is_comparison)
    as_a_whole = {part for cone in cones for part in cone.parts}
    as_a_whole |= {u for f in functions if f.acts is not Acts.ENTRYWISE for u in f.arguments}
    for e in (*outer, *(u for f in functions for u in f.arguments)):
        for term in e.terms:
            for own in (at for head, at in term if head == x):
                if own[axis] < e.rank and e in as_a_whole:
                    yield None
                for head, at in term:
                    if isinstance(head, Selection):
                        yield from [head] if at[-1] == own[axis] else []
                    elif own[axis] in at and own[axis] >= e.rank and not set(at) <= set(own):
                        yield None


def _partition(found: Iterable[Selection | None], size: Size) -> list[Selection]:
    """These ranges in order, if they fill the axis, or if single entries can fill the rest."""
    ranges = set(found)
    if not ranges or None in ranges or len(ranges) > MAX_PARTS:
        return []
    if size.is_Integer and size <= MAX_PARTS and all(len(S.shape) == 1 for S in ranges if S):
        return [Selection(size, k) for k in range(size)]
    starts, order, end = {S.start: S for S in ranges if S}, [], sp.S.Zero
    while end in starts:
        order.append(starts.pop(end))
        end = order[-1].stop
    return order if end == size and len(order) == len(ranges) else []


def _split_axis(expressions: Iterable[Expr]) -> tuple[int, list[Selection]] | None:
    """An axis along which each variable fills just one range."""
    summands = [each for e in expressions for each in e.summands() if each.variables]
    for axis, size in enumerate(summands[0].shape if summands else ()):
        found = (
            next((h for h, at in term if isinstance(h, Selection) and at[-1] == axis), None)
            for each in summands
            for term in each.terms
        )
        if ranges := _partition(found, size):
            return axis, ranges
    return None


def _function_by_parts(head: Head) -> Expr | None:
    if not isinstance(head, Applied) or head.acts is not Acts.ENTRYWISE:
        return None
    if (found := _split_axis(head.arguments)) is None:
        return None
    axis, ranges = found

    def on(S: Selection) -> Expr:
        arguments = (selected(u, S, axis) for u in head.arguments)
        part = applied(head.function, *arguments, setting=head.setting, bends=head.bends)
        return padded(by_parts(part), S, axis)

    return total_of(map(on, ranges), head.shape)

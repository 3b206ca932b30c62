"""Constraints as they are written: with the variables on the left, and two bounds in one line."""

from collections.abc import Iterator, Sequence

from tikhonov.symbols import Expr, Relation, Tree, functions_in, tree_of, trees


def relation_tree(relation: Relation) -> Tree:
    if relation.cone == "soc":
        radius, X = relation.parts
        return Tree("soc", (tree_of(radius, fill=False), tree_of(X)), radius.shape)
    if not relation.is_comparison:
        parts = [tree_of(part) for part in relation.parts]
        if relation.exponent is not None:
            parts.append(tree_of(relation.exponent, fill=relation.cone == "pownd"))
        return Tree("exp_cone" if relation.cone == "exp" else relation.cone, tuple(parts))
    left, right = relation.parts
    sign: str = relation.cone
    if sign == "≤" and _prominence(right) > _prominence(left):
        left, sign, right = right, "≥", left
    return trees.compared(tree_of(left), sign, tree_of(right, fill=False))


def chained(relations: Sequence[Relation]) -> Iterator[Tree]:
    """As in 0 ≤ α ≤ C and ‖Xᵀα‖∞ ≤ 1."""
    left = list(relations)
    while left:
        first = left.pop(0)
        pairs = (
            (other, _both(first, other)) for other in left if other.variables & first.variables
        )
        other, tree = next((pair for pair in pairs if pair[1]), (None, None))
        if other is not None:
            left.remove(other)
        yield tree or relation_tree(first)


def _both(first: Relation, second: Relation) -> Tree | None:
    if not first.cone == second.cone == "≤" or first.g[0].rank != second.g[0].rank:
        return None
    (g,), (h,) = first.g, second.g
    width, middle = g + h, (g - h) * 0.5
    if width.variables and (width != width.variable_part or any(functions_in(middle))):
        return None
    if width.variables.isdisjoint(middle.variables) and middle == middle.variable_part:
        s = tree_of(-middle if middle.begins_with_minus else middle)
        radius = tree_of(width * 0.5, fill=False)
        size = (
            Tree("norm", (s,), (), trees.INFINITY)
            if s.rank == 1 and not radius.shape
            else trees.entrywise("abs", s)
        )
        return trees.compared(size, "≤", radius)
    for lower in (g, h):
        v = lower.variable_part
        if v and not v.begins_with_minus and width.variables.isdisjoint(v.variables):
            ends = (tree_of(end, fill=False) for end in (v - lower, v - lower + width))
            return trees.compared(next(ends), "≤", tree_of(v), "≤", next(ends))
    return None


def _prominence(side: Expr) -> int:
    """The side on which data act on variables is written first."""
    return max(
        (
            len(term.heads) + sum(len(h.shape) for h in term.heads)
            for term in side.summands()
            if term.variables
        ),
        default=0,
    )

"""Which axes of one problem must have the same length. Two that merely do are not one size."""

from collections.abc import Hashable, Sequence
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from tikhonov.convex import WRAPPERS, Rule, kind, rule_of
from tikhonov.symbols._reading._prepared import Prepared, children

Axis = Hashable  # a node's id and the number of an axis; or the name of a declared size

ENTRYWISE = frozenset(("addexpression", "negexpression", "multiply", "divexpression", *WRAPPERS))
ENTRYWISE |= {"promote", "broadcast_to", "conj", "real"}
STACKS = "hstack", "vstack", "concatenate"


class TiedAxes:
    def __init__(self, problem: Prepared) -> None:
        self._classes = DisjointSet()
        self._cut: set[Axis] = set()  # by a slice or a stack, and so of this very length
        self._stretched: set[Axis] = set()  # of length 1, and not used as an axis
        for node in problem.nodes():
            self._tie_atom(node)
        for constraint in problem.constraints:
            self._tie_constraint(constraint)

    def tie(self, a: Axis, b: Axis) -> None:
        self._classes.add(a)
        self._classes.add(b)
        self._classes.merge(a, b)

    def leader(self, axis: Axis) -> Axis:
        self._classes.add(axis)
        leader: Axis = self._classes[axis]
        return leader

    def cut(self) -> set[Axis]:
        return set(map(self.leader, self._cut))

    def stretched(self) -> set[Axis]:
        return set(map(self.leader, self._stretched))

    def _tie_atom(self, node: Any) -> None:
        name, args = kind(node), node.args
        if not args:
            return
        if (
            name in ENTRYWISE
            or rule_of(node) is Rule.ENTRYWISE
            or not all(a.shape for a in args[:1])
        ):
            self._broadcast(args, node)
        elif name == "mulexpression" and max(arg.ndim for arg in args) <= 2:
            A, B = map(_axes, args)
            self._pairwise([*A[-1:], *A[:-1], *B[1:]], [*(B[:1] or A[-1:]), *_axes(node)])
        elif name == "transpose" and node.ndim <= 2:
            self._pairwise(
                _axes(args[0])[::-1] if is_flipped(node) else _axes(args[0]), _axes(node)
            )
        elif name == "sum" or (rule_of(node) is Rule.REDUCTION and name != "cummax"):
            self._tie_reduction(node)
        elif name == "index":
            self._tie_slice(node)
        elif name in STACKS and 0 < node.ndim <= 2:
            self._tie_stack(node)
        elif (
            name in ("quadform", "trace", "diag_vec", "diag_mat") or rule_of(node) is Rule.SPECTRAL
        ):
            self._tie_square([*args, node])
        else:
            self._tie_long_axes(args[0], node)
            self._stretched |= {axis for each in (*args, node) for axis in _axes(each, unit=True)}

    def _tie_constraint(self, constraint: Any) -> None:
        name, parts = kind(constraint), children(constraint)
        if name in ("equality", "inequality"):
            self._broadcast(parts[:2], parts[2])
        elif name == "psd":
            self._tie_square(parts)
        elif name in ("soc", "rsoc", "powconend"):
            X = max(constraint.args, key=lambda arg: arg.ndim)
            for part in parts if X.ndim == 2 else ():
                own = [(id(X), 1 - constraint.axis)] if part.ndim == 1 else _axes(X)
                self._pairwise(_axes(part), own)
            self._stretched |= {axis for part in parts for axis in _axes(part, unit=True)}
        else:
            self._broadcast(parts, parts[0])

    def _broadcast(self, args: list[Any], whole: Any) -> None:
        for arg in args:
            for k in range(1, min(arg.ndim, whole.ndim) + 1):
                if arg.shape[-k] == whole.shape[-k]:
                    self.tie((id(arg), arg.ndim - k), (id(whole), whole.ndim - k))
                else:
                    self._stretched.add((id(arg), arg.ndim - k))

    def _tie_reduction(self, node: Any) -> None:
        arg, gone = node.args[0], reduced_axes(node)
        kept = [(id(arg), k) for k in range(arg.ndim) if k not in gone]
        own = [axis for k, axis in enumerate(_axes(node)) if node.ndim < arg.ndim or k not in gone]
        self._pairwise(kept, own)
        if kind(node) == "geo_mean" and len(set(node.w)) > 1:  # it has a weight for each entry
            self._cut |= set(_axes(arg))
        self._stretched |= set(_axes(node)) - set(own)

    def _tie_slice(self, node: Any) -> None:
        (arg,), own = node.args, list(_axes(node, unit=False))
        self._stretched |= {*_axes(node, unit=True), *_axes(arg, unit=True)}
        for axis, length, key in zip(_axes(arg), arg.shape, node.key, strict=True):
            taken = range(key.start, key.stop, key.step)
            result = own.pop(0) if len(taken) > 1 else axis
            if taken == range(length):
                self.tie(axis, result)
            else:
                self._cut |= {axis, result}

    def _tie_stack(self, node: Any) -> None:
        along = stacked_axis(node)
        for arg in (*node.args, node):
            for k, axis in enumerate(_axes(arg), node.ndim - arg.ndim):
                if k == along:
                    self._cut.add(axis)
                else:
                    self.tie(axis, (id(node), k))
            self._stretched |= set(_axes(arg, unit=True))

    def _tie_square(self, nodes: list[Any]) -> None:
        axes = [
            (axis, n) for node in nodes for axis, n in zip(_axes(node), node.shape, strict=True)
        ]
        for axis, length in axes:
            if length == axes[0][1] > 1:
                self.tie(axis, axes[0][0])
        self._stretched |= {axis for axis, length in axes if length == 1}

    def _tie_long_axes(self, arg: Any, node: Any) -> None:
        lengths = [[n for n in each.shape if n > 1] for each in (arg, node)]
        if lengths[0] == lengths[1] and keeps_its_order(node):
            self._pairwise(_axes(arg, unit=False), _axes(node, unit=False))

    def _pairwise(self, left: Sequence[Axis], right: Sequence[Axis]) -> None:
        for a, b in zip(left, right, strict=False):
            self.tie(a, b)


def reduced_axes(atom: Any) -> set[int]:
    axis, count = getattr(atom, "axis", None), atom.args[0].ndim
    if axis is None or not count:
        return set(range(count))
    return {k % count for k in (axis if isinstance(axis, tuple) else (axis,))}


def stacked_axis(atom: Any) -> int:
    own = {"hstack": atom.ndim - 1, "vstack": 0}.get(kind(atom), getattr(atom, "axis", 0))
    return int((own or 0) % atom.ndim)


def is_flipped(transpose: Any) -> bool:
    return transpose.axes is None or [k % 2 for k in transpose.axes] != [0, 1]


def keeps_its_order(atom: Any) -> bool:
    """Whether it is a reshape, or an index that only adds axes."""
    keys = getattr(atom, "key", 0)
    adds_axes = (
        key is None or key is Ellipsis or (isinstance(key, slice) and key == slice(None))
        for key in (keys if isinstance(keys, tuple) else (keys,))
    )
    return kind(atom) == "reshape" or (kind(atom) == "special_index" and all(adds_axes))


def _axes(node: Any, *, unit: bool | None = None) -> list[Axis]:
    """All, or just those that have or lack the length 1."""
    return [(id(node), k) for k, n in enumerate(node.shape) if unit in (None, n == 1)]

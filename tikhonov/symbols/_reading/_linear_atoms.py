"""cvxpy's affine atoms in the algebra. One that has no notation is a matrix with a letter."""

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
import sympy as sp
from scipy import sparse

from tikhonov.convex import (
    WRAPPERS,
    Rule,
    kind,
    multiplied,
    numbered,
    paired,
    picked,
    rule_of,
    settings_of,
    shortened,
    summed,
)
from tikhonov.model import dense
from tikhonov.symbols._algebra._blocks import padded, selected
from tikhonov.symbols._algebra._expression import Expr, contracted, total_of
from tikhonov.symbols._algebra._factors import Fact, Identity, Selection, Shape, Symbol, Vec
from tikhonov.symbols._algebra._functions import divided
from tikhonov.symbols._notation import letters
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._reading._source import Source, shape_of
from tikhonov.symbols._reading._tied_axes import (
    STACKS,
    is_flipped,
    keeps_its_order,
    reduced_axes,
    stacked_axis,
)


def vec(e: Expr) -> Expr:
    """The columns of a matrix, one below another."""
    return (
        contracted([(Expr.of(Vec(*e.shape)), (0, 1, 2)), (e, (1, 2))], (0,)) if e.rank == 2 else e
    )


def unvec(v: Expr, shape: Shape) -> Expr:
    return (
        contracted([(Expr.of(Vec(*shape)), (2, 0, 1)), (v, (2,))], (0, 1)) if len(shape) == 2 else v
    )


class LinearAtoms:
    def __init__(self, source: Source, alphabet: Alphabet, read: Callable[[Any], Expr]) -> None:
        self._source, self._alphabet, self._read = source, alphabet, read

    def kept(self, node: Any) -> list[int]:
        """The axes of a node that the algebra has."""
        return [k for k, size in enumerate(self._source.axes(node)) if size is not None]

    def shape(self, node: Any) -> Shape:
        return shape_of(self._source.axes(node))

    def broadcast(self, arg: Any, whole: Any) -> Expr:
        e, own, shift = self._read(arg), self.kept(whole), whole.ndim - arg.ndim
        if len(own) <= 2:
            return e.repeated(self.shape(whole), [own.index(k + shift) for k in self.kept(arg)])
        if arg.size in (1, whole.size):
            return Expr.of(e, self.shape(whole))
        self._source.require_fixed(whole)
        targets, sources = paired(numbered(whole.shape), numbered(arg.shape))
        return self._by_matrix(
            whole, arg, (targets, sources, 1.0), f"u, repeated to the shape {whole.shape}"
        )

    def read(self, node: Any) -> Expr:
        name, args = kind(node), node.args
        if name in ("addexpression", "promote", "broadcast_to", "conj", "real", *WRAPPERS):
            return total_of((self.broadcast(arg, node) for arg in args), self.shape(node))
        if name == "negexpression":
            return -self._read(args[0])
        if name in ("multiply", "divexpression") or (
            name == "mulexpression" and not all(a.shape for a in args)
        ):
            left, right = (self.broadcast(arg, node) for arg in args)
            return divided(left, right) if name == "divexpression" else left * right
        is_plain = all(len(self.kept(each)) <= 2 for each in (node, *args))
        if is_plain and (found := self._in_matrices(node)) is not None:
            return Expr(self.shape(node), found.terms)
        self._source.require_fixed(node)
        return self._with_letters(node)

    def _in_matrices(self, node: Any) -> Expr | None:
        name, arg = kind(node), node.args[0]
        e, kept = self._read(arg), self.kept(arg)
        if name == "sum":
            return e.summed_to([k for k, axis in enumerate(kept) if axis not in reduced_axes(node)])
        if keeps_its_order(node):
            return self._reshaped(node, e)
        if name == "index" and all(key.step == 1 for key in node.key):
            return self._sliced(node, e)
        if max(each.ndim for each in (node, *node.args)) > 2:
            return None
        if name == "mulexpression":
            B = node.args[1]
            left, right = [k + 2 - arg.ndim for k in kept], [k + 1 for k in self.kept(B)]
            free = [index for index in left + right if index != 1]
            return contracted([(e, left), (self._read(B), right)], free)
        if name == "transpose":
            return e.T if is_flipped(node) else e
        if name == "trace" or (name == "diag_mat" and not getattr(node, "k", 0)):
            return contracted([(e, (0, 0)[: e.rank])], range(len(self.shape(node))))
        if name == "diag_vec" and not getattr(node, "k", 0):
            return e.repeated(e.shape * 2, (0,)) * Identity(e.shape[0]) if e.shape else e
        return (
            self._stacked(node)
            if name in STACKS and node.ndim >= max(a.ndim for a in node.args)
            else None
        )

    def _reshaped(self, node: Any, e: Expr) -> Expr:
        lengths = [[each.shape[k] for k in self.kept(each)] for each in (node.args[0], node)]
        if lengths[0] == lengths[1]:
            return e
        shape = self.shape(node)
        return unvec(vec(e), shape) if node.order == "F" else unvec(vec(e.T), shape[::-1]).T

    def _sliced(self, node: Any, e: Expr) -> Expr:
        (arg,) = node.args
        for place, axis in reversed(list(enumerate(self.kept(arg)))):
            start, stop = self._source.bounds(node, axis)
            if len(range(arg.shape[axis])[node.key[axis]]) < arg.shape[axis]:
                e = selected(
                    e, Selection(e.shape[place], start, None if stop - start == 1 else stop), place
                )
        return e

    def _stacked(self, node: Any) -> Expr:
        along, start, parts = stacked_axis(node), sp.S.Zero, []
        if (size := self._source.axes(node)[along]) is None or len(node.args) == 1:
            return self._read(node.args[0])
        for arg in node.args:
            axes = (None,) * (node.ndim - arg.ndim) + self._source.axes(arg)
            S = Selection(size, start, None if axes[along] is None else start + axes[along])
            parts.append(padded(self._read(arg), S, self.kept(node).index(along)))
            start = S.stop
        return total_of(parts)

    def _with_letters(self, node: Any) -> Expr:
        args, rule = node.args, rule_of(node)
        if rule is Rule.PRODUCT:
            return self._product_with_letters(node)
        parts, start = [], 0
        for k, arg in enumerate(args):
            if rule is Rule.PICK:
                sources = picked(node) - start
                (targets,) = np.nonzero((sources >= 0) & (sources < arg.size))
                sources, start = sources[targets], start + arg.size
            else:
                targets, sources = summed(node, k)
            parts.append(self._by_matrix(node, arg, (targets, sources, 1.0), self._call(node, k)))
        return total_of(parts, self.shape(node))

    def _product_with_letters(self, node: Any) -> Expr:
        k = int(not node.args[0].variables())
        factor = node.args[1 - k]
        if not factor.parameters():
            numbers = np.ravel(dense(factor.value))
            (places,) = np.nonzero(numbers)
            targets, sources, which = multiplied(node, k, places)
            entries = targets, sources, numbers[places][which]
            return self._by_matrix(node, node.args[k], entries, self._call(node, k))
        # A parameter must stay itself, so the products are formed one by one, and then added up.
        targets, sources, which = multiplied(node, k, np.arange(factor.size))
        count, each = sp.Integer(len(targets)), np.arange(len(targets))
        products, whole = Expr.of(1), self._call(node, k)
        for arg, taken in ((factor, which), (node.args[k], sources)):
            matrix = sparse.csr_array(
                (np.ones(count), (each, _by_columns(arg)[taken])), (count, arg.size)
            )
            products *= self._times(
                matrix, count, arg, f"picks one factor of each product in {whole}"
            )
        adding = sparse.csr_array(
            (np.ones(count), (_by_columns(node)[targets], each)), (node.size, count)
        )
        letter = self._letter(
            adding, (*self._flat(node), count), f"the matrix that adds the products in {whole}"
        )
        return unvec(letter @ products, self.shape(node)) if letter.rank else products

    def _by_matrix(self, node: Any, arg: Any, entries: tuple[Any, Any, Any], image: str) -> Expr:
        targets, sources, numbers = entries
        places = _by_columns(node)[targets], _by_columns(arg)[sources]
        matrix = sparse.csr_array((numbers * np.ones(len(targets)), places), (node.size, arg.size))
        flat = self._times(matrix, (*self._flat(node), None)[0], arg, f"takes • to {image}")
        return unvec(flat, self.shape(node))

    def _times(self, matrix: Any, rows: Any, arg: Any, does: str) -> Expr:
        shape, u = (*([] if rows is None else [rows]), *self._flat(arg)), vec(self._read(arg))
        columns = ", with the columns of each stacked" if max(arg.ndim, 1) > 1 else ""
        letter = self._letter(matrix, shape, f"the matrix that {does}{columns}")
        return letter @ u if u.shape else letter * u

    def _letter(self, matrix: Any, shape: Shape, meaning: str) -> Expr:
        if not shape:
            return Expr.of(float(matrix.sum()))
        symbol = Symbol("", shape, Fact.NONNEGATIVE if matrix.min() >= 0 else Fact.NONE)
        pool = letters.DATA_MATRICES if len(shape) == 2 else letters.DATA_VECTORS
        self._source.values[symbol] = matrix if len(shape) == 2 else matrix.toarray().ravel()
        return Expr.of(self._alphabet.invent(symbol, pool, lambda: (meaning,)))

    def _flat(self, node: Any) -> Shape:
        return (sp.Mul(*self.shape(node)),) if self.shape(node) else ()

    def _call(self, atom: Any, k: int) -> str:
        """The atom as cvxpy is asked for it, with • for argument k and 0 for other variables."""

        def shown(thing: Any) -> str:
            if isinstance(thing, tuple):
                return ", ".join(map(shown, thing))
            if isinstance(thing, slice):
                return ":".join(
                    "" if n is None else str(n) for n in (thing.start, thing.stop, thing.step)
                ).removesuffix(":")
            if isinstance(thing, cp.Expression):
                return (
                    "0"
                    if thing.variables()
                    else thing.name()
                    if thing.parameters()
                    else shown(thing.value)
                )
            if thing is None or np.ndim(thing) == 0:
                return str(thing)
            return self._source.called(np.asarray(dense(thing), float)) or shortened(
                dense(thing).tolist()
            )

        if "index" in kind(atom):
            return f"•[{shown(getattr(atom, '_orig_key', atom.key))}]"
        args = ["•" if place == k else shown(arg) for place, arg in enumerate(atom.args)]
        return f"{kind(atom)}({', '.join(args + list(map(str, settings_of(atom))))})"


def _by_columns(node: Any) -> Any:
    """For each entry as NumPy numbers them, its place under vec."""
    return np.arange(node.size).reshape(node.shape, order="F").ravel()

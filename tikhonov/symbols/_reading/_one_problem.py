"""The symbols of one cvxpy problem, with its own numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import cvxpy as cp
import numpy as np
import sympy as sp
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import WRAPPERS, kind, nodes
from tikhonov.model import dense
from tikhonov.symbols._algebra._blocks import MAX_PARTS, padded
from tikhonov.symbols._algebra._expression import Expr, total_of
from tikhonov.symbols._algebra._factors import (
    Fact,
    Identity,
    Scalar,
    Selection,
    Size,
    Symbol,
    size_symbol,
)
from tikhonov.symbols._kinds import Datum
from tikhonov.symbols._notation import letters
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._reading._arrays import (
    Held,
    described,
    how_held,
    plain_constant,
    plain_numbers,
    sign_of,
)
from tikhonov.symbols._reading._prepared import Prepared
from tikhonov.symbols._reading._source import Axes, laid_out, shape_of
from tikhonov.symbols._reading._tied_axes import Axis, TiedAxes

# Formulas are full of these, so one of them in a problem need not be the number that was named.
COMMON_NUMBERS = 0, 0.25, 0.5, 1, 2, 4

DECLARE = (
    "Declare it, as cp.Parameter(name={0!r}, value=...) or cp.Constant(..., name={0!r}), and build "
    "the problem from that."
)
DECLARED_FACTS = {"signs": Fact.SIGNS, "one_hot": Fact.ONE_HOT, "semidefinite": Fact.SEMIDEFINITE}


@dataclass(eq=False)
class _Array:
    """One datum, which may stand in several leaves."""

    name: str
    value: Any
    declared: Datum | None = None
    leaves: list[Any] = field(default_factory=list)
    facts: Fact = Fact.NONE
    symbol: Any = None


class OneProblem:
    """`named` are the user's names, and `declared` the data of a Formulation with their kinds."""

    def __init__(
        self,
        problem: Prepared,
        named: Mapping[str, Any],
        declared: Mapping[str, tuple[Datum, Any]],
        alphabet: Alphabet,
    ) -> None:
        self._alphabet, self._ties, self._sizes = alphabet, TiedAxes(problem), dict[Axis, Size]()
        self.values: dict[Any, Any] = {}
        self.shapes: dict[Any, tuple[int, ...] | None] = {}  # as `SymbolicProblem.asked`
        everything = list(problem.nodes())
        self._in_scalars = _is_small_with_indices(problem, everything)
        self._named = [_named_array(*pair) for pair in named.items() if not _is_a_part(pair[1])]
        self._declared = [
            _Array(name, value, datum)
            for name, (datum, value) in declared.items()
            if name not in named
        ]
        self._unnamed: list[_Array] = []
        self._places: dict[int, tuple[_Array, Held]] = {}  # by a leaf's id
        for leaf in (node for node in everything if not node.args and not node.variables()):
            self._place(leaf)
        self._require_no_doubt()
        self._learn_facts(everything)
        self._cut, self._stretched = self._ties.cut(), self._ties.stretched()
        lengths = {n for each in self._declared for n in (each.declared or Datum("")).shape}
        self._size_names = {
            self._ties.leader(n): str(n) for n in sorted(map(str, lengths), reverse=True)
        }
        for array in (each for each in self._named + self._declared if each.leaves):
            self._symbol(array)

    def axes(self, node: Any) -> Axes:
        return tuple(self._size((id(node), k), n) for k, n in enumerate(node.shape))

    def bounds(self, index: Any, axis: int) -> tuple[Size, Size]:
        return sp.S(int(index.key[axis].start)), sp.S(int(index.key[axis].stop))

    def require_fixed(self, atom: Any) -> None:
        """In one problem, none varies."""

    def called(self, value: Any) -> str | None:
        return next(
            (each.name for each in self._named if how_held(each.value, value) is Held.ITSELF), None
        )

    def datum(self, leaf: Any) -> Expr:
        shape = shape_of(self.axes(leaf))
        if id(leaf) not in self._places:
            return plain_constant(leaf.value, shape) or _in_units(leaf.value, shape)
        array, how = self._places[id(leaf)]
        e = Expr.of(self._symbol(array))
        if how is Held.ON_A_DIAGONAL and shape:
            return e.repeated(shape, (0,)) * Identity(shape[0])
        return e.T if how is Held.TRANSPOSED else e

    def _place(self, leaf: Any) -> None:
        own_name = getattr(leaf, "_name", None)  # a constant's name() would be its numbers
        if isinstance(leaf, cp.Parameter):
            own_name = None if leaf.name() == f"param{leaf.id}" else leaf.name()
        found = [(each, Held.ITSELF) for each in self._named + self._declared if each.value is leaf]
        if not found and (own_name or isinstance(leaf, cp.Parameter)):
            found = [(_Array(own_name or "", leaf), Held.ITSELF)]
            self._named.append(found[0][0])
        found = found or self._equal_to(leaf, self._named)
        if len(found) > 1:
            first, second = (array.name for array, _ in found[:2])
            raise InputError(f"{first} and {second} have the same value. {DECLARE.format(first)}")
        found = found or self._equal_to(leaf, self._declared)
        if not found:
            is_small = self._in_scalars and leaf.size <= MAX_PARTS and leaf.ndim < 2
            if (plain := plain_numbers(leaf.value)) and plain[0]:  # it has a diagonal
                self._ties.tie((id(leaf), 0), (id(leaf), 1))
            if is_small or plain:
                return
            found = self._equal_to(leaf, self._unnamed) or [(_Array("", leaf.value), Held.ITSELF)]
            self._unnamed += [] if found[0][0].leaves else [found[0][0]]
        array, how = self._places[id(leaf)] = found[0]
        array.leaves.append(leaf)
        self._tie(array, leaf, how)

    def _equal_to(self, leaf: Any, arrays: list[_Array]) -> list[tuple[_Array, Held]]:
        plain = (each for each in arrays if not isinstance(each.value, cp.Expression))
        return [(each, how) for each in plain if (how := how_held(each.value, leaf.value))]

    def _tie(self, array: _Array, leaf: Any, how: Held) -> None:
        shape = np.shape(array.value)
        turned = leaf.shape[::-1] if how is Held.TRANSPOSED else leaf.shape
        own = [k for k, n in enumerate(shape) if n > 1 or shape == turned]
        there = [k for k, n in enumerate(leaf.shape) if n > 1 or shape == turned]
        order = {Held.TRANSPOSED: own[::-1], Held.ON_A_DIAGONAL: own * 2}.get(how, own)
        for k, axis in zip(order, there, strict=False):
            self._ties.tie((id(array), k), (id(leaf), axis))
        for k, length in enumerate(array.declared.shape if array.declared else ()):
            self._ties.tie((id(array), k), length)

    def _require_no_doubt(self) -> None:
        """cvxpy copies what it is given, so only values can match. That must be beyond doubt."""
        for array in (each for each in self._named if not isinstance(each.value, cp.Expression)):
            values = np.unique(dense(array.value))
            is_number = np.size(array.value) == 1
            if is_number and (len(array.leaves) != 1 or abs(values[0]) in COMMON_NUMBERS):
                cause = f"the number {values[0]:g} cannot be told by its value from others"
            elif len(values) == 1 and len(array.leaves) > 1:
                cause = f"several arrays in the problem hold just {values[0]:g}"
            else:
                continue
            raise InputError(f"names[{array.name!r}]: {cause}. {DECLARE.format(array.name)}")

    def _learn_facts(self, everything: list[Any]) -> None:
        """Those on which convexity rests: of weights, and of the matrices of quadratic forms."""
        for node in everything:
            if kind(node) == "quadform" and id(P := _unwrapped(node.args[1])) in self._places:
                if not abs(P.value - P.value.T).max():
                    self._places[id(P)][0].facts |= Fact.SEMIDEFINITE
            elif kind(node) in ("multiply", "mulexpression", "divexpression", "rel_entr", "kl_div"):
                data = (arg for arg in node.args if not arg.variables() and not node.is_affine())
                for leaf in (leaf for arg in data for leaf in nodes(arg)):
                    if isinstance(leaf, cp.Constant) and id(leaf) in self._places:
                        array, _ = self._places[id(leaf)]
                        array.facts |= sign_of(array.value)

    def _size(self, axis: Axis, length: int) -> Size | None:
        leader = self._ties.leader(axis)
        if length == 1 and (leader not in self._size_names or leader in self._stretched):
            return None
        if leader in self._cut or self._in_scalars:
            return sp.Integer(length)
        if leader not in self._sizes:
            self._sizes[leader] = size = size_symbol("")
            self.values[size] = length
            own = self._size_names.get(leader, "")
            self._alphabet.invent(
                size, f"{own} {letters.SIZES}" if own.isalpha() else letters.SIZES
            )
        return self._sizes[leader]

    def _symbol(self, array: _Array) -> Any:
        if array.symbol is not None:
            return array.symbol
        declared, value = array.declared or Datum("real"), array.value
        axes = tuple(self._size((id(array), k), n) for k, n in enumerate(np.shape(value)))
        if declared.kind == "size":
            array.symbol = self._size(declared.name, int(value.value)) or sp.S.One
            return array.symbol
        facts = array.facts | DECLARED_FACTS.get(declared.kind, Fact.NONE)
        if isinstance(value, cp.Parameter):
            facts |= Fact.NONNEGATIVE if value.is_nonneg() else Fact.NONE
            facts |= Fact.POSITIVE if value.attributes["pos"] else Fact.NONE
            facts |= Fact.SYMMETRIC if value.ndim == 2 and value.is_symmetric() else Fact.NONE
        elif declared.low >= 0:
            facts |= sign_of(value)
        if shape := shape_of(axes):
            grams = (each for each in self._declared if each.name == declared.name)
            gram = next(grams, None) if len(shape) == 2 else None
            if gram is not None:
                gram.symbol = gram.symbol or self._gram(gram, shape[0])
            array.symbol = Symbol(array.name, shape, facts, gram=gram.symbol if gram else None)
        else:
            signs = {Fact.POSITIVE: "positive", Fact.NONNEGATIVE: "nonnegative"}
            array.symbol = Scalar(array.name, **{signs.get(facts & Fact.POSITIVE, "real"): True})
        self._keep(array, laid_out(np.shape(value), axes))
        return array.symbol

    def _gram(self, gram: _Array, n: Size) -> Symbol:
        symbol = Symbol(gram.name, (n, n), Fact.SEMIDEFINITE)
        self._alphabet.call(symbol, gram.name)
        self.values[symbol], self.shapes[symbol] = gram.value, None
        return symbol

    def _keep(self, array: _Array, shape: tuple[int, ...]) -> None:
        symbol, value = array.symbol, array.value
        if array.name:
            self._alphabet.call(symbol, array.name)
            self.shapes[symbol] = None if np.shape(value) == shape else shape
        else:
            pool = ("t tau", letters.DATA_VECTORS, letters.DATA_MATRICES)[len(shape)]
            self._alphabet.invent(symbol, pool, lambda: described(value))
        if np.shape(value) != shape and isinstance(value, cp.Expression):
            value = cp.reshape(value, shape, order="F")
        elif np.shape(value) != shape:
            value = dense(value).reshape(shape, order="F")
        self.values[symbol] = value


def _in_units(value: Any, shape: tuple[Size, ...]) -> Expr:
    numbers = enumerate(np.ravel(dense(value)).tolist())
    return total_of((padded(Expr.of(a), Selection(shape[0], k), 0) for k, a in numbers if a), shape)


def _is_small_with_indices(problem: Prepared, everything: list[Any]) -> bool:
    entries = (n for n in everything if kind(n) == "index" and isinstance(n.args[0], cp.Variable))
    is_small = sum(variable.size for variable in problem.variables) <= MAX_PARTS
    return is_small and any(node.size == 1 < node.args[0].size for node in entries)


def _is_a_part(thing: Any) -> bool:
    return isinstance(thing, cp.Constraint | cp.Variable)


def _named_array(name: str, thing: Any) -> _Array:
    if isinstance(thing, cp.Parameter | cp.Constant) or sparse.issparse(thing):
        return _Array(name, thing)
    try:
        return _Array(name, np.asarray(thing, dtype=float))
    except (TypeError, ValueError):
        raise InputError(
            f"names[{name!r}] must be a constraint, a variable, a parameter, a constant or an "
            f"array, not {type(thing).__name__}."
        ) from None


def _unwrapped(node: Any) -> Any:
    return _unwrapped(node.args[0]) if kind(node) in WRAPPERS else node

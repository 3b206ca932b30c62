"""What each variable, multiplier and array is called: the user's name, or a letter that is free."""

from itertools import count
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.convex import Names, kind, nodes, rewritten, sketch
from tikhonov.duality._terms import Named, unwrapped

MULTIPLIERS = ["lambda", "mu", "nu", "eta", "theta", "kappa", "sigma", "tau", "pi"]
SLOPES, UNKNOWNS = list("suvrpq"), list("xzuv")
MATRICES, VECTORS = list("ABDEFGHMNPR"), list("abdeghk")
SYNONYMS = {"lam": "lambda", "lmbda": "lambda", "lambda_": "lambda", "eps": "epsilon"}


class Symbols:
    def __init__(self, problem: Any, names: Names) -> None:
        self._names: dict[int, tuple[str, Any]] = {}  # by id, with the node that must outlive it
        self._arrays: list[Any] = []
        self._unmet: dict[str, Any] = {}  # arrays with names, until the problem's copy is met
        self._meanings: dict[int, str] = {}
        self._symmetric: set[int] = set()
        self._arguments: dict[int, Any] = {}
        self.copies: dict[int, Any] = {}  # by the id of what each stands for
        self.legend: dict[str, str] = {}  # of the letters that were chosen for arrays, once shown
        self.slopes: list[Any] = []
        for part in (*problem.variables(), *problem.constraints):
            if name := names.of(part):
                self.call(part, name)
        for name, thing in names.given.items():
            if isinstance(thing, cp.Parameter):
                self.call(thing, name)
            elif not isinstance(thing, cp.Constraint | cp.Variable):
                self._unmet[name] = _value(name, thing)
        for leaf in (*problem.parameters(), *problem.constants()):
            name = getattr(leaf, "_name", None)
            if name and name != f"param{leaf.id if kind(leaf) == 'parameter' else ''}":
                self._arrays += [leaf] * (kind(leaf) == "constant")
                self.call(leaf, name)

    def call(self, node: Any, name: str) -> Any:
        """Two things of one name are told apart by primes."""
        name = SYNONYMS.get(name, name)
        while name in self._taken and id(node) not in self._names:
            name += "'"
        self._names.setdefault(id(node), (name, node))
        return node

    def name(self, node: Any) -> str:
        if id(node) not in self._names:
            letters = MATRICES if getattr(node, "ndim", 0) > 1 else VECTORS
            if isinstance(node, cp.Variable | cp.Constraint):
                letters = UNKNOWNS if isinstance(node, cp.Variable) else MULTIPLIERS
            self.call(node, self._free(letters))
            if isinstance(node, cp.Constant | cp.Parameter):
                size = " × ".join(map(str, node.shape))
                what = ("a number", f"a vector of {size}", f"a {size} matrix")[min(node.ndim, 2)]
                meaning = self._meanings.get(id(node))
                self.legend[self.name(node)] = f"{what}, {meaning}" if meaning else what
        return self._names[id(node)][0]

    def same(self, node: Any, original: Any) -> Any:
        self._names[id(node)] = self.name(original), node
        return node

    def variable(self, shape: tuple[int, ...], *preferred: str) -> Any:
        """A new variable of the dual that is no constraint's multiplier."""
        name = self._free([*preferred, *SLOPES])
        self.slopes.append(self.call(cp.Variable(shape, name=name), name))
        return self.slopes[-1]

    def copy_of(self, u: Any) -> Any:
        """A variable of the dual that equals u at the optimum. A variable's copy has its name."""
        if not isinstance(u, cp.Variable):
            return self.variable(u.shape, "v")
        if id(u) not in self.copies:
            copy = cp.Variable(u.shape, name=u.name(), symmetric=is_symmetric(u))
            self.copies[id(u)] = self.same(copy, u)
        return self.copies[id(u)]

    def stand_in(self, u: Any, position: int) -> Any:
        """The argument in which a subgradient is taken. Its letter may be used again."""
        t = cp.Variable(u.shape)
        if position not in self._arguments:
            self._arguments[position] = self.call(t, self._free(["t"]))
        return self.same(t, self._arguments[position])

    def data(self, value: Any, meaning: str) -> Any:
        node = cp.Constant(value)
        self._arrays.append(node)
        self._meanings[id(node)] = meaning
        return node

    def transposed(self, matrix: Any) -> Any:
        """The matrix of a quadratic form is its own transpose."""
        matrix = unwrapped(matrix)
        return matrix if id(matrix) in self._symmetric else matrix.T

    def identity(self, size: int) -> Any:
        return self.call(self.known(cp.Constant(sparse.eye_array(size, format="csr"))), "I")

    def quoted(self, node: Any) -> str:
        """An atom by its name and its own settings, such as [1:3]."""
        if kind(node) in ("index", "special_index"):
            return "the index " + sketch(node.copy([cp.Variable(node.args[0].shape, name="u")]))[1:]
        return kind(node)

    def known(self, tree: Any) -> Any:
        """The same tree, with equal arrays as one node: cvxpy copies what it is given."""

        def rule(node: Any) -> Any:
            is_product = kind(node) == "mulexpression" and node.args[1].ndim == 1
            if is_product and (diagonal := _diagonal(node.args[0])) is not None:
                return self.known(cp.multiply(diagonal, node.args[1]))
            return self._array(node) if kind(node) == "constant" else None

        tree = rewritten(tree, rule)
        self._symmetric |= {id(unwrapped(n.args[1])) for n in nodes(tree) if kind(n) == "quadform"}
        return tree

    def _array(self, node: Any) -> Any:
        if not node.shape and node.value in (0, 0.5, 1, 2, -1):  # as likely to be themselves
            return node
        for known in self._arrays:
            if known is node or _equal(known.value, node.value):
                return known
            if node.ndim == 2 and _equal(known.value, node.value.T):
                return known.T
        for name, value in self._unmet.items():
            is_same = _equal(value, node.value)
            if is_same or (node.ndim == 2 and _equal(value, node.value.T)):
                named = Named(value) if not node.shape else node if is_same else cp.Constant(value)
                del self._unmet[name]
                self._arrays.append(self.call(named, name))
                return named if is_same else named.T
        self._arrays += [node] * bool(node.shape)
        return node

    @property
    def _taken(self) -> set[str]:
        return {name for name, _ in self._names.values()} | self._unmet.keys()

    def _free(self, letters: list[str]) -> str:
        taken = self._taken
        numbered = (f"{letter}_{k}" if k else letter for k in count() for letter in letters)
        return next(name for name in numbered if name not in taken)


def is_symmetric(variable: Any) -> bool:
    return any(variable.attributes[kind] for kind in ("symmetric", "PSD", "NSD"))


def _value(name: str, thing: Any) -> Any:
    try:
        if isinstance(thing, cp.Expression) and thing.variables():
            raise TypeError
        value = thing.value if isinstance(thing, cp.Expression) else thing
        return value if sparse.issparse(value) else np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            f"names[{name!r}] must be a constraint, a variable, a parameter or an array."
        ) from None


def _equal(a: Any, b: Any) -> bool:
    if np.shape(a) != np.shape(b):
        return False
    if sparse.issparse(a) or sparse.issparse(b):
        return not (sparse.csr_array(a) != sparse.csr_array(b)).nnz
    corner = (slice(0, 8),) * np.ndim(a)
    return np.array_equal(np.asarray(a)[corner], np.asarray(b)[corner]) and np.array_equal(a, b)


def _diagonal(node: Any) -> Any:
    """Of a sparse diagonal matrix, which is how an elementwise product is often written."""
    if kind(node) != "constant" or not sparse.issparse(node.value) or len(set(node.shape)) > 1:
        return None
    diagonal = node.value.diagonal()
    return diagonal if np.count_nonzero(diagonal) == node.value.count_nonzero() else None

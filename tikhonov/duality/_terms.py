"""An expression as a sum of terms, each with its scalars in front: all the algebra that we do."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex import kind

EVEN = ("abs", "norm1", "norm_inf", "pnorm")


class Named(cp.Constant):
    """A number that has a name, and so is not multiplied into others."""


@dataclass(frozen=True, eq=False)
class Itself:
    """cvxpy's == makes a constraint, and an id may be used again once its node is gone."""

    node: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Itself) and other.node is self.node

    def __hash__(self) -> int:
        return id(self.node)


class Term(NamedTuple):
    """number × Π factor ** power × body. It is broadcast, and no body means ones."""

    number: float
    powers: tuple[tuple[Any, int], ...] = ()
    body: Any = None

    def times(self, other: "Term", power: int = 1) -> "Term":
        """With the scalars of `other`, to this power."""
        powers = {key(factor): (factor, k) for factor, k in self.powers}
        for factor, k in other.powers:
            powers[key(factor)] = factor, powers.get(key(factor), (0, 0))[1] + power * k
        kept = tuple(pair for pair in powers.values() if pair[1])
        return Term(self.number * other.number**power, kept, self.body)

    def of(self, body: Any) -> "Term":
        return self._replace(body=body)


MINUS = Term(-1.0)

# The terms of each node that one derivation has met.
KNOWN: ContextVar[dict[Itself, list[Term]]] = ContextVar("known")


def unwrapped(matrix: Any) -> Any:
    return matrix.args[0] if kind(matrix).endswith("wrap") else matrix


def is_square(node: Any) -> bool:
    return kind(node) == "power" and node.p.value == 2


def key(node: Any) -> Any:
    """Equal for two nodes only if they are the same function."""
    plain = ("sum", "multiply", "mulexpression", "transpose", "quadform", "quad_over_lin")
    if kind(node) in (*plain, "addexpression", "negexpression", "promote"):
        return kind(node), node.shape, getattr(node, "axis", None), *map(key, node.args)
    return float(node.value) if kind(node) == "constant" and not node.shape else Itself(node)


def like(term: Term) -> Any:
    """Equal for two terms that differ only in their numbers."""
    powers = frozenset((key(factor), k) for factor, k in term.powers)
    return powers, None if term.body is None else key(term.body)


def simplified(node: Any) -> Any:
    return built(terms(node), node.shape)


def inner(a: Any, b: Any) -> Any:
    return cp.sum(cp.multiply(a, b))


def sides(node: Any) -> tuple[Any, Any]:
    """Two sums with no minus sign, of which `node` is the first less the second."""
    found = terms(node)
    plus, minus = [t for t in found if t.number > 0], [t for t in found if t.number < 0]
    return built(plus, node.shape), built([t.times(MINUS) for t in minus], node.shape)


def built(summands: Sequence[Term], shape: tuple[int, ...]) -> Any:
    parts = []
    for number, powers, body in summands:
        scalar = cp.Constant(number)
        for factor, k in powers:
            # cvxpy knows the sign of a square, but not that of a product.
            for part in [cp.square(factor)] * (abs(k) // 2) + [factor] * (k % 2):
                scalar = scalar * part if k > 0 else scalar / part
        if body is None:
            parts.append(scalar)
        else:
            body = broadcast(body, shape) if body.shape else body
            parts.append(body if number == 1 and not powers else scalar * body)
    return broadcast(sum(parts[1:], parts[0]) if parts else cp.Constant(0.0), shape)


def broadcast(node: Any, shape: tuple[int, ...]) -> Any:
    if node is None or node.shape == shape:
        return broadcast(cp.Constant(1.0), shape) if node is None else node
    if node.size == 1:
        node = cp.reshape(node, (), order="F") if node.shape else node
        return cp.promote(node, shape) if shape else node
    padded = cp.reshape(node, (1,) * (len(shape) - node.ndim) + node.shape, order="F")
    return cp.multiply(np.ones(shape), padded)


def terms(node: Any) -> list[Term]:
    """With like terms collected."""
    if Itself(node) not in (known := KNOWN.get()):
        collected: dict[Any, Term] = {}
        for term in (each for whole in _terms(node) for each in _expanded(whole)):
            before = collected.get(like(term), Term(0))
            collected[like(term)] = term._replace(number=term.number + before.number)
        known[Itself(node)] = found = [term for term in collected.values() if term.number]
        for body in (term.body for term in found if term.body is not None):
            known.setdefault(Itself(body), [Term(1.0, (), body)])
    return known[Itself(node)]


def _expanded(term: Term) -> list[Term]:
    is_sum = kind(term.body) == "addexpression"
    return [each.times(term) for each in terms(term.body)] if is_sum else [term]


def factored(node: Any) -> Any:
    """Au + Av as A(u + v)."""
    groups: dict[Any, list[Term]] = {}
    for k, term in enumerate(terms(node)):
        is_product = kind(term.body) == "mulexpression" and not term.body.args[0].variables()
        groups.setdefault(
            (key(term.body.args[0]), term.body.shape) if is_product else k, []
        ).append(term)
    for group in (group for group in groups.values() if len(group) > 1):
        matrix, u = group[0].body.args
        sign = Term(float(np.sign(group[0].number)))
        inside = built([term.of(term.body.args[1]).times(sign) for term in group], u.shape)
        group[:] = terms(sign.number * (matrix @ inside))
    return built([term for group in groups.values() for term in group], node.shape)


def single(node: Any) -> Term:
    """As one term, whose body is a sum if need be."""
    found = terms(node)
    if len(found) <= 1:
        return found[0] if found else Term(0.0)
    sign = Term(1.0 if any(term.number > 0 for term in found) else -1.0)
    found = [term.times(sign) for term in found]
    if all(term.body is None for term in found):
        return sign._replace(powers=((built(found, ()), 1),))
    return sign.of(built(found, node.shape))


def _terms(node: Any) -> list[Term]:
    name, args = kind(node), node.args
    if name == "constant" and not sparse.issparse(node.value) and node.size:
        first = np.ravel(node.value, order="K")[:64]
        if np.isfinite(first[0]) and (first == first[0]).all() and np.all(node.value == first[0]):
            return [Term(float(first[0]))]
    if name == "addexpression":
        return [term for arg in args for term in terms(arg)]
    if name == "negexpression":
        return [term.times(MINUS) for term in terms(args[0])]
    if name in ("promote", "broadcast_to"):
        return terms(broadcast(args[0], ()) if args[0].size == 1 else args[0])
    if name == "multiply" or (name == "mulexpression" and not all(arg.shape for arg in args)):
        return _product(*args)
    if name == "divexpression":
        return _quotient(*args)
    if name == "mulexpression":
        return _matrix_product(*args)
    if name == "sum" and node.size == 1:
        return [t for term in terms(args[0]) for t in _total(term, args[0].shape)]
    if name in ("transpose", "reshape", "index", "sum"):
        return _linear(node)
    if args and args[0].variables() and (term := _homogeneous(node)) is not None:
        return [term]
    if node.variables() and args:
        node = node.copy([simplified(arg) if arg.variables() else arg for arg in args])
    return [Term(1.0, (), node) if node.variables() or node.shape else Term(1.0, ((node, 1),))]


def _product(left: Any, right: Any) -> list[Term]:
    a, b = single(left), single(right)
    if a.body is None or b.body is None:
        scalar, other = (a, right) if a.body is None else (b, left)
        return [term.times(scalar) for term in terms(other)]
    if a.body.variables() and not b.body.variables():
        a, b = b, a
    factors = b.body.args if kind(b.body) == "multiply" else ()
    if factors and factors[0] is a.body and _are_signs(a.body):
        return [term.times(a).times(b) for term in terms(factors[1])]
    return [a.times(b).of(cp.multiply(a.body, b.body))]


def _quotient(above: Any, below: Any) -> list[Term]:
    a, b = single(above), single(below)
    if b.body is None:
        return [term.times(b, -1) for term in terms(above)]
    if _are_signs(b.body):
        return [term.times(b, -1) for term in _product(b.body, above)]
    return [a.times(b, -1).of(broadcast(a.body, above.shape) / broadcast(b.body, below.shape))]


def _are_signs(node: Any) -> bool:
    is_dense = kind(node) == "constant" and not sparse.issparse(node.value)
    return is_dense and bool((np.abs(node.value) == 1).all())


def _matrix_product(left: Any, right: Any) -> list[Term]:
    if left.ndim == right.ndim == 1:
        return terms(inner(left, right))
    a, b = single(left), single(right)
    is_outer = left.ndim == right.ndim == 2 and left.shape[1] == 1
    if is_outer and (a.body is None or b.body is None):  # ones that only repeat the other
        return [
            term.times(a if a.body is None else b)
            for term in terms(right if a.body is None else left)
        ]
    return [a.times(b).of(broadcast(a.body, left.shape) @ broadcast(b.body, right.shape))]


def _total(term: Term, shape: tuple[int, ...]) -> list[Term]:
    body = term.body
    if body is None or body.size == 1:
        whole = term._replace(number=term.number * int(np.prod(shape)))
        return [whole.of(body if body is None else broadcast(body, ()))]
    if is_square(body) and body.shape == shape:
        return [term.of(cp.sum_squares(body.args[0]))]
    return [term.of(cp.sum(broadcast(body, shape)))]


def _linear(node: Any) -> list[Term]:
    name, (arg,) = kind(node), node.args
    if (name == "transpose" and arg.ndim < 2) or (name == "reshape" and arg.shape == node.shape):
        return terms(arg)
    term = single(arg)
    if name != "sum" and (term.body is None or not term.body.shape):
        return [term]
    if name == "transpose" == kind(term.body) and term.body.shape == arg.shape and arg.ndim == 2:
        return [term.of(term.body.args[0])]
    return [term.of(node.copy([broadcast(term.body, arg.shape)]))]


def _homogeneous(node: Any) -> Term | None:
    """A square or a norm, with the scalars of its argument taken out."""
    name, (arg, *others) = kind(node), node.args
    is_quadratic = name in ("quad_over_lin", "quadform") or is_square(node)
    is_norm = name in EVEN and node.is_atom_convex()
    if not (is_quadratic or is_norm) or any(other.variables() for other in others):
        return None
    term = single(arg)
    if is_norm and not all(factor.is_nonneg() for factor, _ in term.powers):
        return None
    scalar = Term(1.0).times(term, 2) if is_quadratic else term._replace(number=abs(term.number))
    if name == "quad_over_lin":
        scalar, others = scalar.times(single(cp.sum(others[0])), -1), [cp.Constant(1.0)]
    return scalar.of(node.copy([broadcast(term.body, arg.shape), *others]))

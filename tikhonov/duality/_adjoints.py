"""The adjoint of each affine atom: ⟨weight, A(u)⟩ = ⟨Aᵀ weight, u⟩."""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex import kind
from tikhonov.duality._symbols import Symbols
from tikhonov.duality._terms import broadcast, built, terms

# Nodes with their weights, such that Σ ⟨weight, node⟩ is what they replace.
Weighted = list[tuple[Any, Any]]


def adjoint(node: Any, weight: Any, symbols: Symbols) -> Weighted:
    name, args = kind(node), node.args
    if name in ("addexpression", "promote", "broadcast_to") or name.endswith("wrap"):
        return [(arg, summed_to(weight, arg.shape)) for arg in args]
    if name == "negexpression":
        return [(args[0], -weight)]
    if name == "divexpression":
        return [(args[0], summed_to(weight / args[1], args[0].shape))]
    if name == "multiply" or (name == "mulexpression" and not all(arg.shape for arg in args)):
        data, u = args if args[1].variables() else args[::-1]
        parts = [cp.multiply(data, built([term], node.shape)) for term in terms(weight)]
        return [(u, summed_to(sum(parts), u.shape))]
    if name == "reshape":
        return [(args[0], cp.reshape(weight, args[0].shape, order=node.order))]
    if max(part.ndim for part in (node, *args)) > 2:
        return _by_its_matrix(node, weight, symbols)
    if name == "mulexpression":
        return [_of_a_product(args[0], args[1], weight, symbols)]
    if name == "transpose" and getattr(node, "axes", None) is None:
        return [(args[0], weight.T)]
    if name == "sum":
        return [(args[0], along(node, weight))]
    if name == "trace":
        return [(args[0], weight * symbols.identity(args[0].shape[0]))]
    if name in ("hstack", "vstack"):
        return _of_a_stack(node, weight, axis=int(name == "hstack" and node.ndim == 2))
    return _by_its_matrix(node, weight, symbols)


def summed_to(weight: Any, shape: tuple[int, ...]) -> Any:
    """The adjoint of broadcasting."""
    if weight.size == np.prod(shape):
        return cp.reshape(weight, shape, order="F")
    if np.prod(shape) == 1:
        return broadcast(cp.sum(weight), shape)
    for axis, size in enumerate((1,) * (weight.ndim - len(shape)) + shape):
        if size != weight.shape[axis]:
            weight = cp.sum(weight, axis=axis, keepdims=True)
    return cp.reshape(weight, shape, order="F")


def along(node: Any, weight: Any) -> Any:
    """The weight of an atom that works along an axis, repeated along it."""
    shape = node.args[0].shape
    if weight.size > 1:
        kept = np.sum(np.broadcast_to(0, shape), axis=node.axis, keepdims=True).shape
        weight = cp.reshape(weight, kept, order="F")
    return broadcast(weight, shape)


def _of_a_product(left: Any, right: Any, weight: Any, symbols: Symbols) -> tuple[Any, Any]:
    if right.variables():
        if left.ndim == 2:
            return right, symbols.transposed(left) @ weight
        return right, _outer(left, weight) if right.ndim == 2 else weight * left
    if right.ndim == 2:
        return left, weight @ symbols.transposed(right) if left.ndim == 2 else right @ weight
    return left, _outer(weight, right) if left.ndim == 2 else weight * right


def _outer(a: Any, b: Any) -> Any:
    return cp.reshape(a, (a.size, 1), order="F") @ cp.reshape(b, (1, b.size), order="F")


def _of_a_stack(node: Any, weight: Any, axis: int) -> Weighted:
    found, start = [], 0
    for arg in node.args:
        end = start + arg.size * node.shape[axis] // node.size
        part = weight[:, start:end] if axis else weight[start:end]
        found.append((arg, cp.reshape(part, arg.shape, order="F")))
        start = end
    return found


def _by_its_matrix(node: Any, weight: Any, symbols: Symbols) -> Weighted:
    """Any other affine atom, such as an index or a convolution."""
    stand_ins = [
        cp.Variable(a.shape, value=np.zeros(a.shape)) if a.variables() else a for a in node.args
    ]
    alone, flat = node.copy(stand_ins), cp.vec(weight, order="F")
    found = [(symbols.data(alone.value, f"the constant part of {symbols.quoted(node)}"), weight)]
    for arg, stand_in in zip(node.args, stand_ins, strict=True):
        if stand_in is not arg:
            gradient = alone.grad[stand_in]
            gradient = sparse.csr_array(gradient if sparse.issparse(gradient) else [[gradient]])
            matrix = symbols.data(gradient.T, f"the matrix of {symbols.quoted(node)}")
            found.append((arg, cp.reshape(matrix.T @ flat, arg.shape, order="F")))
    return found

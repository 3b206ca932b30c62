"""Which entries an affine atom adds or multiplies. Entries are numbered in NumPy's order.

No number is computed here, so the same maps serve floating-point and exact arithmetic.
"""

from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import nonneg_wrap, nonpos_wrap, symmetric_wrap
from cvxpy.atoms.atom import Atom
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov._limits import MAX_PROBLEM_ENTRIES
from tikhonov.convex._atoms import kind
from tikhonov.convex._cvxpy import applied
from tikhonov.model import Indices


def numbered(shape: tuple[int, ...]) -> Indices:
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def entries_of(variable: cp.Variable) -> Indices:
    """For each entry, the number of the unknown that it is; −1 where it is declared to be zero."""
    is_ = variable.attributes
    entries = numbered(variable.shape)
    if is_["symmetric"] or is_["PSD"] or is_["NSD"]:
        entries = np.minimum(entries, entries.mT)
    is_free = np.full(variable.shape, not (is_["diag"] or is_["sparsity"]))
    if is_["diag"]:
        is_free |= np.eye(variable.shape[-1], dtype=bool)
    if is_["sparsity"]:
        is_free[variable.sparse_idx] = True
    unknowns = np.full(variable.shape, -1)
    unknowns[is_free] = np.unique(entries[is_free], return_inverse=True)[1]
    return unknowns


def plain_stand_in(variable: cp.Variable) -> tuple[Any, cp.Variable]:
    """An expression like the variable, but for its sign and bounds; and its unknowns, in order."""
    entries = entries_of(variable).ravel()
    stand_in: Any
    if (count := entries.max(initial=-1) + 1) == variable.size:
        stand_in = unknowns = cp.Variable(variable.shape)
    else:
        unknowns, (rows,) = cp.Variable(int(count)), np.nonzero(entries >= 0)
        spread = sparse.csr_array(
            (np.ones(len(rows)), (rows, entries[rows])), (variable.size, count)
        )
        stand_in = cp.reshape(spread @ unknowns, variable.shape, order="C")
    if variable.is_nonneg() or variable.is_nonpos():  # cvxpy's rules may need to know
        stand_in = nonneg_wrap(stand_in) if variable.is_nonneg() else nonpos_wrap(stand_in)
    if variable.ndim == 2 and variable.is_symmetric():
        stand_in = symmetric_wrap(stand_in)
    return stand_in, unknowns


def picked(atom: Atom) -> Indices:
    """For each entry, its number among those of all the arguments in a row; −1 for a zero."""
    starts = np.cumsum([1, *(arg.size for arg in atom.args)])
    probes = [start + 1.0 * numbered(arg.shape) for start, arg in zip(starts, atom.args)]  # noqa: B905
    return np.asarray(applied(atom, list(map(np.asarray, probes)))).ravel().astype(np.intp) - 1


def summed(atom: Any, k: int) -> tuple[Indices, Indices]:
    """Pairs of an entry of the atom and an entry of argument k that is added into it."""
    target, source = numbered(atom.shape), numbered(atom.args[k].shape)
    if kind(atom) == "sum":
        target = along(atom, target, source.ndim)
    elif kind(atom) == "trace":
        target, source = target[..., None], np.diagonal(source, axis1=-2, axis2=-1)
    elif kind(atom) == "cumsum":
        if atom.axis is None or not source.ndim:
            target = source = source.ravel()
        else:
            target, source = (np.moveaxis(each, atom.axis, -1) for each in (target, source))
        _require_room(atom, source.size * source.shape[-1] // 2)
        later, earlier = np.tril_indices(source.shape[-1])
        target, source = target[..., later], source[..., earlier]
    return paired(target, source)


def multiplied(atom: Atom, k: int, places: Indices) -> tuple[Indices, Indices, Indices]:
    """Triples of an entry of the atom, one of argument k, and one of `places`, which multiplies it.

    `places` are the entries of the other argument that are not zero. A quotient is a product with
    the reciprocals.
    """
    shapes = [arg.shape for arg in atom.args]
    is_matrix_product = kind(atom) == "mulexpression" and all(shapes)
    if is_matrix_product and max(map(len, shapes)) <= 2:
        return _matrix_product(atom, k, places)
    left, right = map(numbered, shapes)
    target = numbered(atom.shape)
    if is_matrix_product:  # of stacks of matrices
        left, right = np.atleast_2d(left), right if right.ndim > 1 else right[:, None]
        stacks = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
        target = target.reshape(*stacks, left.shape[-2], 1, right.shape[-1])
        left, right = left[..., None], right[..., None, :, :]
    elif kind(atom) == "kron":
        left, right = np.kron(left, np.ones_like(right)), np.kron(np.ones_like(left), right)
    elif kind(atom) in ("conv", "convolve"):
        left, right = left.reshape(-1, 1), right.ravel()
        target = np.arange(atom.size)[:, None][: left.size] + right
    _require_room(atom, np.broadcast(target, left, right).size)
    target, *sources = (each.ravel() for each in np.broadcast_arrays(target, left, right))
    position = np.full(atom.args[1 - k].size, -1)
    position[places] = np.arange(len(places))
    kept = (which := position[sources[1 - k]]) >= 0
    return target[kept], sources[k][kept], which[kept]


def along(atom: Atom, reduced: Any, dimensions: int) -> Any:
    """Numbers that have a reduction's shape, made to broadcast against its argument."""
    axis = getattr(atom, "axis", None)
    if axis is None or not dimensions:
        return reduced.reshape(reduced.shape + (1,) * (dimensions - reduced.ndim))
    return reduced if reduced.ndim == dimensions else np.expand_dims(reduced, axis)


def paired(target: Indices, source: Indices) -> tuple[Indices, Indices]:
    target, source = np.broadcast_arrays(target, source)
    return target.ravel(), source.ravel()


def _matrix_product(atom: Atom, k: int, places: Indices) -> tuple[Indices, Indices, Indices]:
    inner = atom.args[1].shape[0]
    height, width = atom.args[0].size // inner, atom.args[1].size // inner
    _require_room(atom, len(places) * (width if k else height))
    which = np.arange(len(places))[:, None]
    if k:  # A X
        (i, j), c = np.divmod(places[:, None], inner), np.arange(width)
        source = j * width + c
    else:  # X B
        (j, c), i = np.divmod(places[:, None], width), np.arange(height)
        source = i * inner + j
    return (i * width + c).ravel(), *paired(source, which)


def _require_room(atom: Atom, coefficients: int) -> None:
    if coefficients > MAX_PROBLEM_ENTRIES:
        raise InputError(
            f"a {type(atom).__name__} in the problem has {coefficients:,} coefficients, and the "
            f"limit is {MAX_PROBLEM_ENTRIES:,}. Check a smaller instance of it."
        )

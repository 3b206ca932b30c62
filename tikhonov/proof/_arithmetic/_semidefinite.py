"""Whether a given matrix is positive semidefinite, and what is assumed if that is not proven."""

import math

import numpy as np
from flint import nmod_mat
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from tikhonov._limits import MAX_GRAM_ROWS
from tikhonov.model import ROUNDOFFS_PER_ENTRY, UNIT_ROUNDOFF, Array, BaseInstance, Matrix
from tikhonov.proof._arithmetic._numbers import EXACT, ZERO, Numbers, floats, rationals, unpack
from tikhonov.proof._arithmetic._sparse import DENSE, Sparse

# Up to these orders, a kernel matrix and any other are worth an exact test of a second or so.
MAX_EXACT_KERNEL_ORDER = 170
MAX_EXACT_ORDER = 1_200
# Each congruence gains about 15 digits on the condition number.
MAX_CONGRUENCES = 40
# Ranks are found modulo this prime. An unlucky one only makes a proof fail.
PRIME = 2**61 - 1


def is_proven_semidefinite(K: Array) -> bool:
    """True only if the symmetric K is. Zero rows and repeated rows make no difference."""
    first = {hash(row.tobytes()): i for i, row in reversed(list(enumerate(K)))}
    twins = [first[hash(row.tobytes())] for row in K]
    kept = [
        i for i, j in enumerate(twins) if K[i].any() and (i == j or not np.array_equal(K[i], K[j]))
    ]
    core = K[np.ix_(kept, kept)]
    if not kept:
        return True
    if passes_cholesky(core):
        return True
    return len(core) <= MAX_EXACT_KERNEL_ORDER and is_semidefinite_table(rationals(core))


def is_semidefinite_table(S: Numbers) -> bool:
    """True only if the symmetric S, of rationals, is."""
    used = np.flatnonzero(S.astype(bool).any(axis=0))
    S = S[np.ix_(used, used)]
    if not len(S) or passes_cholesky(floats(S)):
        return True
    if len(S) > MAX_EXACT_ORDER or _is_far_from_semidefinite(S):
        return False
    half = len(S) // 2
    if not is_semidefinite_table(S[:half, :half]):
        return False  # what rounding made indefinite usually shows in a part, at 1/8 of the cost
    # It is semidefinite if a principal part is, and that part's Schur complement is zero.
    echelon, rank = nmod_mat(EXACT.pack(S).numer_denom()[0], PRIME).rref()
    is_kept, column = np.zeros(len(S), dtype=bool), 0
    for row in range(rank):
        column = next(j for j in range(column, len(S)) if int(echelon[row, j]))
        is_kept[column] = True
    core, side, rest = S[is_kept][:, is_kept], S[is_kept][:, ~is_kept], S[~is_kept][:, ~is_kept]
    if not (rank and _is_definite(core)):
        return False
    return not len(rest) or bool(
        EXACT.pack(side.T) * EXACT.pack(core).solve(EXACT.pack(side)) == EXACT.pack(rest)
    )


def is_semidefinite_sparse(P: Sparse) -> bool:
    """True only if the symmetric P is. Each connected part is proven by itself."""
    used = np.unique(P.rows)
    if not len(used) or passes_cholesky(P.floats[used][:, used]):
        return True
    # A part is semidefinite if its diagonal dominates.
    margins = np.full(P.shape[0], ZERO)
    np.add.at(margins, P.rows, np.where(P.rows == P.columns, P.entries, -np.abs(P.entries)))
    pattern = sparse.csr_array((np.ones(len(P.rows)), P.columns, P.starts), P.shape)
    labels = connected_components(pattern, directed=False)[1]
    parts = (np.flatnonzero(labels == label) for label in np.unique(labels[margins < 0]))
    return all(
        passes_cholesky(P.floats[part][:, part])
        or (len(part) <= MAX_EXACT_ORDER and is_semidefinite_table(P[part].T[part].dense()))
        for part in parts
    )


def gram_uncertainty(instance: BaseInstance) -> float:
    """Zero if K is semidefinite, by its formula or by a proof; else the ε that is assumed.

    That is a power of two for which K + ε diag(K) is semidefinite with room to spare.
    """
    if instance.kernel.formula:
        return 0.0
    if instance.n > MAX_GRAM_ROWS:
        return ROUNDOFFS_PER_ENTRY * UNIT_ROUNDOFF * math.ceil(math.sqrt(instance.n))
    if is_proven_semidefinite(K := instance.K):
        return 0.0
    norms = np.sqrt(np.abs(np.diag(K)))
    norms[norms == 0] = 1
    least = linalg.eigvalsh(K / norms / norms[:, None], subset_by_index=(0, 0))[0]
    rounding = 4 * UNIT_ROUNDOFF * math.sqrt(len(K))  # of independent errors in the entries
    return float(2.0 ** math.ceil(math.log2(2 * max(-least, 0) + rounding)))


def passes_cholesky(K: Matrix, shift: float = 0.0) -> bool:
    """If floating-point Cholesky gets through A − sI, then A is positive definite.

    It factors A − sI + E with ‖E‖ ≤ γ/(1 − γ) trace(A), γ = γₙ₊₁ (Higham, Accuracy and
    Stability of Numerical Algorithms, Theorem 10.3), so any larger s will do. Ours is four times
    that, which also covers the rounding of the entries and of the shift, and any underflow.
    A is K less `shift` times its diagonal.
    """
    n, diagonal = K.shape[0], K.diagonal()
    if not diagonal.min() >= np.finfo(float).tiny:
        return False
    scale = np.exp2(-(np.frexp(diagonal)[1] // 2))  # powers of two: the diagonal is in [½, 2)
    with np.errstate(all="ignore"):
        A, diagonal = K * scale * scale[:, None], diagonal * scale * scale
    if sparse.issparse(A) and A.nnz < DENSE * n * n:
        return _passes_sparse_cholesky(A - sparse.diags_array(shift * diagonal))
    A = A.toarray() if sparse.issparse(A) else A
    A[np.diag_indices(n)] -= shift * diagonal + 4 * (n + 1) * UNIT_ROUNDOFF * diagonal.sum()
    factor, failed = linalg.lapack.dpotrf(A.T, overwrite_a=True)
    return not failed and bool(np.isfinite(factor).all())


def _passes_sparse_cholesky(A: Matrix) -> bool:
    """A = LLᵀ + E is definite for any L, if the diagonal of E dominates despite its rounding."""
    n = A.shape[0]
    shift = 64 * (n + 1) * UNIT_ROUNDOFF * abs(A).sum(axis=1).max() * sparse.eye_array(n)
    try:
        factors = splu(
            sparse.csc_array(A - shift), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}
        )
    except RuntimeError:
        return False
    if not (pivots := factors.U.diagonal()).min() > 0:
        return False
    L = sparse.csr_array(sparse.csr_array(factors.L) * np.sqrt(pivots))[factors.perm_c]
    E, terms = A - L @ L.T, abs(L) @ abs(L).sum(axis=0) + abs(A).sum(axis=1)
    rounding = 4 * (np.diff(L.indptr) + 2) * UNIT_ROUNDOFF * terms
    return bool(np.all(1.5 * E.diagonal() > abs(E).sum(axis=1) + rounding))


def _is_definite(S: Numbers) -> bool:
    """S is, if VᵀSV is for any V. With rounded eigenvectors for V, that is nearly diagonal."""
    for _ in range(MAX_CONGRUENCES):
        if passes_cholesky(rounded := floats(S)):
            return True
        if _is_far_from_semidefinite(S):
            break
        scale = 1 / np.sqrt(rounded.diagonal())[:, None]
        V = EXACT.pack(scale * np.linalg.eigh(scale * rounded * scale.T)[1])
        S = unpack(V.transpose() * EXACT.pack(S) * V)
    return False


def _is_far_from_semidefinite(S: Numbers) -> bool:
    return not passes_cholesky(floats(S), shift=-(UNIT_ROUNDOFF**0.5))

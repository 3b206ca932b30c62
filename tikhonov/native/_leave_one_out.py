"""Least squares' leave-one-out error and generalised cross-validation, without refitting.

The fitted values are Hy. With Aᵢ = √wᵢ Φ(xᵢ) and A = UΣVᵀ, the weighted residuals are

    (I − H) y = (I − UUᵀ) y + U diag(nλ / (σ² + nλ)) Uᵀy,

and leaving row i out divides its residual by 1 − Hᵢᵢ. One decomposition serves every λ.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import linalg

from tikhonov._errors import InputError
from tikhonov._limits import MAX_DENSE_ENTRIES, MAX_LEAVE_ONE_OUT_ROWS
from tikhonov.model import (
    NOISE_ROUNDOFFS,
    UNIT_ROUNDOFF,
    Array,
    Features,
    Instance,
    finite_array,
    pivoted_cholesky,
)
from tikhonov.native._path._path import checked_grid

# Without `lams`, these multiples of the instance's λ: four a decade, four decades each way.
DEFAULT_GRID = np.logspace(-4, 4, 33)

# Below this, 1 − ‖Uᵢ‖² has lost too many digits to cancellation, and is computed another way.
CANCELLATION = 1e-3

# What rounding may do to a residual, as a share of its size plus the spread of the targets.
RTOL = 1e-6

# To see what rounding does, K or Φ is disturbed by this many roundoffs: enough to bring back what
# its factorization dropped as noise.
DISTURBANCE = 4 * NOISE_ROUNDOFFS


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """One entry, or one row of `residuals`, for each λ."""

    lams: Array = field(repr=False)
    errors: Array = field(repr=False)  # Σ wᵢ eᵢ² / Σ wᵢ
    gcv: Array = field(repr=False)  # (Σ wᵢ rᵢ² / Σ wᵢ) / (1 − tr H / rows with weight)²
    degrees_of_freedom: Array = field(repr=False)  # tr H
    residuals: Array = field(repr=False)  # eᵢ = yᵢ − f(xᵢ), with f fitted without row i
    best_lam: float  # the λ of the least leave-one-out error


def leave_one_out(instance: Instance, lams: Any = None) -> LeaveOneOut:
    """The leave-one-out and GCV errors of the square loss at each λ, with no refitting.

    Leaving a row out sets its weight to zero. So C = 1/(2λn) and the other weights are held fixed;
    on the n − 1 rows that remain, that is a λ larger by n/(n − 1).

    Parameters
    ----------
    instance : Instance
        With the square loss.
    lams : array, optional
        One so small beside K that rounding decides the residuals is refused.

    Returns
    -------
    LeaveOneOut
        It has ``errors``, ``gcv`` and ``residuals`` in the order of `lams`, and ``best_lam``.
    """
    curvature = _curvature(instance)
    lams = _checked_lams(instance, lams)
    ridges = 2 * curvature * instance.n * lams
    result = _closed_form(instance, instance.features, lams, ridges)
    # Rounding is amplified by the condition number of K + ridge at most, and often far less.
    if UNIT_ROUNDOFF * DISTURBANCE * (instance.weights @ instance.diagonal) > RTOL * ridges.min():
        _refuse_rounding(
            instance, result, _closed_form(instance, _disturbed(instance), lams, ridges)
        )
    return result


def _disturbed(instance: Instance) -> Features:
    random, size = np.random.default_rng(0), DISTURBANCE * UNIT_ROUNDOFF
    if instance.features.explicit:
        return Features(instance.Phi * (1 + size * random.normal(size=instance.Phi.shape)))
    return pivoted_cholesky(
        instance.K + np.diag(size * instance.diagonal * random.uniform(1, 2, instance.n))
    )


def _refuse_rounding(instance: Instance, result: LeaveOneOut, disturbed: LeaveOneOut) -> None:
    error = np.abs(disturbed.residuals - result.residuals) * (NOISE_ROUNDOFFS / DISTURBANCE)
    spread = np.ptp(instance.y) if instance.intercept else np.abs(instance.y).max()
    allowed = RTOL * (np.abs(result.residuals) + (spread or np.inf))
    lost = result.lams[~(error <= allowed).all(axis=1)]
    if len(lost):
        raise InputError(
            f"at λ = {lost.max():.3g}, rounding in the kernel's values, which reach "
            f"{instance.diagonal.max():.1e}, leaves the leave-one-out residuals fewer than "
            f"{-math.log10(RTOL):.0f} digits. Standardize the data, or give larger lams."
        )


def _closed_form(instance: Instance, features: Features, lams: Array, ridges: Array) -> LeaveOneOut:
    used = instance.weights > 0
    weights = instance.weights[used]
    root = np.sqrt(weights)

    R, y = features.span.R, instance.y
    if instance.intercept:
        R, y = (a - np.average(a, axis=0, weights=instance.weights) for a in (R, y))
    constant = root if instance.intercept else None
    basis, sigma, V = _decompose(root[:, None] * R[used], constant, features.explicit)
    U = basis[:, instance.intercept :]
    y_outside, diagonal_outside = _outside(basis, root * y[used])

    ridge = ridges[:, None]
    left, coordinates = ridge / (sigma**2 + ridge), (root * y[used]) @ U
    r = y_outside + (left * coordinates) @ U.T
    one_less_leverage = diagonal_outside + left @ (U**2).T

    residuals = np.empty((len(lams), instance.n))
    residuals[:, used] = r / one_less_leverage / root
    z = (sigma / (sigma**2 + ridge) * coordinates) @ V.T
    residuals[:, ~used] = y[~used] - z @ R[~used].T  # these rows are left out already
    errors = residuals[:, used] ** 2 @ weights / weights.sum()
    gcv = np.sum((r / one_less_leverage.mean(axis=1)[:, None]) ** 2, axis=1) / weights.sum()
    freedom = instance.intercept + np.sum(sigma**2 / (sigma**2 + ridge), axis=1)
    return LeaveOneOut(lams, errors, gcv, freedom, residuals, float(lams[np.argmin(errors)]))


def _decompose(A: Array, constant: Array | None, graded: bool) -> tuple[Array, Array, Array]:
    """U, σ and V of A. With an intercept, U gains `constant`'s direction as its first column."""
    skip = int(constant is not None)
    Q, T = linalg.qr(A if constant is None else np.column_stack([constant, A]), mode="economic")
    # Only QR iteration, the slower way, keeps the small σ of features that differ in scale.
    driver = "gesvd" if graded else "gesdd"
    U, sigma, Vt = linalg.svd(T[skip:, skip:], full_matrices=False, lapack_driver=driver)
    return np.hstack([Q[:, :skip], Q[:, skip:] @ U]), sigma, Vt.T


def _outside(U: Array, y: Array) -> tuple[Array, Array]:
    """(I − UUᵀ) y and the diagonal of I − UUᵀ. At a small λ they are all that is left of I − H."""
    if U.shape[0] == U.shape[1]:
        return np.zeros_like(y), np.zeros_like(y)
    y = y - U @ (y @ U)
    diagonal = 1 - np.sum(U**2, axis=1)
    rows = np.flatnonzero(diagonal < CANCELLATION)
    columns = -U @ U[rows].T
    columns[rows, np.arange(len(rows))] += 1
    columns -= U @ (U.T @ columns)
    # What is left of a row that the others cannot predict at all is rounding, not a residual.
    columns[:, np.linalg.norm(columns, axis=0) < len(U) * NOISE_ROUNDOFFS * UNIT_ROUNDOFF] = 0
    y[rows], diagonal[rows] = y @ columns, np.sum(columns**2, axis=0)
    return y, diagonal


def _curvature(instance: object) -> float:
    """κ, of a loss that is r²/(2κ)."""
    if not isinstance(instance, Instance):
        raise InputError(f"leave_one_out takes a tikhonov.Instance, not {type(instance).__name__}.")
    loss, quadratic = instance.loss, instance.loss.quadratic
    unbounded = loss.regression and loss.slopes == (-math.inf, math.inf)
    if not unbounded or quadratic is None or quadratic.linear or quadratic.kink:
        raise InputError(
            f"leaving one out has a closed form under the square loss, not {loss.name}. Use "
            "loss='square'; for two classes, give it the targets ±1."
        )
    if np.count_nonzero(instance.weights) <= instance.intercept:
        raise InputError("an intercept needs two rows with weight: without one, none is left.")
    if instance.n > MAX_LEAVE_ONE_OUT_ROWS and not instance.has_workable_map:
        raise InputError(
            f"{instance.n:,} rows are too many to decompose K (the limit is "
            f"{MAX_LEAVE_ONE_OUT_ROWS:,}). Use a sample of the rows."
        )
    return quadratic.curvature


def _checked_lams(instance: Instance, lams: Any) -> Array:
    values = instance.lam * DEFAULT_GRID if lams is None else finite_array(lams, "lams").ravel()
    for lam in checked_grid(values, "lams")[[0, -1]].tolist():
        instance.with_C(1 / (2 * lam * instance.n))  # refuses a λ out of range
    if len(values) * instance.n > MAX_DENSE_ENTRIES:
        raise InputError(
            f"{len(values):,} values of λ for {instance.n:,} rows are more than "
            f"{MAX_DENSE_ENTRIES:,} residuals. Use fewer values."
        )
    return values

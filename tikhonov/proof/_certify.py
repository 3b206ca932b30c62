"""Proven bounds from anyone's approximate solution."""

from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from tikhonov import native
from tikhonov._errors import InputError
from tikhonov._limits import MAX_BALL_FEATURE_ENTRIES
from tikhonov.model import Array, BaseInstance, Progress, Solution, finite_array, silent
from tikhonov.proof._arithmetic._gram import ExactFunction, Gram
from tikhonov.proof._arithmetic._numbers import (
    BALLS,
    EXACT,
    Numbers,
    balls,
    elementwise,
    floats,
    precision,
    rational,
    rationals,
    zeros,
)
from tikhonov.proof._arithmetic._sliced_rbf import SlicedRBF
from tikhonov.proof._arithmetic._tiled_gram import TiledGram
from tikhonov.proof._bounds import Bounds
from tikhonov.proof._bracket import agreeing_digits
from tikhonov.proof._terms import ExactTerms
from tikhonov.proof._witness import BestPoints

# A binary64 answer is good to 53 bits at best; the rest absorbs the cancellation in Kc.
BITS = 192

# Balls take about two seconds for this many kernel values. Larger problems go in binary64 tiles.
MAX_BALL_VALUES = 1_500_000

# Slices serve the RBF kernel from where balls take a moment to where they take seconds themselves.
SLICED_VALUES = (30_000, 50_000_000)

# Past this many digits, a dual point from c needs no second opinion.
ENOUGH_DIGITS = 9

# A kernel value costs as much again for every so many columns.
COLUMNS_PER_VALUE = 50


def certify(
    instance: BaseInstance,
    alpha: Any = None,
    c: Any = None,
    b: Any = None,
    *,
    w: Any = None,
    progress: Progress = silent,
) -> Bounds:
    """Bounds on the optimum that hold however wrong the given numbers are.

    The better they are, the narrower the bounds.

    Parameters
    ----------
    instance : Instance or MulticlassInstance
    alpha : array or Solution, optional
        The dual variable.
    c, b, w : array, optional
        The function Σ cⱼ K(·, xⱼ) + b, or ⟨w, Φ(·)⟩ + b.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Bounds
        ``lower`` and ``upper`` are fractions. ``distance`` bounds ‖f − f*‖, and ``save`` writes a
        certificate.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> bounds = tk.certify(instance, [0, 3.001, 8, 0, 8])
    >>> bounds.lower <= 18.5 <= bounds.upper
    True
    """
    if not isinstance(instance, BaseInstance):
        raise InputError(f"expected a tk.Instance, not {type(instance).__name__}.")
    if isinstance(alpha, Solution):
        if any(part is not None for part in (c, b, w)):
            raise InputError("a Solution has its own c, b and w. Give it alone.")
        alpha, c, b, w = alpha.alpha, alpha.c, alpha.b, alpha.w
    if alpha is None and c is None and w is None:
        raise InputError("give alpha, c or w. To solve the instance, use tk.reference.")
    k = getattr(instance, "k", 1)
    alpha = None if alpha is None else rationals(_table(alpha, "alpha", instance.n, k))
    c = None if c is None else rationals(_table(c, "c", instance.n, k))
    if w is not None:
        if (count := instance.kernel.feature_count(instance.X.shape[1])) is None:
            raise InputError(
                f"the {instance.kernel.name} kernel has no weights w. Give alpha or c."
            )
        w = _table(w, "w", count, k)

    with precision(BITS):
        weighed = (
            np.flatnonzero(w.any(axis=1)) if w is not None and instance.kernel.is_linear else ()
        )
        bracket = BestPoints(instance, weighed)
        terms = bracket.terms
        c = None if c is None else terms.centred(c)
        b = None if b is None else _intercept(terms, b)
        gram = _gram(bracket, [table for table in (alpha, c) if table is not None], progress)
        functions = [] if w is None else [_function_of_weights(bracket, gram, w)]
        given = None if c is None else gram.function(c)
        if given is not None:
            functions.append(given[0])
        if alpha is not None or c is not None:
            progress("making the dual point exactly feasible")
            u = terms.feasible(_dual_point(terms, alpha, c))
            own = terms.coefficients(u)
            function, norm = given if given and (own == c).all() else gram.function(own)
            bracket.offer_dual(u, norm)
            if given is None or function is not given[0]:
                functions.append(function)

        progress("bounding the primal value")
        offers = [_offer(bracket, function, b) for function in functions]
        if alpha is None and agreeing_digits(bracket.lower, bracket.upper) < ENOUGH_DIGITS:
            f = floats(bracket.function.values + bracket.b)
            u = terms.from_guess(native.dual_guess(terms.instance, f, progress))
            own = terms.coefficients(u)
            gram = _gram(bracket, [own], progress)
            bracket.offer_dual(u, gram.function(own)[1])
        distance = min(bracket.distance(functions[0], *offer) for offer in offers[0])
        findings = bracket.findings()
    shown = min(agreeing_digits(findings["lower"], findings["upper"]), 40)
    return Bounds(**findings, distance=distance, _shown_digits=max(shown, 13))


def _offer(
    bracket: BestPoints, function: ExactFunction, b: Numbers | None
) -> list[tuple[Any, Any]]:
    """Offer f as it is and as tuned. Returns each offer's upper bound and scale."""
    terms = bracket.terms
    values = balls(function.values)
    tuned_b, tuned_scale = native.best_intercept_and_scale(
        terms.instance,
        floats(values),
        floats(elementwise(arb.rad)(values)),
        float(arb(function.squared_norm)),
    )
    points = [(terms.centred(rationals(tuned_b)), rational(tuned_scale))]
    if b is not None or not terms.instance.intercept:
        points.insert(0, (zeros(terms.k) if b is None else b, rational(1)))
    return [(bracket.offer_primal(function, *point), point[1]) for point in points]


def _dual_point(terms: ExactTerms, alpha: Numbers | None, c: Any) -> Numbers:
    if alpha is not None:
        u = alpha[terms.row, terms.column]
        return np.asarray(u * terms.sign if terms.loss.regression else u)
    if terms.k > 1:  # αᵢⱼ is zero at the row's own class
        c = (c - c[np.arange(len(c)), terms.instance.y][:, None]) / terms.kappa
    return np.asarray(c[terms.row, terms.column] * terms.sign)


def _gram(bracket: BestPoints, tables: list[Numbers], progress: Progress) -> Gram:
    instance = bracket.terms.instance
    if bracket.can_be_exact:
        return Gram(instance, EXACT, 0.0, progress)
    entries = instance.X.nnz if sparse.issparse(instance.X) else instance.X.size
    work = entries
    if not instance.kernel.is_linear:
        used = max((int((table != 0).any(axis=1).sum()) for table in tables), default=0)
        work = used * (instance.n + entries / COLUMNS_PER_VALUE)
    if SLICED_VALUES[0] < work <= SLICED_VALUES[1] and SlicedRBF.applies(instance):
        return SlicedRBF(instance, progress)
    kind = Gram if work <= MAX_BALL_VALUES else TiledGram
    return kind(instance, BALLS, bracket.uncertainty, progress)


def _function_of_weights(bracket: BestPoints, gram: Gram, w: Array) -> ExactFunction:
    if gram.is_linear:
        w = w[bracket.columns]
    else:  # the polynomial features have square roots, and so are never exact
        kind = Gram if len(w) * gram.instance.n <= MAX_BALL_FEATURE_ENTRIES else TiledGram
        gram = kind(bracket.instance, BALLS, 0.0, gram.progress)
    return gram.function_of_weights(bracket.terms.centred(rationals(w)))


def _table(values: Any, name: str, rows: int, columns: int) -> Array:
    array = finite_array(values, name)
    if array.shape != (rows, columns) and (columns > 1 or array.shape != (rows,)):
        shape = (rows, columns) if columns > 1 else (rows,)
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}.")
    return array.reshape(rows, columns)


def _intercept(terms: ExactTerms, b: Any) -> Numbers:
    array = finite_array(b, "b").ravel()
    if not terms.instance.intercept:
        if array.any():
            raise InputError("b is not zero, but the instance has no intercept (intercept=True).")
        return zeros(terms.k)
    if len(array) != terms.k:
        numbers = "numbers" if terms.k > 1 else "number"
        raise InputError(f"b must be {terms.k} {numbers}, not {len(array)}.")
    return terms.centred(rationals(array))

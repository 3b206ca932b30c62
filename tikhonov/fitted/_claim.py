"""What a fitted model claims, in the same terms whichever library made it.

A reader describes a model as a `Fit`, which makes a `ModelClaim` on each problem. A problem of
another kind is a subclass that gives its own objective and optimum, as `SoftmaxClaim` does.
"""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tikhonov._errors import InputError
from tikhonov.model import (
    FLOAT32_ROUNDOFF,
    UNIT_ROUNDOFF,
    Array,
    Enclosure,
    Function,
    Indices,
    Linear,
    Loss,
    Matrix,
    MulticlassInstance,
    Progress,
    Terms,
    loss_slopes,
    optimal_intercepts,
)
from tikhonov.native import fit as solve
from tikhonov.proof import Bounds, Bracket, certify, reference
from tikhonov.report import Check

# Up to this size, a bracket that binary64 leaves too wide is narrowed in extended precision.
REFERENCE_ROWS = 1_000

# A Newton method also stops when a step gains less than this share of the objective.
STALL = 1e-12


class OtherData(Exception):
    """The model itself shows that it was not fitted to these rows. The message says how."""


class NotSeparable(InputError):
    """There is no hard margin. The message gives the witness."""


class KktViolation(NamedTuple):
    """LIBSVM's stopping test. With `tol` zero, it is what a direct solver promises."""

    tol: float
    roundoff: float = FLOAT32_ROUNDOFF  # to which the solver rounds the kernel values that it keeps


class GradientNorm(NamedTuple):
    """A Newton method's stopping test: ‖∇P‖ ≤ tol."""

    tol: float
    relative: bool = True  # LIBLINEAR's: in length, to ∇P(0). Or else in the largest entry, to Σ Cᵢ
    stall: float = STALL


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Classes are split in pairs, the first positive; or, if only w is kept, each from the rest."""

    model: str
    solver: str
    C: Any  # one, or one a problem
    loss: Loss | str
    kernel: Any = field(default_factory=Linear)  # a Kernel, or a function
    classes: Any = None  # None in regression
    class_weights: Any = None  # one a class, or a row of them a problem
    intercept: bool = False  # a free one
    bias: float = 0.0  # the constant column, if the intercept is the penalised weight of one
    variant: str = ""  # its name in `tikhonov.variants`, if the problem is one
    nu: float | None = None

    coefficients: Any = None  # a column a problem: c on the rows `support`, or without those, w
    b: Any = None
    support: Any = None
    predict: Callable[[Indices], Array] | None = None  # the model's own f + b at these rows
    roundoff: float = UNIT_ROUNDOFF  # of the arithmetic in which it computes kernel values

    rule: KktViolation | GradientNorm | None = None  # its solver's test, if that can be repeated
    iterations: Any = 0  # one, or one a problem
    max_iter: int = -1
    trainer: Any = None  # a function that makes an estimator which fits one problem likewise

    notes: tuple[str, ...] = ()
    is_file: bool = False
    assumed: Collection[str] = ()  # the settings that were not stored, given or inferred


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimum(Bracket):
    """With a function that is near the optimal one."""

    function: Function
    radius: float  # ‖function − f*‖ is at most this


@dataclass(frozen=True)
class ModelClaim:
    """That f + b solves `instance`, with f = Σ cⱼ K(·, xⱼ) or f = ⟨w, ·⟩."""

    fit: Fit
    instance: Any
    rows: Indices  # the instance's rows, in the user's numbering
    c: Any
    w: Any
    b: Any
    iterations: int
    name: str = ""  # which problem, if the model solves several
    outputs: Any = None  # what `fit.predict` gives, and NaN at the rows where it was not asked

    is_instances_problem: ClassVar[bool] = True  # or else the instance only holds the data
    has_fixed_unit: ClassVar[bool] = True  # or else the margin shrinks with f

    @classmethod
    def joint(cls, fit: Fit, X: Matrix, positions: Indices, weights: Array) -> "ModelClaim":
        """On one problem for all classes: `w` and `b` have a column a class."""
        weights, order = weights * fit.class_weights[positions], np.argsort(fit.classes)
        y, w, b = fit.classes[positions], fit.coefficients, fit.b
        joint = MulticlassInstance(X, y, "linear", fit.C, intercept=fit.intercept, weights=weights)
        if len(b) == 1:  # of two classes, it keeps the first's f, and the other's is its negative
            w, b = np.hstack([w, -w]), np.append(b, -b)
        if fit.bias:
            w, b = np.vstack([w, b / fit.bias]), 0 * b
        return cls(fit, joint, np.arange(len(y)), None, w[:, order], b[order], fit.iterations)

    @cached_property
    def function(self) -> Function:
        return Function(self.instance, self.c, self.w)

    @cached_property
    def values(self) -> Enclosure:
        return Enclosure.of(self.function.values() + self.b)

    @cached_property
    def objective(self) -> Enclosure:
        terms = Terms.of(self.instance)
        return terms.primal(terms.losses(terms.argument(self.values)), self.function.squared_norm())

    @cached_property
    def objective_at_zero(self) -> Enclosure:
        """Of f = 0, with the best intercept."""
        c, w = (None if part is None else 0 * part for part in (self.c, self.w))
        b = self.best_constant() if self.instance.intercept else 0 * self.b
        return replace(self, c=c, w=w, b=b).objective

    def best_constant(self) -> Any:
        return optimal_intercepts(self.instance, np.zeros(self.instance.n))[0]

    @property
    def reached_limit(self) -> bool:
        return 0 <= self.fit.max_iter <= self.iterations

    @property
    def unit(self) -> float:
        """The scale of f: the margin, or the targets' standard deviation."""
        if not self.instance.loss.regression:
            return 1.0
        y = self.instance.y[self.instance.weights > 0]
        return float(y.std() if np.ptp(y) else abs(y[0]) or 1.0)

    @property
    def unit_name(self) -> str:
        has_targets = self.instance.loss.regression and self.fit.variant != "one_class"
        return "the targets' spread" if has_targets else "the margin"

    @property
    def problem(self) -> str | None:
        """Its formula, if the instance does not say it all."""
        return None

    def constraints(self) -> list[Check]:
        """Of another problem than the instance's: those on the model's coefficients."""
        return []

    def displacement(self, optimum: Optimum) -> Enclosure | None:
        """Of another problem: |f(xᵢ) − f*(xᵢ)| in units of f, if that can be bounded."""
        return None

    def loss_slopes(self, f: Array) -> Array:
        return loss_slopes(self.instance, f)

    def optimum(self, digits: int, progress: Progress) -> Optimum:
        """A proven bracket, with so many digits if they can be had."""
        instance = self.instance
        with warnings.catch_warnings(action="ignore"):  # if it stops short, the bracket shows it
            point = solve(instance, max(10.0**-digits, 1e-13), start=self.c, progress=progress)
        proof: Bounds = certify(instance, c=point.c, b=point.b, w=point.w, progress=progress)
        if proof.digits < digits - 1 and instance.n <= REFERENCE_ROWS:
            exact = reference(instance, digits, progress=progress)
            if exact.upper - exact.lower < proof.upper - proof.lower:
                proof, point = exact, exact.solution
        function = Function(instance, point.c, point.w)
        lower, radius = max(proof.lower, Fraction(0)), proof.distance
        return Optimum(
            lower=lower,
            upper=proof.upper,
            assumptions=proof.assumptions,
            function=function,
            radius=radius,
        )

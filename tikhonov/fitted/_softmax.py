"""Multinomial logistic regression: min Σ Cᵢ (log Σⱼ exp fⱼ(xᵢ) − f_yᵢ(xᵢ)) + ½‖W‖²."""

import math
import warnings
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from tikhonov.fitted._claim import ModelClaim, Optimum
from tikhonov.model import (
    Array,
    Enclosure,
    Function,
    Progress,
    enclosed_product,
)

# Newton's method factors a dense Hessian up to this many weights, and iterates beyond.
FACTORED_WEIGHTS = 2_000

# A step of log Σ exp is off by a roundoff of its exponent, and exp underflows below −745.
ROUNDOFFS_PER_CLASS = 750


class SoftmaxClaim(ModelClaim):
    """`w` and `b` have a column a class. The instance is a MulticlassInstance."""

    is_instances_problem = False

    @cached_property
    def objective(self) -> Enclosure:
        total: Enclosure = (self._losses * self.instance.costs).sum()
        return total + self.function.squared_norm() / 2

    def loss_slopes(self, f: Array) -> Array:
        return np.asarray(self.instance.costs[:, None] * (softmax(f, axis=1) - self._own))

    def best_constant(self) -> Array:
        weights: Array = self.instance.costs @ self._own
        return np.log(weights + np.finfo(float).tiny)

    def optimum(self, digits: int, progress: Progress) -> Optimum:
        instance = self.instance
        solver = "newton-cholesky" if self.w.size <= FACTORED_WEIGHTS else "newton-cg"
        model = LogisticRegression(solver=solver, tol=1e-14, fit_intercept=instance.intercept)
        binary = instance.k == 2  # then the model's f is f₁ − f₀, and its C is twice ours
        with warnings.catch_warnings(action="ignore"):  # if it stops short, the bracket shows it
            model.fit(instance.X, instance.y, sample_weight=(1 + binary) * instance.costs)
        shares = np.array([-0.5, 0.5] if binary else 1.0)
        w, b = model.coef_.T * shares, model.intercept_ * shares
        point = replace(self, w=w, b=b)
        lower, upper = Fraction(point._lower_bound()), Fraction(float(point.objective.upper))
        function = Function(instance, -point.loss_slopes(point.values.middle), w)
        return Optimum(lower=lower, upper=upper, function=function, radius=math.inf)

    def _lower_bound(self) -> float:
        """P* ≥ P − ½‖∇_W P‖² − |⟨∇_b P, b* − b⟩|, since P − ½‖W‖² is convex."""
        instance, costs = self.instance, self.instance.costs
        log_p = self._exponents - self._losses[:, None]
        p = Enclosure(np.exp(log_p.lower), np.exp(log_p.upper)).rounded(8)
        slopes = (p - self._own) * costs[:, None]
        pull = enclosed_product(instance.X.T, slopes.middle)
        in_w = abs(pull.widened(2 * abs(instance.X.T) @ slopes.radius) + self.w)
        bound = self.objective - (in_w * in_w).sum() / 2
        if instance.intercept:
            # No row's loss exceeds P, nor does ½‖W*‖², so b*ⱼ − b*ₖ ≤ P/Cᵢ + 2‖xᵢ‖√P if yᵢ = k.
            P = self.objective.upper
            with np.errstate(divide="ignore"):
                reach = P / costs + 2 * np.sqrt(P * instance.diagonal)
            spread = max(reach[instance.y == k].min() for k in range(instance.k))
            bound -= abs(slopes.sum(axis=0)).sum() * (spread + np.ptp(self.b))
        return max(float(bound.lower), 0.0)

    @cached_property
    def _own(self) -> Array:
        return np.asarray(np.eye(self.instance.k)[self.instance.y])

    @cached_property
    def _exponents(self) -> Enclosure:
        """fⱼ(xᵢ) − f_yᵢ(xᵢ)."""
        own = self.values[np.arange(self.instance.n), self.instance.y]
        return (self.values - own[:, None]) * (1 - self._own)

    @cached_property
    def _losses(self) -> Enclosure:
        t = self._exponents
        ends = np.logaddexp.reduce(t.lower, axis=1), np.logaddexp.reduce(t.upper, axis=1)
        return Enclosure(*ends).rounded(ROUNDOFFS_PER_CLASS * self.instance.k)

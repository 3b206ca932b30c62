"""Claims on the variants. The builder finds a point, and `proof` bounds the optimum from it."""

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from tikhonov import proof, variants
from tikhonov._errors import InputError, SolverError
from tikhonov._limits import MAX_CVXPY_ROWS
from tikhonov.convex import NoOptimum
from tikhonov.fitted._claim import ModelClaim, NotSeparable, Optimum
from tikhonov.fitted._distance import NEAR
from tikhonov.fitted._facts import AT_BOUND, BALANCE_DRIFT
from tikhonov.formulations import Formulation
from tikhonov.model import (
    UNIT_ROUNDOFF,
    Array,
    BaseInstance,
    Enclosure,
    Function,
    Instance,
    Progress,
    Solution,
    Terms,
    vary,
)
from tikhonov.report import Check
from tikhonov.verification import judge

# If the bracket is wider than this, the other formulation is solved as well.
NARROW = 1e-7

# Up to here a solver takes seconds. Beyond, it is called only when the model's own bracket is too
# wide, or when all the digits of binary64 are asked for, as they are for an undecided model.
QUICK_ROWS, FULL_DIGITS = 500, 16


def with_hard_margin(instance: Instance, least_C: float = 0.0) -> Instance:
    """The same problem as C = ∞, with a finite C: no αᵢ exceeds Σ αᵢ = ‖f*‖²."""
    _check_size(instance, "the hard margin")
    instance, counts = vary(instance, loss="hinge", C=1.0), instance.weights > 0
    primal = variants.hard_margin(instance).primal
    try:
        with warnings.catch_warnings(action="ignore"):  # a rough answer only makes C larger
            found = primal.solve()
    except NoOptimum as error:
        raise NotSeparable(primal.obstacle() or str(error)) from None
    f = Function(instance, found.c, found.w)
    if (margin := ((f.values() + found.b) * instance.y).lower[counts].min()) <= 0:
        raise SolverError(
            "no solver found a hard margin. Standardize the data, or give a finite C."
        )
    C = (f.squared_norm() / margin / margin / instance.weights[counts].min()).upper
    return instance.with_C(max(float(C), least_C))


class HardMarginClaim(ModelClaim):
    """Its instance has the finite C that stands for ∞."""

    @cached_property
    def objective(self) -> Enclosure:
        """Or, if f misses the margin by little, that of the multiple of f that meets it."""
        penalised = super().objective
        margin = (self.values * self.instance.y).lower[self.instance.weights > 0].min()
        if not 1 - NEAR <= margin < 1:
            return penalised
        return penalised.minimum(self.function.squared_norm() / margin / margin / 2)


class VariantClaim(ModelClaim):
    is_instances_problem = False

    @cached_property
    def variant(self) -> variants.Variant:
        raise NotImplementedError

    def bounds(self, form: Formulation, found: Solution) -> tuple[float, "VariantClaim"]:
        """From a solved formulation: a lower bound, and a point."""
        raise NotImplementedError

    @property
    def problem(self) -> str:
        if self.instance.n > MAX_CVXPY_ROWS:
            return f"the variant {self.fit.variant}"
        return str(self.variant.primal.formula)

    def optimum(self, digits: int, progress: Progress) -> Optimum:
        _check_size(self.instance, self.fit.model)
        progress(f"solving {self.variant.name}")
        return self._optimum

    @cached_property
    def _optimum(self) -> Optimum:
        """As many digits as a solver gives."""
        forms = [self.variant.primal, self.variant.dual]
        lower, best = -math.inf, None
        for form in forms if self.instance.has_workable_map else reversed(forms):
            with suppress(SolverError), warnings.catch_warnings(action="ignore"):
                bound, point = self.bounds(form, form.solve())
                lower = float(np.fmax(lower, bound))
                if best is None or not best.objective.upper <= point.objective.upper:
                    best = point
                if best.objective.upper - lower <= NARROW * abs(lower):
                    break
        if best is None or not math.isfinite(lower):
            raise SolverError(f"no solver could solve {self.variant.name}. Standardize the data.")
        return self._bracket(lower, best)

    def _bracket(self, lower: float, best: "VariantClaim") -> Optimum:
        upper = float(np.fmin(best.objective.upper, self.at_zero))
        radius = math.sqrt(2 * max(best.objective.upper - lower, 0))
        return Optimum(
            lower=Fraction(lower), upper=Fraction(upper), function=best.function, radius=radius
        )

    @property
    def at_zero(self) -> float:
        """The objective of f = 0, if that may be optimal."""
        return math.inf

    def _optimal_values(self, optimum: Optimum, scale: float = 1.0) -> Enclosure:
        lengths = np.sqrt(np.abs(self.instance.diagonal)).reshape(
            -1, *[1] * (self.values.lower.ndim - 1)
        )
        return optimum.function.values(2 * UNIT_ROUNDOFF).widened(scale * optimum.radius * lengths)


class L1Claim(VariantClaim):
    """min Σ Cᵢ V + ‖w‖₁. The gap bounds no distance, so it is judged by its objective alone."""

    @cached_property
    def variant(self) -> variants.Variant:
        return variants.l1(self.instance)

    @cached_property
    def objective(self) -> Enclosure:
        return proof.l1_objective(self.instance, self.values, self.w)

    def bounds(self, form: Formulation, found: Solution) -> tuple[float, VariantClaim]:
        lower = proof.l1_lower_bound(self.instance, np.asarray(found.alpha))
        return lower, replace(self, c=self.instance.coefficients(found.alpha), w=found.w, b=found.b)


class CrammerSingerClaim(VariantClaim):
    """`w` has a column a class. The instance is a MulticlassInstance, with no free intercept."""

    @cached_property
    def variant(self) -> variants.Variant:
        return variants.crammer_singer(self.instance)

    @cached_property
    def objective(self) -> Enclosure:
        norm = self.function.squared_norm()
        return proof.crammer_singer_objective(self.instance, self.values, norm)

    def bounds(self, form: Formulation, found: Solution) -> tuple[float, VariantClaim]:
        alpha = form.constraints["alpha"].dual_value if form is self.variant.primal else -found.c
        lower, c = proof.crammer_singer_lower_bound(self.instance, alpha)
        return lower, replace(self, c=c, w=self.instance.X.T @ c if found.w is None else found.w)

    def displacement(self, optimum: Optimum) -> Enclosure:
        return abs(self.values - self._optimal_values(optimum))[self.instance.weights > 0]


@dataclass(frozen=True)
class NuClaim(VariantClaim):
    """On one of the three problems of `proof.NuProblem`."""

    nu: float = 0.5
    levels: list[float] | None = None  # of a solver's point, which is in LIBSVM's units

    @cached_property
    def nu_problem(self) -> proof.NuProblem:
        return proof.NuProblem(self.fit.variant, self.instance, self.nu)

    @property
    def shrinkage(self) -> float:
        """From the model's c to LIBSVM's multipliers."""
        return 1.0

    def own_levels(self) -> list[float]:
        raise NotImplementedError

    @cached_property
    def objective_at_zero(self) -> Enclosure:
        levels = [level.middle for level in self.nu_problem.best_levels(np.zeros(self.instance.n))]
        return replace(self, c=0 * self.c, w=None, levels=levels).objective

    def decision(self, f: Any, levels: list[Any]) -> tuple[Any, Any]:
        """f + b for these levels, and the margin that it is measured in."""
        return f + (levels[1] - levels[0]) / 2, self.unit

    @cached_property
    def objective(self) -> Enclosure:
        f = self.function.values() * self.shrinkage
        norm = self.function.squared_norm() * self.shrinkage * self.shrinkage
        return self.nu_problem.objective(f, norm, self.levels or self.own_levels())

    def bounds(self, form: Formulation, found: Solution) -> tuple[float, VariantClaim]:
        scale = self.nu_problem.scale
        c = self.variant.instance.coefficients(found.alpha) * scale
        return self._bounds_from(c, None if found.w is None else found.w * scale)

    def optimum(self, digits: int, progress: Progress) -> Optimum:
        """On many rows, a model's own multipliers spare the solver if they bound it well."""
        is_first_try = digits < FULL_DIGITS and not self.reached_limit
        if self.instance.n > QUICK_ROWS and is_first_try:
            own = self._bracket(*self._bounds_from(self.c * self.shrinkage, None))
            if own.upper - own.lower <= NEAR / 2 * abs(own.upper):
                return own
        return super().optimum(digits, progress)

    def _bounds_from(self, c: Array, w: Any) -> tuple[float, VariantClaim]:
        c = np.clip(c, *self.nu_problem.box)
        best = self.nu_problem.best_levels(Function(self.instance, c, w).values().middle)
        point = replace(self, c=c, w=w, levels=[level.middle for level in best])
        return self.nu_problem.lower_bound(c), point

    def constraints(self) -> list[Check]:
        c, (least, most) = self.c * self.shrinkage, self.nu_problem.box
        beyond, room = np.maximum(least - c, c - most), AT_BOUND + BALANCE_DRIFT
        return [
            judge(
                "box", "each multiplier is within its bounds", beyond, room * self.instance.costs
            ),
            judge(
                "balance",
                "the multipliers add up as ν asks",
                self.nu_problem.infeasibility(c),
                2 * BALANCE_DRIFT * self.nu_problem.total,
            ),
        ]

    def displacement(self, optimum: Optimum) -> Enclosure:
        """For the optimal levels nearest to the model's. They move no further than f does."""
        counts = self.instance.weights > 0
        f = self._optimal_values(optimum, self.nu_problem.scale)
        levels = [
            Enclosure.around(np.clip(own, best.lower, best.upper), f.radius[counts].max())
            for own, best in zip(
                self.own_levels(), self.nu_problem.best_levels(f.middle), strict=True
            )
        ]
        values, margin = self.decision(f, levels)
        if (margin := Enclosure.of(margin)).lower <= 0:
            return Enclosure(0.0, math.inf)
        apart = abs(self.values * self._stored_over(margin) - values)[counts]
        return Enclosure(apart.lower / margin.upper, apart.upper / margin.lower)

    def _stored_over(self, margin: Enclosure) -> Any:
        """What LIBSVM divides f + b by before it stores them."""
        return 1.0

    @property
    def _with_mean_weight_one(self) -> Instance:
        """The variants take ν as a share of the rows, and LIBSVM as a share of their weight."""
        mean = self.instance.weights.mean()
        return vary(self.instance, weights=self.instance.weights / mean, C=self.instance.C * mean)


class NuSVRClaim(NuClaim):
    @cached_property
    def variant(self) -> variants.Variant:
        return variants.nu_svr(self._with_mean_weight_one, self.nu)

    def own_levels(self) -> list[float]:
        """The model does not keep ε, so it gets the best."""
        misses = np.abs(self.instance.y - self.values.middle)
        epsilon = -proof.quantiles(-misses, self.instance.costs, 2 * self.nu_problem.total).middle
        return [-self.b - epsilon, self.b - epsilon]


class OneClassClaim(NuClaim):
    at_zero, has_fixed_unit = 0.0, False

    @cached_property
    def variant(self) -> variants.Variant:
        return variants.one_class(self._with_mean_weight_one, self.nu)

    def own_levels(self) -> list[float]:
        return [-self.b]

    def decision(self, f: Any, levels: list[Any]) -> tuple[Any, Any]:
        return f - levels[0], levels[0]


class NuSVCClaim(NuClaim):
    """LIBSVM stores f + b over the margin ρ, which Σ αᵢ = ν Σ Cᵢ gives back."""

    at_zero, has_fixed_unit = 0.0, False

    @cached_property
    def variant(self) -> variants.Variant:
        scaled = self._with_mean_weight_one
        most = 2 * min(scaled.weights[scaled.y == side].sum() for side in (-1, 1)) / scaled.n
        return variants.nu_svc(
            scaled, min(self.nu, most) if self.nu < most * (1 + BALANCE_DRIFT) else self.nu
        )

    @property
    def shrinkage(self) -> float:
        return 1.0 if self.levels else 2 * self.nu_problem.total / float(np.abs(self.c).sum() or 1)

    def own_levels(self) -> list[float]:
        return [self.shrinkage * (1 - self.b), self.shrinkage * (1 + self.b)]

    def decision(self, f: Any, levels: list[Any]) -> tuple[Any, Any]:
        return f + (levels[1] - levels[0]) / 2, (levels[0] + levels[1]) / 2

    def displacement(self, optimum: Optimum) -> Enclosure:
        """However small ρ is, the optimal f/ρ has a mean hinge loss of at most ν."""
        costs, terms = self.instance.costs, Terms.of(self.instance)
        beyond = (terms.losses(terms.argument(self.values)) * costs).sum() / costs.sum() - self.nu
        apart = super().displacement(optimum)
        return Enclosure(max(np.max(apart.lower), beyond.lower), np.max(apart.upper))

    def _stored_over(self, margin: Enclosure) -> Any:
        return margin


def _check_size(instance: BaseInstance, what: str) -> None:
    if instance.n > MAX_CVXPY_ROWS:
        raise InputError(
            f"the optimum of {what} is found through cvxpy, which takes at most "
            f"{MAX_CVXPY_ROWS:,} rows a problem, not {instance.n:,}. Fit and audit on a sample."
        )


def on_its_variant(claim: ModelClaim) -> ModelClaim:
    """A claim as a reader made it, turned to the variant that its fit names."""
    fit, instance = claim.fit, claim.instance
    given = {field.name: getattr(claim, field.name) for field in fields(claim)}
    if fit.variant == "l1":
        return L1Claim(**given)
    sizes = np.abs(0.0 if claim.c is None else claim.c) / np.where(
        instance.weights, instance.weights, np.inf
    )
    if fit.variant == "hard_margin":
        given["instance"] = with_hard_margin(instance, 2 * np.max(sizes))
        return HardMarginClaim(**given)
    if (nu := fit.nu) is None:  # if the model is optimal for any ν, it is for this one
        bound = sizes.max() if fit.variant == "nu_svc" else instance.C
        nu = min(float(np.abs(claim.c).sum() / (bound * instance.weights.sum() or 1)), 1.0) or 1.0
        note = f"The file does not store ν. It is taken as {nu:.6g}, from the coefficients' sum."
        given["fit"] = replace(fit, notes=(*fit.notes, note))
    kinds = {"nu_svc": NuSVCClaim, "nu_svr": NuSVRClaim, "one_class": OneClassClaim}
    return kinds[fit.variant](**given, nu=nu)

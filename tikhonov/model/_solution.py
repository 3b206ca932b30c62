"""One plain solution type for every formulation and solver."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tikhonov._errors import InputError
from tikhonov.model._instance import BaseInstance, MulticlassInstance
from tikhonov.model._types import Array, Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """f = Σ cⱼ K(·, xⱼ) + b, with what its solver knew besides.

    Values are in the C-form, C Σ wᵢ V(yᵢ, f(xᵢ)) + ½‖f‖². What a formulation does not have is None.
    In the multicategory problem each array has one column a class.

    Attributes
    ----------
    objective, lambda_objective : float
        In the C-form and in the λ-form.
    c, b, w : array
        The function; w only where it was found on explicit features.
    alpha, zeta, xi : array or None
        The multipliers of the margins and of ξ ≥ 0, and the slacks.
    decision_values, support : array
        f(xᵢ), and the rows of the support vectors.
    status : str
        The solver's word.
    gap : float or None
        (upper − lower)/lower, of bounds on the optimum.
    """

    instance: BaseInstance = field(repr=False)
    formulation: str
    solver: str
    objective: float
    status: str = "optimal"  # the solver's word, which is not evidence
    gap: float | None = None  # relative duality gap, where the solver measures its own

    c: Array = field(repr=False)
    b: Any = 0.0  # a float; an Array in the multicategory problem
    decision_values: Array = field(repr=False)  # f(xᵢ), with b
    support: Indices = field(repr=False)  # the rows of the support vectors

    # The dual variable: y∘c under a classification loss, c itself under a regression loss.
    alpha: Array | None = field(default=None, repr=False)
    zeta: Array | None = field(default=None, repr=False)  # the multiplier of ξ ≥ 0
    xi: Array | None = field(default=None, repr=False)
    w: Array | None = field(default=None, repr=False)  # weights on the kernel's explicit features

    @property
    def lambda_objective(self) -> float:
        """The λ-form value, (1/n) Σ wᵢ V(yᵢ, f(xᵢ)) + λ‖f‖²."""
        return 2 * self.instance.lam * self.objective

    def decision_function(self, X: Any) -> Array:
        """f at new points. On a precomputed kernel, X holds K(x, xⱼ) for each training point."""
        if self.c is None:
            raise InputError(
                f"f is unknown: {self.formulation} does not say how it follows from the variables "
                "that it now has. Say so with form.declare(c=…, b=…), and solve again."
            )
        kernel, X = self.instance.kernel, self.instance.check_points(X)
        if self.w is None:
            return np.asarray(self.instance.expansion(self.c, X) + self.b)
        # Σ cⱼ K(x, xⱼ) cancels where ⟨w, Φ(x)⟩ does not.
        return np.asarray(kernel.sparse_features(X) @ self.w + self.b)

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels as they were given; under a regression loss, f itself."""
        f, classes = self.decision_function(X), self.instance.classes
        if classes is None:
            return f
        if isinstance(self.instance, MulticlassInstance):
            return np.asarray(classes[f.argmax(axis=1)])
        return np.asarray(classes[(f > 0).astype(int)])

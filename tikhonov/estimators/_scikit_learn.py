"""The native solver behind scikit-learn's interface."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from tikhonov._categories import Categories, encoded_frame, frame_categories, is_frame
from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov.estimators._training import train
from tikhonov.model import (
    RBF,
    Array,
    Loss,
    Matrix,
    Polynomial,
    Precomputed,
    built_in_losses,
    checked,
    resolve_loss,
)


@dataclass(kw_only=True, eq=False, repr=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    kernel: Any = "rbf"
    C: float = 1.0
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    intercept: bool = True
    rtol: float = 1e-9
    memory_mb: float = 1000
    max_seconds: float | None = None

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file that `tikhonov.Model.load` reads."""
        check_is_fitted(self)
        self.model_.save(path)

    @property
    def coef_(self) -> Array:
        """Under the linear kernel, w: a row a function."""
        check_is_fitted(self)
        if not self.model_.kernel.is_linear:
            raise AttributeError("coef_ exists only under the linear kernel")
        model, used = self.model_, self.model_.used_columns
        w = np.zeros((len(model.intercepts), model.columns))
        w[:, slice(None) if used is None else used] = model.coefficients.T
        return w

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        options = {"accept_sparse": "csr", "y_numeric": is_regressor(self)}
        if categories := frame_categories(X):
            validate_data(self, X, y, skip_check_array=True)
            X, y = check_X_y(encoded_frame(X, categories), y, estimator=self, **options)
        else:
            X, y = validate_data(self, encoded_frame(X, ()), y, **options)
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(y), sample_weight)
        weights = checked.sample_weights(sample_weight, len(y))
        if not is_regressor(self):
            check_classification_targets(y)
            weights = _with_class_weights(self.class_weight, y, weights)
        self._fit(X, y, weights, categories)
        return self

    def _fit(self, X: Matrix, y: NDArray[Any], weights: Array, categories: Categories) -> None:
        """Rows of weight zero are dropped first, so they count for nothing, not even a class."""
        kernel, loss = self._kernel(X, weights), _loss(self.loss, is_regressor(self))
        (n, columns), rows = X.shape, np.flatnonzero(weights)
        is_gram = getattr(kernel, "is_precomputed", False)  # a plain function has no such word
        if is_gram and columns != n:
            raise InputError(f"a precomputed kernel must be square, but its shape is {X.shape}.")
        if len(rows) < n:
            X = X[rows][:, rows] if is_gram else X[rows]
        problem = {"kernel": kernel, "C": self.C, "intercept": self.intercept, "loss": loss}
        training = train(
            X,
            y[rows],
            problem | {"weights": weights[rows]},
            rtol=self.rtol,
            memory_mb=self.memory_mb,
            max_seconds=self.max_seconds,
        )
        model = training.model
        self.model_ = replace(
            model,
            columns=columns,
            categories=categories,
            support=None if model.support is None else rows[model.support],
            feature_names=tuple(getattr(self, "feature_names_in_", ())),
        )
        if model.classes is not None:
            self.classes_ = model.classes
        self.support_ = rows[training.support]
        c = training.coefficients[training.support].T
        self.dual_coef_ = c.toarray() if c.shape[0] == 1 else c.tocsr()
        self.intercept_ = model.intercepts
        self.objective_, self.gap_ = training.objective, training.gap
        if training.status != "optimal":
            warnings.warn(f"{type(self).__name__} {training.status}", ConvergenceWarning, 3)

    def _decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        encoded = is_frame(X) or bool(self.model_.categories)  # the model checks those values
        X = validate_data(self, X, accept_sparse="csr", reset=False, skip_check_array=encoded)
        return self.model_.decision_function(X)

    def _kernel(self, X: Matrix, weights: Array) -> Any:
        if callable(self.kernel) or self.kernel == "linear":
            return self.kernel
        match self.kernel:
            case "poly":
                return Polynomial(self.degree, _gamma(self.gamma, X, weights), self.coef0)
            case "rbf":
                return RBF(_gamma(self.gamma, X, weights))
            case "precomputed":
                return Precomputed()
        raise InputError(
            "kernel must be 'rbf', 'linear', 'poly', 'precomputed', a tikhonov kernel or a "
            f"function, not {self.kernel!r}."
        )


@dataclass(kw_only=True, eq=False, repr=False)
class TikhonovClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """min C Σ wᵢ V(yᵢ, f(xᵢ)) + ½‖f‖², solved to a relative duality gap of `rtol`.

    With more than two classes, each pair is fitted on its own and votes. The defaults are those of
    scikit-learn's SVC, so unlike a tikhonov.Instance it has an intercept.

    Parameters
    ----------
    kernel : str, Kernel or callable
        "rbf", "linear", "poly" or "precomputed".
    C : float
    gamma : float, "auto" or "scale"
        Those mean 1/columns, and 1/(columns × the variance of X).
    degree, coef0 : int, float
        Of the polynomial kernel.
    intercept : bool
        Whether f has an unpenalised constant.
    rtol, memory_mb, max_seconds
        As for `tikhonov.fit`.
    loss : Loss or str
        "hinge", "squared_hinge" or "logistic".
    class_weight : dict or "balanced", optional

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    model_ : Model
        What predicts.
    support_ : array
        The rows of the support vectors.
    dual_coef_, intercept_ : array
        c at those rows, and b; a row for each pair of classes. With several pairs, c is sparse.
    objective_, gap_ : float
        Summed over the pairs, and the worst of their relative gaps.
    """

    loss: Loss | str = "hinge"
    class_weight: dict[Any, float] | str | None = None

    def decision_function(self, X: Any) -> Array:
        """f, positive for `classes_[1]`. With more classes, a score for each."""
        return self._decision_function(X)

    def predict(self, X: Any) -> NDArray[Any]:
        values = self.decision_function(X)
        return self.model_.predictions(values)


@dataclass(kw_only=True, eq=False, repr=False)
class TikhonovRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """min C Σ wᵢ V(yᵢ, f(xᵢ)) + ½‖f‖² for real targets.

    Parameters
    ----------
    kernel, C, gamma, degree, coef0, intercept, rtol, memory_mb, max_seconds
        As for `TikhonovClassifier`, whose attributes it has too, but for the classes.
    loss : Loss or str
        "square", "absolute", "epsilon_insensitive", "huber" or "pinball", with any parameter after
        a colon, as in "pinball:tau=0.9".
    """

    loss: Loss | str = "square"

    def predict(self, X: Any) -> Array:
        return self._decision_function(X)


def _loss(given: Loss | str, regression: bool) -> Loss:
    loss = resolve_loss(given)
    if loss.regression != regression:
        kind = "TikhonovRegressor" if loss.regression else "TikhonovClassifier"
        fitting = [name for name, one in built_in_losses().items() if one.regression == regression]
        raise InputError(f"the {loss.name} loss is for {kind}. Choose from {', '.join(fitting)}.")
    return loss


def _gamma(gamma: float | str, X: Matrix, weights: Array) -> float:
    if not isinstance(gamma, str):
        return gamma
    if gamma not in ("auto", "scale"):
        raise InputError(f"gamma must be a positive number, 'auto' or 'scale', not {gamma!r}.")
    variance = _variance(X, weights) if gamma == "scale" else 1.0
    return float(1 / (X.shape[1] * variance)) if variance else 1.0


def _variance(X: Matrix, weights: Array) -> float:
    """Of all the entries. A row of weight 2 counts as two rows, here too."""
    X, shares = checked.points(X), weights / weights.sum() / X.shape[1]
    mean = (shares @ X).sum()
    if sparse.issparse(X):
        return max(float((shares @ X**2).sum() - mean**2), 0.0)
    return float((shares @ (X - mean) ** 2).sum())


def _with_class_weights(class_weight: Any, y: NDArray[Any], weights: Array) -> Array:
    classes, codes = np.unique(y, return_inverse=True)
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
    else:
        factors = compute_class_weight(class_weight, classes=classes, y=y)
    if not (factors >= 0).all():
        raise InputError(f"class_weight must not be negative, but it is {class_weight!r}.")
    return checked.sample_weights(weights * factors[codes], len(y))

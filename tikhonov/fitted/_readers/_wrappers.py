"""Look inside pipelines, searches and the like for the estimators, and the rows that they saw."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from tikhonov._errors import InputError
from tikhonov.fitted._claim import ModelClaim
from tikhonov.fitted._readers._data import Data, positions_among
from tikhonov.fitted._readers._estimators import reader_for
from tikhonov.fitted._readers._matching import same_rows
from tikhonov.model import checked, points


class Part(NamedTuple):
    estimator: Any
    data: Data
    name: str
    from_copies: bool  # its rows came from copies of the transformers

    def claims(self) -> Iterator[ModelClaim]:
        for claim in reader_for(self.estimator)(self.estimator, self.data):
            yield replace(claim, name=self.name or claim.name)


def parts_of(model: Any, X: Any, y: Any, weights: Any, through_copies: bool) -> Iterator[Part]:
    model, steps = _unwrapped(model), []
    while isinstance(model, Pipeline):
        steps += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
        model = _unwrapped(model.steps[-1][1])
    if not isinstance(model, OneVsRestClassifier):
        reader_for(model)
    _require_fitted(model)
    seen = _rows_seen_in_fitting(steps, X, y) if through_copies and steps else None
    X = _transform(steps, X) if seen is None else seen
    if not isinstance(model, OneVsRestClassifier):
        data = Data.checked(X, y, weights)
        _require_its_columns(model, X, data)
        yield Part(model, data, "", seen is not None)
        return
    several = len(model.estimators_) > 1
    for k, estimator in enumerate(model.estimators_, 0 if several else 1):
        name = f"{model.classes_[k]} against the rest" if several else ""
        for part in parts_of(estimator, X, _is_class(model, y, k), weights, through_copies):
            yield part._replace(name=name, from_copies=part.from_copies or seen is not None)


def _is_class(model: Any, y: Any, k: int) -> Any:
    if model.multilabel_:
        Y = checked.dense(points(y, "y"))
        if Y.shape[1] != len(model.classes_):
            raise InputError(f"y must have {len(model.classes_)} targets, not {Y.shape[1]}.")
        return Y[:, k].astype(int)
    return (positions_among(model.classes_, y, np.size(y)) == k).astype(int)


def _unwrapped(model: Any) -> Any:
    """What a search or a choice of threshold holds. The threshold is no part of its problem."""
    name = type(model).__name__
    if isinstance(model, FrozenEstimator):  # it passes on its estimator's own `estimator_`
        return _unwrapped(model.estimator)
    if isinstance(model, FixedThresholdClassifier):
        return _unwrapped(getattr(model, "estimator_", model.estimator))
    if isinstance(model, TunedThresholdClassifierCV):
        _require_fitted(model)
        if not model.refit and model.cv != "prefit":
            raise InputError(f"this {name} saw only a part of its rows. Fit it with refit=True.")
        return _unwrapped(model.estimator_)
    if isinstance(model, BaseEstimator) and hasattr(model, "refit") and hasattr(model, "estimator"):
        if not hasattr(model, "best_estimator_"):
            raise InputError(f"this {name} holds no fitted model. Fit it, with refit=True.")
        return _unwrapped(model.best_estimator_)
    return model


def _require_fitted(estimator: Any) -> None:
    try:
        check_is_fitted(estimator, msg="this %(name)s is not fitted. Call its fit method first.")
    except NotFittedError as error:
        raise InputError(str(error)) from None


def _transform(transformers: list[Any], X: Any) -> Any:
    for step in transformers:
        try:
            X = step.transform(X)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            name = type(step).__name__
            raise InputError(f"the pipeline's {name} cannot transform X: {error}") from error
    return X


def _require_its_columns(estimator: Any, X: Any, data: Data) -> None:
    columns = getattr(estimator, "n_features_in_", data.X.shape[1])
    if columns != data.X.shape[1]:
        raise InputError(f"X has {data.X.shape[1]} columns, but the model takes {columns}.")
    names = zip(
        getattr(X, "columns", ()), getattr(estimator, "feature_names_in_", ()), strict=False
    )
    for position, (ours, its) in enumerate(names):
        if ours != its:
            raise InputError(f"X, column {position}: it is {ours!r}, but the model's is {its!r}.")


def _rows_seen_in_fitting(transformers: list[Any], X: Any, y: Any) -> Any | None:
    """What copies of the transformers pass on while they are fitted, if not their `transform`.

    A target encoder or a randomized PCA hands the estimator rows that it never makes again.
    """
    copies = [clone(step) for step in transformers]
    try:
        with warnings.catch_warnings(action="ignore"):
            seen = make_pipeline(*copies).fit_transform(X, y)
    except (TypeError, ValueError):  # so these are not the data that they were fitted to
        return None
    return None if same_rows(points(seen), points(_transform(copies, X))) else seen

"""Fitted models: scikit-learn's interface, and the model that is saved and predicts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tikhonov.estimators._model import Model

if TYPE_CHECKING:
    from tikhonov.estimators._scikit_learn import TikhonovClassifier, TikhonovRegressor

__all__ = ["Model", "TikhonovClassifier", "TikhonovRegressor"]


def __getattr__(name: str) -> Any:
    """Importing scikit-learn takes a second, which a saved model should not have to wait for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}._scikit_learn"), name)

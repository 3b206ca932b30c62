"""How well predictions match the labels that came with the data."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tikhonov.estimators._model import Model


def scores(model: Model, predictions: NDArray[Any], y: NDArray[Any]) -> dict[str, float]:
    if model.classes is None:
        return {"rmse": math.hypot(*((predictions - y) / math.sqrt(len(y))).tolist())}
    classes = model.classes
    # One word among the labels makes them all words, in one file and not in another.
    if (y.dtype.kind in "OU") != (classes.dtype.kind in "OU"):
        predictions, y, classes = (labels.astype(str) for labels in (predictions, y, classes))
    return {
        "accuracy": float(np.mean(predictions == y)),
        "unknown_labels": int(np.isin(y, classes, invert=True).sum()),
    }

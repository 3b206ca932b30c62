"""A primal for −f has the optimal value of the one for f, so only its variables can tell."""

from collections.abc import Iterator

import numpy as np

from tikhonov.model import Array
from tikhonov.report import Check, Status
from tikhonov.trials._formulation._trial import ValueTrial

# Functions agree only to the square root of the gap, and a sign is all that is asked of them.
SAME_FUNCTION = 1e-2


def check_sign(trials: list[ValueTrial]) -> Iterator[Check]:
    if any(trial.outcome != "hit" or trial.proven is None for trial in trials):
        return
    # Only on the linear kernel can both w and c be read. A factor of K may flip one here or there.
    readable = [t for t in trials if t.instance.kernel.is_linear] or trials
    telling = [trial for trial in readable if np.abs(_f(trial)).max() > SAME_FUNCTION]
    if telling and all(_is_primal(trial) and _signs_of_f(trial) == {-1} for trial in telling):
        yield Check(
            "sign of f",
            Status.INCONCLUSIVE,
            formula="a variable holds w or c, not its negative",
            detail="The optimal value is right, but the variable that holds w or c comes out as "
            "the negative of the optimal one, so Xw or Kc predicts backwards. Check the sign of "
            "f in the loss: the margin is y f(x), and the residual y − f(x).",
        )


def _is_primal(trial: ValueTrial) -> bool:
    return trial.problem is not None and trial.problem.minimises == (trial.value > 0)


def _f(trial: ValueTrial) -> Array:
    """The optimal f on the data, without the intercept."""
    return np.asarray(trial.proven.solution.decision_values - trial.proven.solution.b)


def _signs_of_f(trial: ValueTrial) -> set[int]:
    """+1 if some variable, read as c or as w, gives the optimal f; −1 if one gives −f."""
    assert trial.problem is not None
    instance, f = trial.instance, _f(trial)
    maps = [instance.K, instance.X] if instance.kernel.is_linear else [instance.K]
    values = [np.ravel(v.value) for v in trial.problem.written.variables() if v.value is not None]
    return {
        sign
        for sign in (1, -1)
        for A in maps
        for v in values
        if len(v) == A.shape[1]
        and np.linalg.norm(sign * A @ v - f) < SAME_FUNCTION * np.linalg.norm(f)
    }

"""The problems that people solve when they mean another: the candidates of every diagnosis."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tikhonov.model import Instance, Linear, Precomputed, built_in_losses, vary

Change = Callable[[Instance], Instance]

# A candidate must predict what was seen to this share of how far that is from right.
SHARE_OF_THE_MISS = 1e-2

# Large enough for a hard margin on small separable instances.
HARD_MARGIN_C = 1e12

_CONSTANTS = "Check the constants: C Σ V + ½‖f‖², or (1/n) Σ V + λ‖f‖², with C = 1/(2λn)."
_OTHER_C: dict[str, Callable[[Instance], float]] = {
    f"for 2C. {_CONSTANTS}": lambda i: 2 * i.C,
    f"for C/2. {_CONSTANTS}": lambda i: i.C / 2,
    f"for 4C. {_CONSTANTS}": lambda i: 4 * i.C,
    f"for C/4. {_CONSTANTS}": lambda i: i.C / 4,
    "for C/n: a mean stands where a sum belongs.": lambda i: i.C / i.n,
    "for nC: a sum stands where a mean belongs.": lambda i: i.C * i.n,
    "for C = 1, not for the instance's C.": lambda i: 1.0,
    f"for 1/C. {_CONSTANTS}": lambda i: 1 / i.C,
    f"for C². {_CONSTANTS}": lambda i: i.C**2,
    f"with C and λ mixed up. {_CONSTANTS}": lambda i: i.lam,
}


class Neighbour(NamedTuple):
    key: str  # for programs; docs/check.md lists them
    text: str  # what follows "the optimum"
    change: Change
    advice: str = ""  # for the author of a formulation


def neighbours(example: Instance) -> Iterator[Neighbour]:
    yield hard_margin(HARD_MARGIN_C)
    for text, rule in _OTHER_C.items():
        yield Neighbour("C", text, _with_C(rule))
    if example.intercept:
        yield Neighbour("intercept", "of the problem without an intercept.", _with(intercept=False))
    else:
        text, advice = "of the problem with an intercept.", "If that is meant, pass intercept=True."
        yield Neighbour("intercept", text, _with(intercept=True), advice)
    text = "with a penalised intercept, that is, for K + 1."
    yield Neighbour("penalised intercept", text, _with_gram(lambda i: i.K + 1, intercept=False))
    yield Neighbour("weights", "with unit weights: the weights are ignored.", _with(weights=None))
    yield Neighbour("weights", "with the weights squared.", lambda i: vary(i, weights=i.weights**2))
    text = "with the weights scaled to mean 1."
    yield Neighbour("weights", text, lambda i: vary(i, weights=i.weights / i.weights.mean()))
    text = "for the linear kernel, whatever the instance's kernel is: X is used as the features."
    advice = 'If that is meant, pass kernels="linear"; else use instance.K.'
    yield Neighbour("kernel", text, _with(kernel=Linear()), advice)
    if not example.loss.regression:
        text = "with K in place of Q = diag(y) K diag(y): the quadratic term lacks the labels."
        yield Neighbour("K for Q", text, _with_gram(lambda i: i.Q))
    for name, kind in built_in_losses().items():
        if kind() != example.loss and kind.regression >= example.loss.regression:
            advice = f'If that is meant, pass loss="{kind()}".'
            yield Neighbour("loss", f"for the {name} loss.", _with(loss=kind()), advice)
    for text, factor in {"2 gamma": 2.0, "gamma/2": 0.5}.items():
        yield Neighbour("kernel", f"with {text} in the kernel.", _with_gamma_times(factor))
    yield from (ridge(10.0**-power) for power in range(11))


def hard_margin(C: float) -> Neighbour:
    """As a problem whose C is too large to matter."""
    text = "with a hard margin: nothing bounds α, or there is no slack."
    return Neighbour("hard margin", text, lambda i: i.with_C(C))


def ridge(size: float) -> Neighbour:
    change = _with_gram(lambda i: i.K + size * np.eye(i.n))
    text = f"with a ridge of {size:.4g} added to K."
    return Neighbour("ridge", text, change, "Use cp.psd_wrap(K), and no ridge.")


def _with(**changes: Any) -> Change:
    return lambda i: vary(i, **changes)


def _with_C(rule: Callable[[Instance], float]) -> Change:
    return lambda i: i.with_C(rule(i))


def _with_gram(rule: Callable[[Instance], Any], **changes: Any) -> Change:
    return lambda i: vary(i, X=rule(i), kernel=Precomputed(), **changes)


def _with_gamma_times(factor: float) -> Change:
    def change(instance: Instance) -> Instance:
        kernel: Any = instance.kernel
        if not hasattr(kernel, "gamma"):
            return instance
        return vary(instance, kernel=dataclasses.replace(kernel, gamma=factor * kernel.gamma))

    return change

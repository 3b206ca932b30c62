"""The package's losses in exact arithmetic: their own formulas, run on SymPy's symbols."""

import copy
import dataclasses
import math
from types import SimpleNamespace
from typing import Any

import sympy as sp

from derivations.machine.reals import pos
from tikhonov import Loss

ATOMS = SimpleNamespace(
    abs=sp.Abs,
    entr=lambda t: 0 if t == 0 else -t * sp.log(t),
    exp=sp.exp,
    huber=lambda t, M=1: sp.Piecewise((t**2, abs(t) <= M), (2 * M * abs(t) - M**2, True)),
    log=sp.log,
    logistic=lambda t: sp.log(1 + sp.exp(t)),
    maximum=sp.Max,
    pos=pos,
    sqrt=sp.sqrt,
    square=lambda t: t**2,
)


class ExactLoss:
    """φ, φ* and the rest of a loss, with each parameter exact, or the symbol given for it."""

    def __init__(self, loss: Loss, **symbols: Any) -> None:
        self.loss = copy.copy(loss)
        for name, value in dataclasses.asdict(loss).items():
            if isinstance(value, float):
                object.__setattr__(self.loss, name, symbols.get(name, sp.Rational(value)))

    def value(self, t: Any) -> Any:
        return _exact(self.loss.value(t, ATOMS))

    def conjugate(self, s: Any) -> Any:
        return _exact(self.loss.conjugate(s, ATOMS))

    def pieces(self, t: Any) -> dict[str, Any]:
        return {name: _exact(piece) for name, piece in self.loss.pieces(t).items()}

    def derivatives(self, t: Any) -> list[Any]:
        return [_exact(derivative) for derivative in self.loss.derivatives(t, ATOMS) or ()]

    @property
    def slopes(self) -> list[Any]:
        """The ends of the conjugate's domain; None where it has no end."""
        return [None if math.isinf(end) else sp.Rational(end) for end in self.loss.slopes]

    def is_slope(self, s: Any) -> Any:
        least, greatest = self.slopes
        return sp.And(least is None or s >= least, greatest is None or s <= greatest)


def _exact(expression: Any) -> Any:
    expression = sp.sympify(expression)
    return expression.xreplace({x: sp.Rational(x) for x in expression.atoms(sp.Float)})

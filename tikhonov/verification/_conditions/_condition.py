"""A condition is its formula, and the tolerance that it is held to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tikhonov.model import Claim, Enclosure
from tikhonov.report import Check, Status
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._quantities import Quantities
from tikhonov.verification._judge import judge

Residual = Callable[[Quantities], Enclosure]
Tolerance = Callable[[Budget], Any]


@dataclass(frozen=True)
class Condition:
    """`residual` is at most zero where the condition holds."""

    name: str
    formula: str
    residual: Residual
    within: Tolerance
    defined: Callable[[Claim], bool] = lambda claim: False  # it then holds by definition

    def check(self, exact: Quantities, doubted: Quantities) -> Check:
        """Pass if the exact numbers do. Fail only if all numbers within their rounding do."""
        residual, tolerance = self.residual(exact), self.within(exact.budget)
        check = judge(self.name, self.formula, residual, tolerance)
        if check.status == Status.PASS:
            return replace(check, by_definition=self.defined(exact.claim))
        both = Enclosure(self.residual(doubted).lower, residual.upper)
        return judge(self.name, self.formula, both, tolerance)


def condition(
    name: str, formula: str, within: Tolerance, defined: Callable[[Claim], bool] = lambda _: False
) -> Callable[[Residual], Condition]:
    return lambda residual: Condition(name, formula, residual, within, defined)


def GAP(budget: Budget) -> float:
    return budget.gap


def RTOL(budget: Budget) -> float:
    return budget.rtol


def MULTIPLIER(budget: Budget) -> float:
    return budget.rtol * budget.multiplier

"""A page is a list of steps. A step is a claim, how far it is proven, and the check."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

import derivations

Check = Callable[[], None]

# A matrix identity in a symbolic n, or a statement about one point for all real values.
EVERY_N = "every n"


def fixed(n: int) -> str:
    """Exact arithmetic on that many points."""
    return f"n = {n}, exact"


def sampled(n: int) -> str:
    """Floating point on that many points: evidence, not proof."""
    return f"n = {n}, sampled"


class StepFailed(Exception):
    """A claim is false, or could not be decided."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise StepFailed(otherwise)


@dataclass(frozen=True)
class Step:
    name: str
    claim: str
    scope: str
    check: Check


@dataclass(frozen=True)
class Page:
    module: str
    steps: list[Step] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    def step(self, claim: str, scope: str = EVERY_N) -> Callable[[Check], Check]:
        """Make the decorated function a step."""

        def register(check: Check) -> Check:
            self.steps.append(Step(check.__name__, claim, scope, check))
            return check

        return register

    def case(
        self, label: str, claim: str, check: Callable[[Any], None], of: Any, scope: str = EVERY_N
    ) -> None:
        """Add `check(of)` as a step: one row of a table."""
        name = f"{check.__name__}[{label}]"
        self.steps.append(Step(name, f"{label}: {claim}", scope, partial(check, of)))


def page_names() -> list[str]:
    """The pages in reading order."""
    modules = [module.name for module in pkgutil.iter_modules(derivations.__path__)]
    return [*sorted(name for name in modules if name.startswith("step")), "errata"]


def load_page(name: str) -> Page:
    page: Page = import_module(f"derivations.{name}").page
    return page

"""What a report holds: checks, and what they were made on."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import metadata


class Verdict(StrEnum):
    VERIFIED = "verified"  # every check passed
    REFUTED = "refuted"  # wrong beyond what rounding or a solver's tolerance explains
    INCONCLUSIVE = "inconclusive"  # not accurate enough to tell; the checks say why


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Check:
    """One named statement, with its worst residual and the tolerance at that place."""

    name: str
    status: Status
    value: float | None = None
    tolerance: float | None = None
    formula: str = ""
    formulation: str | None = None
    solver: str | None = None
    rows: tuple[int, ...] = ()  # the offending rows, from 0, worst first
    detail: str = ""  # unless it passed: the cause, and what to try
    by_definition: bool = False  # it holds by how a quantity was defined, so it is no evidence

    def __str__(self) -> str:
        whose = ", ".join(filter(None, (self.formulation, self.solver)))
        text = f"{self.name} ({whose})" if whose else self.name
        text += f": {self.status}"
        if self.value is not None and self.tolerance is not None:
            text += f", {self.value:.2g} against a tolerance of {self.tolerance:.2g}"
        if self.rows:
            shown = [*self.rows[:5], "…"] if len(self.rows) > 5 else self.rows
            text += f", rows {', '.join(map(str, shown))}"
        return f"{text}. {self.detail}".rstrip()


@dataclass(frozen=True)
class Result:
    """One cell of the formulation × solver table."""

    formulation: str
    solver: str
    objective: float | None  # C-form; None if the solver gave no answer
    lambda_objective: float | None = None
    digits: float | None = None  # of the objective, proven right
    status: str = ""  # the solver's word
    outcome: str = "pass"  # a Status, or "skipped" if the solver cannot take the problem's cones
    formula: str = ""
    detail: str = ""


@dataclass(frozen=True)
class PrintedBracket:
    """Proven bounds on the optimum, as decimal strings rounded outward."""

    lower: str
    upper: str
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Points:
    """The data as one solution sees them, a value a row."""

    formulation: str
    margins: tuple[float | None, ...]  # y f(x); under a regression loss, y − f(x)
    alpha: tuple[float | None, ...]
    support: tuple[int, ...]
    groups: dict[str, tuple[int, ...]]  # under the hinge loss: "outside", "on" and "inside"

    def __post_init__(self) -> None:
        if not set(self.support).union(*self.groups.values()) <= set(range(len(self.margins))):
            raise ValueError("a group has a row that the points do not have")


def installed_versions(*others: str) -> dict[str, str]:
    names = ("tikhonov-svm", "cvxpy", "clarabel", "ecos", "osqp", "numpy", "scipy", *others)
    return {name: _version(name) for name in names}


@cache  # a process keeps the code that it first imported
def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "not installed"

"""The report: checks and what they were made on, as data that can be stored."""

import json
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, TypedDict

import msgspec

from tikhonov._errors import InputError
from tikhonov._files import PathLike, check_format, read_versioned_json, write_atomically
from tikhonov.model import Solution
from tikhonov.report._findings import (
    Check,
    Points,
    PrintedBracket,
    Result,
    Status,
    Verdict,
    installed_versions,
)

REPORT_FORMAT = 1

# The fields that are stored under their own names.
_STORED = (
    "kind",
    "instance",
    "rtol",
    "bracket",
    "checks",
    "points",
    "notes",
    "details",
    "versions",
)


class VerificationError(AssertionError):
    """The verdict was not "verified"."""

    def __init__(self, report: "Report") -> None:
        super().__init__(report)  # its text is the report's
        self.report = report


@dataclass(frozen=True, repr=False)
class Report:
    """Checks, and what they were made on. The verdict follows from the checks alone.

    Attributes
    ----------
    verdict : str
        "verified", "refuted" or "inconclusive".
    checks : tuple of Check
        Each has a ``name``, a ``status``, a ``value``, a ``tolerance`` and the ``rows`` that fail.
    details : dict
        What is particular to the function that made it, such as a counterexample.
    notes : tuple of str
        What was assumed or left out.
    """

    checks: tuple[Check, ...]
    kind: str = "verify"  # the function that made it
    instance: dict[str, Any] = field(default_factory=dict)  # see Instance.describe
    rtol: float | None = None
    results: tuple[Result, ...] = ()
    bracket: PrintedBracket | None = None
    points: Points | None = None
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)  # JSON values, particular to the kind
    versions: dict[str, str] = field(default_factory=installed_versions)
    # The solutions that were judged. They hold the data, so they are not stored.
    solutions: tuple[Solution, ...] = field(default=(), compare=False)

    @property
    def verdict(self) -> Verdict:
        if self.checks_with(Status.FAIL):
            return Verdict.REFUTED
        return Verdict.INCONCLUSIVE if self.troubled or not self.checks else Verdict.VERIFIED

    @property
    def troubled(self) -> list[Check]:
        """The checks that did not pass, failures first."""
        return self.checks_with(Status.FAIL) + self.checks_with(Status.INCONCLUSIVE)

    @property
    def other_notes(self) -> list[str]:
        """The notes, less what the diagnosis has said."""
        return [note for note in self.notes if note not in (self.details.get("diagnosis") or "")]

    def explain(self) -> str:
        """The verdict, the cause, each check that did not pass, and the notes."""
        # A cause that several checks share is said once, after the last of them.
        troubled = [
            replace(check, detail="As below.")
            if after and check.detail and after.detail == check.detail
            else check
            for check, after in zip_longest(self.troubled, self.troubled[1:])
        ]
        passed = len(self.checks_with(Status.PASS))
        headline = f"{self.verdict}: {passed} of {len(self.checks)} checks passed"
        headline += f"; {figure}" if (figure := self.details.get("figure")) else ""
        derived = self.details.get("duals", {}).get("derived")
        dual = derived and "\n    ".join(["The derived dual, in your variables:", *derived])
        lines = filter(None, (self.details.get("diagnosis"), *troubled, dual, *self.other_notes))
        return "\n".join([headline, *(f"  {line}" for line in lines)])

    def checks_with(self, status: Status) -> list[Check]:
        return [check for check in self.checks if check.status == status]

    def raise_for_verdict(self) -> None:
        """Raise VerificationError, an AssertionError, unless the verdict is "verified"."""
        if self.verdict != Verdict.VERIFIED:
            raise VerificationError(self)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: a number that is not finite becomes None."""
        content = {"format": REPORT_FORMAT, "verdict": self.verdict}
        content |= {name: getattr(self, name) for name in _STORED}
        content["solutions"] = [result for result in self.results if result.objective is not None]
        content["unsolved"] = [result for result in self.results if result.objective is None]
        text = json.dumps(content, default=lambda x: x.tolist() if hasattr(x, "dtype") else vars(x))
        return dict(json.loads(text, parse_constant=lambda _: None))

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Report":
        """The inverse of `to_dict`."""
        check_format(content, "report", REPORT_FORMAT, "this")
        try:
            results = [*content["solutions"], *content["unsolved"]]
            report = msgspec.convert({k: content[k] for k in _STORED} | {"results": results}, cls)
            msgspec.convert(report.instance, _Instance)
            msgspec.convert(report.details, _Details)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"this is not a whole report: {error!r}.") from error
        if content.get("verdict") != report.verdict:
            raise InputError("the report was altered: its verdict does not follow from its checks.")
        return report

    def save(self, path: PathLike) -> None:
        write_atomically(path, json.dumps(self.to_dict(), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "Report":
        return cls.from_dict(read_versioned_json(path, "report", REPORT_FORMAT))

    def to_html(self) -> str:
        """One self-contained page."""
        from tikhonov.render import html_page

        return html_page(self)

    def to_latex(self) -> str:
        """The table of solutions, as a LaTeX tabular."""
        from tikhonov.render import latex_table

        return latex_table(self)

    def _repr_html_(self) -> str:
        from tikhonov.render import html_fragment

        return html_fragment(self)

    def __repr__(self) -> str:
        return self.explain()


class _Instance(TypedDict, total=False):
    """A stored report may come from anyone. This is what is shown of its free-form parts."""

    n: int
    columns: int
    C: float | None
    lam: float | None
    kernel: dict[str, Any]
    loss: str
    classes: list[str] | None


class _Data(TypedDict, total=False):
    name: str
    label_name: str | None
    feature_names: list[str]
    notes: list[str]


class _Duals(TypedDict):
    yours: list[str]
    derived: list[str]


class _Details(TypedDict, total=False):
    diagnosis: str | None
    problem: str | None
    caveat: str | None
    figure: str | None
    data: _Data
    duals: _Duals
    variables: dict[str, dict[str, str]]

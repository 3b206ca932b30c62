"""A cvxpy parameter that both builders have is varied too, or 1/γ for γ would pass at γ = 1."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any

import cvxpy as cp

from tikhonov.model import Progress
from tikhonov.report import Check, Report, Status
from tikhonov.symbols import as_problem
from tikhonov.trials._builder import Builder, build
from tikhonov.trials._cases._chosen import BuilderCase
from tikhonov.trials._formulation._on_trial import FormulationOnTrial
from tikhonov.trials._formulation._trial import ValueTrials
from tikhonov.trials._loop import SMALL, literal, run_trials

# Its range is not declared, so it moves little. A value at the end of its range has one side in
# it, so only a miss on both sides counts.
SHARES = 0.75, 1.25

VARIED = "The parameter {}, which both builders have, was varied too."
ALONE = "Not varied, as only one of the builders has it: the parameter {}."
SHARED = "Both builders have the parameter {}. They agree at its value {}, but not here, at {}."
NOT_SHARED = (
    "Both builders have a parameter {0}, and they agree at its value {1}, but not at {2}. That "
    "refutes the builder if it is one parameter, and no other depends on it. Declare {0} in "
    "`given`, or give both the very same cp.Parameter."
)


def with_parameters_varied(
    report: Report, attempt: ValueTrials, cases: Mapping[str, BuilderCase], progress: Progress
) -> Report:
    """The report, or one that overturns it."""
    if report.verdict != "verified" or attempt.against is None:
        return report
    hits = {k: cases[k] for k, outcome in report.details["battery"].items() if outcome == "hit"}
    if not hits:
        return report
    ours, theirs = (_fixed_scalars(each, hits) for each in (attempt.builder, attempt.against))
    small = {name: case for name, case in hits.items() if case.size <= SMALL} or hits
    is_all_shared = {id(p) for p in ours.values()} == {id(p) for p in theirs.values()}
    if alone := sorted(ours.keys() ^ theirs.keys()):
        report = replace(report, notes=(*report.notes, ALONE.format(", ".join(alone))))
    for name in (name for name in ours if name in theirs):
        pair, before = (ours[name], theirs[name]), float(ours[name].value)
        if before != theirs[name].value:
            continue
        found = None
        for value in _other_values(ours[name]):
            with _held(pair, value):
                builders = (_with_value(b, name, value) for b in (attempt.builder, attempt.against))
                varied = replace(attempt, builder=next(builders), against=next(builders))
                found = run_trials(
                    FormulationOnTrial(varied, is_drawn=True, seeks_a_cause=False), small, progress
                )
            if found.verdict != "refuted":
                found = None
                break
        if found is None:
            report = replace(report, notes=(*report.notes, VARIED.format(name)))
        elif is_all_shared:
            return _refuted(found, name, before, value)
        else:
            detail = NOT_SHARED.format(name, literal(before), literal(value))
            doubt = Check("parameters", Status.INCONCLUSIVE, detail=detail)
            return replace(report, checks=(*report.checks, doubt), notes=())
    return report


def _fixed_scalars(builder: Builder, cases: Mapping[str, BuilderCase]) -> dict[str, Any]:
    """The parameters that no case has varied, by name."""

    def scalars(case: BuilderCase) -> dict[str, tuple[cp.Parameter, float]]:
        problem = build(builder, case, "The builder")
        declared = vars(problem.built.roles).values() if problem.declares_its_form else ()
        own = (p for p in problem.written.parameters() if not any(p is role for role in declared))
        return {p.name(): (p, float(p.value)) for p in own if not p.shape}

    first, *others = cases.values()
    found = scalars(first)
    for there in map(scalars, others if found else ()):
        found = {k: pair for k, pair in found.items() if k in there and there[k][1] == pair[1]}
    return {name: parameter for name, (parameter, _) in found.items()}


def _other_values(parameter: Any) -> list[float]:
    value = float(parameter.value)
    values = [value * share if value else share - 1 for share in SHARES]
    return [each for each in values if parameter.project(each) == each]


@contextmanager
def _held(parameters: tuple[cp.Parameter, ...], value: float) -> Iterator[None]:
    before = parameters[0].value
    try:
        for parameter in parameters:
            parameter.value = value
        yield
    finally:
        for parameter in parameters:
            parameter.value = before


def _with_value(builder: Builder, name: str, value: float) -> Builder:
    """For a builder that makes its parameter anew at each call."""

    @wraps(builder)
    def varied(*arguments: Any, **data: Any) -> Any:
        built = builder(*arguments, **data)
        for parameter in as_problem(built, "the builder").parameters():
            if parameter.name() == name:
                parameter.value = value
        return built

    return varied


def _refuted(report: Report, name: str, before: float, value: float) -> Report:
    cause = SHARED.format(name, literal(before), literal(value))
    old = report.details["counterexample"]["code"]
    code = f"{old}\n# with the parameter {name!a} at {literal(value)}"
    example = report.details["counterexample"] | {"parameters": {name: value}, "code": code}
    details = report.details | {"counterexample": example, "diagnosis": cause}
    return replace(report, details=details, notes=(cause, f"The counterexample:\n{code}"))

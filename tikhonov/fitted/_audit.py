"""`audit`: read a fitted model against its data, judge each problem that it solves, and report."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tikhonov._errors import InputError, SolverError
from tikhonov.fitted._causes import Finding
from tikhonov.fitted._claim import ModelClaim, NotSeparable, OtherData
from tikhonov.fitted._readers._data import Data
from tikhonov.fitted._readers._file_readers import Settings, read_file
from tikhonov.fitted._readers._model_files import ModelFile
from tikhonov.fitted._summary import report_on
from tikhonov.model import Progress, checked, silent
from tikhonov.report import Check, Report, Status, Verdict


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    rtol: float | None = None,
    C: float | None = None,
    class_weight: Mapping[Any, float] | None = None,
    epsilon: float | None = None,
    tol: float | None = None,
    free_intercept: bool = False,
    nu: float | None = None,
    progress: Progress = silent,
) -> Report:
    """Judge a fitted model against the proven optimum of the problem that it really solves.

    It is verified if its objective is within 1% of the optimum, or its decision values are within
    1% of the margin of the optimal ones, and no fact refutes it. If the optimal f is small, both
    are measured against that f.

    Parameters
    ----------
    model : estimator or path
        A fitted SVM, KernelRidge or LogisticRegression of scikit-learn, alone or in a Pipeline or a
        search; or a model file of LIBSVM or LIBLINEAR.
    X, y, sample_weight : array
        What it was fitted to.
    rtol : float, optional
        Judge by the objective alone, to this relative distance.
    C, class_weight, epsilon, tol, nu, free_intercept : optional
        Training settings that a model file does not store. The last is LIBLINEAR's -R.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Report
        ``details["diagnosis"]`` is a cause that was tested, or None.
    """
    if rtol is not None:
        rtol = checked.positive(rtol, "rtol")
    settings = Settings(C, class_weight, epsilon, tol, free_intercept, nu)
    if isinstance(model, str | os.PathLike):
        model = ModelFile.read(model)
    if isinstance(model, ModelFile):
        data = Data.checked(X, y, sample_weight)
        return _report(model.kind, read_file(model, data, settings), data.X.shape, rtol, progress)
    if settings != Settings():
        raise InputError(
            "C, class_weight, epsilon, nu, tol and free_intercept are for model files. An "
            "estimator keeps its own; to ask for more accuracy than its tol, pass rtol."
        )
    from tikhonov.fitted._readers._wrappers import parts_of

    def report_through(parts: list[Any]) -> Report:
        claims = (claim for part in parts for claim in part.claims())
        name, shape = type(parts[0].estimator).__name__, parts[0].data.X.shape
        return _report(name, claims, shape, rtol, progress)

    report = report_through(list(parts_of(model, X, y, sample_weight, through_copies=False)))
    if report.details["cause"] not in ("other data", "other problem"):
        return report
    parts = list(parts_of(model, X, y, sample_weight, through_copies=True))
    if not any(part.from_copies for part in parts):
        return report
    cause = "The pipeline's transformers give other rows while they are fitted than afterwards"
    second = report_through(parts)
    if second.verdict == Verdict.VERIFIED:
        return replace(second, notes=(*second.notes, f"{cause}; copies were fitted to get them."))
    advice = (
        "Copies did not give rows that the model fits. Keep the output of fit_transform, and audit "
        "the last step on that."
    )
    finding = Finding("pipeline", f"{cause}.", advice)
    return _unread(report.details["model"], report.instance, Status.INCONCLUSIVE, finding, rtol)


def _report(
    model: str, claims: Iterable[ModelClaim], shape: Any, rtol: float | None, progress: Progress
) -> Report:
    status = Status.FAIL
    try:
        return report_on(list(claims), shape, rtol, progress)
    except OtherData as error:
        diagnosis = f"The model was fitted to other data: {error}."
        finding = Finding("other data", diagnosis, "Pass the training rows, scaled as then.")
    except NotSeparable as error:
        diagnosis = f"There is no hard margin: {error}"
        finding = Finding("not separable", diagnosis, "Give C a finite value.")
    except SolverError as error:
        status, finding = Status.INCONCLUSIVE, Finding("rounding", None, f"No proof: {error}")
    return _unread(model, {"n": shape[0], "columns": shape[1]}, status, finding, rtol)


def _unread(
    model: str, instance: dict[str, Any], status: Status, finding: Finding, rtol: float | None
) -> Report:
    """The report on a model whose problem or its optimum is not at hand."""
    check = Check("training data", status, detail=str(finding))
    details = {"model": model, "cause": finding.cause, "diagnosis": finding.diagnosis}
    return Report((check,), "audit", instance, rtol, details=details | {"problems": []})

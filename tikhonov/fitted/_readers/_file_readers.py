"""Read a model file against the data. What it does not store is given, inferred or assumed."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.fitted._claim import Fit, GradientNorm, KktViolation, ModelClaim, OtherData
from tikhonov.fitted._readers._data import Data
from tikhonov.fitted._readers._matching import find_support, numbered_support
from tikhonov.fitted._readers._model_files import ModelFile
from tikhonov.fitted._readers._problems import by_pair, claims_of, kernel_named, loss_named
from tikhonov.fitted._readers._unstored import infer_costs, infer_epsilon
from tikhonov.model import Array, Indices, Matrix, checked

# LIBSVM once printed rho and gamma to six digits, too few to repeat its stopping test.
OLD_DIGITS = 6

# For each kind of model: its loss, its default tolerance, and scikit-learn's copy of its solver.
KINDS = {
    "c_svc": ("hinge", 0.001, "svm:SVC"),
    "epsilon_svr": ("epsilon_insensitive", 0.001, "svm:SVR"),
    "nu_svc": ("hinge", 0.001, "svm:NuSVC"),
    "nu_svr": ("epsilon_insensitive", 0.001, "svm:NuSVR"),
    "one_class": ("epsilon_insensitive", 0.001, "svm:OneClassSVM"),
    "MCSVM_CS": ("hinge", 0.1, "svm:LinearSVC"),
    "L1R_L2LOSS_SVC": ("squared_hinge", 0.01, "svm:LinearSVC"),
    "L1R_LR": ("logistic", 0.01, "linear_model:LogisticRegression"),
    "L2R_LR": ("logistic", 0.01, "linear_model:LogisticRegression"),
    "L2R_LR_DUAL": ("logistic", 0.1, "linear_model:LogisticRegression"),
    "L2R_L1LOSS_SVC_DUAL": ("hinge", 0.1, "svm:LinearSVC"),
    "L2R_L2LOSS_SVC": ("squared_hinge", 0.01, "svm:LinearSVC"),
    "L2R_L2LOSS_SVC_DUAL": ("squared_hinge", 0.1, "svm:LinearSVC"),
    "L2R_L1LOSS_SVR_DUAL": ("epsilon_insensitive", 0.1, "svm:LinearSVR"),
    "L2R_L2LOSS_SVR": ("squared_epsilon_insensitive", 0.0001, "svm:LinearSVR"),
    "L2R_L2LOSS_SVR_DUAL": ("squared_epsilon_insensitive", 0.1, "svm:LinearSVR"),
}
WITH_NU = ("nu_svc", "nu_svr", "one_class")
VARIANTS = {"MCSVM_CS": "crammer_singer", "L1R_L2LOSS_SVC": "l1", "L1R_LR": "l1"}
AUDITED = {
    "LIBSVM": "svm_type {}, only -s 0 to 4",
    "LIBLINEAR": "solver_type {}, only -s 0 to 7 and 11 to 13",
}

# The settings that a kind's training has no use for.
IDLE = {"nu_svc": ("C", "class_weight"), "nu_svr": ("epsilon",), "one_class": ("C", "epsilon")}

# The programs give up after so many iterations, and their files do not say if they did.
LIMITS = {"LIBLINEAR": 300, "LIBSVM": 10_000_000}


@dataclass(frozen=True)
class Settings:
    """What the user says of the training run."""

    C: float | None = None
    class_weight: Mapping[Any, float] | None = None
    epsilon: float | None = None
    tol: float | None = None
    free_intercept: bool = False
    nu: float | None = None

    def __post_init__(self) -> None:
        for name in ("C", "tol", "nu"):
            if getattr(self, name) is not None and (name != "C" or math.inf != self.C):
                checked.positive(getattr(self, name), name)
        if self.epsilon is not None and checked.number(self.epsilon, "epsilon") < 0:
            raise InputError(f"epsilon must be ≥ 0, not {self.epsilon}.")
        if not isinstance(self.class_weight, Mapping | None):
            raise InputError("class_weight must map labels to weights, as in {1: 2.0}.")

    def class_weights(self, classes: Any) -> Array:
        labels, given = [] if classes is None else classes.tolist(), self.class_weight or {}
        for label in given:
            if label not in labels:
                raise InputError(f"class_weight: the model has no class {label!r}, only {labels}.")
        return np.array(
            [checked.positive(given.get(k, 1), "a class weight") for k in labels] or [1]
        )


def read_file(file: ModelFile, data: Data, settings: Settings) -> Iterator[ModelClaim]:
    is_libsvm = file.library == "LIBSVM"
    if file.kind not in KINDS or is_libsvm != file.kind.islower():
        raise InputError(
            f"{file.path}: cannot audit {AUDITED[file.library].format(file.kind[:40])}."
        )
    loss, tol, estimator = KINDS[file.kind]
    classes = None if "epsilon" in loss else file.labels()
    if settings.epsilon is not None and classes is not None:
        raise InputError(f"{file.path} is a classifier, which has no epsilon.")
    variant = file.kind if file.kind in WITH_NU else VARIANTS.get(file.kind, "")
    for name in IDLE.get(file.kind, ("nu",)):
        if getattr(settings, name) is not None:
            raise InputError(f"{file.path} is a model of {file.kind}, which has no {name}.")
    if variant == "one_class":
        data = replace(data, y=np.zeros(data.n))
    if is_hard := math.inf == settings.C:
        if variant or "hinge" not in loss:
            raise InputError(f"C=inf is an SVC's hard margin, and {file.path} is of {file.kind}.")
        variant, loss = "hard_margin", "hinge"
    defaults = {"C": 1.0, "tol": tol} | ({"epsilon": 0.1} if classes is None else {})
    given = {name: value for name in defaults if (value := getattr(settings, name)) is not None}
    options = defaults | given
    fit = Fit(
        model=file.kind,
        solver=file.library,
        C=1.0 if is_hard else options["C"],
        variant=variant,
        nu=settings.nu,
        loss=loss_named(loss, options.get("epsilon", 0.0)),
        classes=classes,
        class_weights=settings.class_weights(classes),
        is_file=True,
    )
    fit, data = (_libsvm if is_libsvm else _liblinear)(file, fit, data, settings, options["tol"])
    assumed = [name for name in (["tol"] if is_libsvm else defaults) if name not in given]
    values = "; ".join(f"{name} is {defaults[name]:g}" for name in assumed)
    note = f"Not in the file, so assumed to be the training program's default: {values}."

    def trainer() -> Any:  # scikit-learn is loaded only to find a cause
        model = resolve_name(f"sklearn.{estimator}")()
        known = options | fit.kernel.to_dict() | {"C": fit.C, "max_iter": LIMITS[file.library]}
        known |= {"kernel": fit.kernel.name.replace("polynomial", "poly"), "loss": loss}
        known |= {"solver": "liblinear", "dual": "DUAL" in file.kind, "fit_intercept": False}
        known |= {"C": options["C"]} if is_hard else {}
        if variant == "l1":
            known |= {"penalty": "l1", "l1_ratio": 1}
        if variant == "crammer_singer":
            known |= {"multi_class": variant, "loss": "squared_hinge"}
        known["epsilon"] = getattr(fit.loss, "epsilon", options.get("epsilon"))
        return model.set_params(**{k: known[k] for k in model.get_params() if k in known})

    fit = replace(fit, assumed=assumed, notes=(*fit.notes, note) if assumed else fit.notes)
    yield from claims_of(replace(fit, trainer=None if settings.free_intercept else trainer), data)


def _libsvm(file: ModelFile, fit: Fit, data: Data, given: Settings, tol: float) -> tuple[Fit, Data]:
    (name,) = file.words("kernel_type")
    if name not in ("linear", "polynomial", "rbf", "sigmoid", "precomputed"):
        raise InputError(f"{file.path}: {name[:40]!r} is not one of LIBSVM's kernels.")
    if given.free_intercept:
        raise InputError("LIBSVM's intercept is always free; that setting is for LIBLINEAR's -R.")
    gamma = file.numbers("gamma")[0] if name in ("polynomial", "rbf") else 0.0
    degree = file.numbers("degree", whole=True)[0] if name == "polynomial" else 1
    coef0 = file.numbers("coef0")[0] if name == "polynomial" else 0.0
    kernel, (total,) = kernel_named(name, gamma, degree, coef0), file.numbers("total_sv", 1, True)
    counts = [total, 0] if fit.classes is None else file.numbers("nr_sv", len(fit.classes), True)
    if sum(counts) != total:
        raise InputError(f"{file.path}: nr_sv does not add up to total_sv.")
    pairs = combinations(() if fit.classes is None else fit.classes, 2)
    for rho, pair in zip(file.header.get("rho", ()), pairs, strict=False):
        if rho in ("inf", "-inf"):  # the pair's first class has the weight zero, or its second
            label = pair[rho == "-inf"]
            raise InputError(
                f"{file.path}: rho is {rho}, which LIBSVM writes when class {label} has the weight "
                f"zero (-w{label} 0). Remove its rows or give it a weight, and train again."
            )
    b = -file.numbers("rho", len(counts) * (len(counts) - 1) // 2)
    table, vectors = file.table(total, len(counts) - 1).T, file.vectors(skip=len(counts) - 1)
    owners = np.repeat(np.arange(len(counts)), counts)
    fit = replace(fit, kernel=kernel, intercept=True, coefficients=by_pair(table, owners), b=b)
    if kernel.is_precomputed:
        data, rows = _serial_numbers(vectors, data)
        support = numbered_support(fit, rows, owners, data)
    else:
        vectors, support = _located(fit, vectors, owners, data)

    def predict(rows: Indices) -> Array:
        K = data.X[rows][:, support] if kernel.is_precomputed else kernel(data.X[rows], vectors)
        return np.asarray(K @ fit.coefficients + b)

    rule = None if _has_few_digits(file) or file.kind in WITH_NU else KktViolation(tol)
    fit = replace(fit, support=support, predict=predict, rule=rule)
    if given.C is None and total and "C" not in IDLE.get(file.kind, ()):
        weighs = fit.classes is not None and given.class_weight is None
        weights = data.weights[support] * fit.class_weights[owners]
        fit = infer_costs(fit, owners if weighs else None, weights, tol)
        if given.nu is not None:  # no coefficient need be at C, but their sum is Cnν
            C = np.abs(fit.coefficients).sum() / (given.nu * data.weights.sum())
            fit = replace(fit, C=max(fit.C, C), notes=(f"C is taken as {max(fit.C, C):.12g}.",))
    if file.kind == "epsilon_svr" and given.epsilon is None:
        fit = infer_epsilon(next(iter(claims_of(fit, data))), tol)
    return fit, data


def _has_few_digits(file: ModelFile) -> bool:
    words = [word for key in ("rho", "gamma", "coef0") for word in file.header.get(key, ())]
    return all(len(re.sub(r"[eE].*|\D", "", word).lstrip("0")) <= OLD_DIGITS for word in words)


def _located(fit: Fit, vectors: Matrix, owners: Indices, data: Data) -> tuple[Matrix, Indices]:
    """The support vectors in the data's columns, and their rows. Features count from 1 or 0."""
    vectors.sum_duplicates()
    vectors.eliminate_zeros()
    columns = data.X.shape[1]
    errors = []
    for first in (0,) if (vectors.indices == 0).any() else (1, 0):
        if vectors.indices.max(initial=0) - first < columns:
            entries = vectors.data, vectors.indices - first, vectors.indptr
            shifted = sparse.csr_array(entries, (vectors.shape[0], columns))
            try:
                return shifted, find_support(fit, shifted, owners, data)
            except OtherData as error:
                errors.append(error)
    raise errors[0] if errors else _too_narrow(int(vectors.indices.max()), columns)


def _serial_numbers(vectors: Matrix, data: Data) -> tuple[Data, Indices]:
    """With a precomputed kernel, a row begins with its number, and the model keeps only that."""
    numbers, X = np.arange(1.0, data.n + 1), checked.dense(data.X)
    if X.shape[1] == data.n + 1:
        numbers, X = X[:, 0], X[:, 1:]
    if X.shape[1] != data.n or not np.array_equal(np.sort(numbers), np.arange(1, data.n + 1)):
        raise InputError(
            "the model has a precomputed kernel, so X must be the square Gram matrix, with or "
            "without a first column that numbers the rows from 1."
        )
    support = vectors[:, [0]].toarray().ravel()
    if not np.isin(support, numbers).all():
        raise OtherData(f"it has support vectors beyond these {data.n:,} rows")
    order = np.argsort(numbers)
    return replace(data, X=X[:, numbers.astype(int) - 1]), order[support.astype(int) - 1]


def _liblinear(
    file: ModelFile, fit: Fit, data: Data, given: Settings, tol: float
) -> tuple[Fit, Data]:
    (features,), (bias,) = file.numbers("nr_feature", whole=True), file.numbers("bias")
    dual = file.kind.endswith("DUAL")
    if given.free_intercept and (dual or bias != 1 or fit.variant == "crammer_singer"):
        raise InputError(
            "LIBLINEAR's intercept is free (-R) only with -B 1 and -s 0, 2, 5, 6 or 11."
        )
    problems = 1 if fit.classes is None or len(fit.classes) == 2 else len(fit.classes)
    problems = len(fit.classes) if fit.variant == "crammer_singer" else problems
    table, columns = file.table(features + (bias >= 0), problems), data.X.shape[1]
    if table[columns:features].any():
        raise _too_narrow(features, columns)
    w = np.zeros((columns, problems))
    w[:features] = table[: min(features, columns)]
    b = bias * table[-1] if bias > 0 else np.zeros(problems)
    # Coordinate descent tests the α that it drops.
    fit = replace(fit, coefficients=w, b=b, rule=None if dual or fit.variant else GradientNorm(tol))
    free = given.free_intercept
    return replace(fit, intercept=free, bias=0.0 if free else max(bias, 0.0)), data


def _too_narrow(features: int, columns: int) -> OtherData:
    return OtherData(f"it uses {features:,} features, and the data have {columns:,}")

"""Read scikit-learn's estimators: which problem did `fit` hand to its solver?"""

import copy
import inspect
import math
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from sklearn.utils.class_weight import compute_class_weight

from tikhonov._errors import InputError
from tikhonov.fitted._claim import STALL, Fit, GradientNorm, KktViolation, ModelClaim, OtherData
from tikhonov.fitted._readers._data import Data
from tikhonov.fitted._readers._matching import find_support, locate, numbered_support, same_rows
from tikhonov.fitted._readers._model_files import OWN_MODELS
from tikhonov.fitted._readers._problems import by_pair, claims_of, kernel_named, loss_named
from tikhonov.fitted._softmax import SoftmaxClaim
from tikhonov.model import FLOAT32_ROUNDOFF, UNIT_ROUNDOFF, Array, Indices, checked

SUPPORTED = "SVMs, KernelRidge and LogisticRegression"
NO_PENALTY = "cannot audit C=inf or the penalty None, but as the hard margin of an SVC."
LIBSVM = SVC | SVR | NuSVC | NuSVR | OneClassSVM
WITH_NU = {NuSVC: "nu_svc", NuSVR: "nu_svr", OneClassSVM: "one_class"}

# LIBLINEAR's solver for crammer_singer has this limit, whatever max_iter is.
JOINT_MAX_ITER = 100_000

# A fit that is made to find a cause may take ten times the model's iterations, or about a second.
PATIENCE, REFIT_OPERATIONS = 10, 200_000_000


def reader_for(model: Any) -> Callable[[Any, Data], Iterable[ModelClaim]]:
    """The function that reads this kind of estimator against some Data."""
    readers = {
        LIBSVM: _read_libsvm,
        LinearSVC | LinearSVR | LogisticRegression: _read_linear,
        KernelRidge: _read_kernel_ridge,
    }
    for kinds, reader in readers.items():
        if isinstance(model, kinds) and not isinstance(model, LogisticRegressionCV):
            return reader
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Pass a fitted model, made from it.")
    name = type(model).__name__
    if type(model).__module__.startswith("tikhonov."):
        raise InputError(f"cannot audit a {name}. {OWN_MODELS}")
    raise InputError(
        f"cannot audit a {name}. The audit takes scikit-learn's {SUPPORTED}, alone, in a Pipeline "
        f"or in a fitted search, or the path of a LIBSVM or LIBLINEAR model file."
    )


def refit(claim: ModelClaim, share: float) -> ModelClaim | None:
    """What the claim's own solver finds on its instance, at this share of its tolerance."""
    instance, kept = claim.instance, np.flatnonzero(claim.instance.weights > 0)
    is_constant = len(set(instance.y[kept])) < 2 and claim.fit.variant != "one_class"
    if claim.fit.trainer is None or is_constant:
        return None
    model = claim.fit.trainer()
    model.tol *= share
    if hasattr(claim, "nu"):  # a file's may have been inferred
        model.nu = claim.nu
    if not claim.fit.is_file:
        cost = instance.n if isinstance(model, LIBSVM) else instance.X.size
        cheap = REFIT_OPERATIONS // max(cost, 1) if _is_stock(model) else 0
        model.max_iter = max(PATIENCE * claim.iterations, cheap, 100)
    if getattr(model, "random_state", 0) is None:  # so that an audit always says the same
        model.random_state = 0
    X = instance.X.copy()
    if sparse.issparse(X):  # made anew, it has the 32-bit indices that the solvers need
        X = sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)
    X = X[kept][:, kept] if getattr(model, "kernel", "") == "precomputed" else X[kept]
    data = Data.checked(X, instance.y[kept], instance.weights[kept])
    with warnings.catch_warnings(action="ignore"):  # reaching the limit is an answer
        model.fit(X, data.y, sample_weight=data.weights.copy())
        (again,) = reader_for(model)(model, data)
    c = None if again.c is None else np.bincount(kept, again.c, instance.n)
    return replace(again, instance=instance, c=c)


def _trainer(model: Any, **settings: Any) -> Callable[[], Any]:
    """Makes a copy for one of the model's problems, whose weights include those of the classes."""
    settings |= {"class_weight": None, "verbose": 0}
    settings = {key: value for key, value in settings.items() if key in model.get_params()}
    return lambda: clone(model).set_params(**settings)


def _is_stock(model: Any) -> bool:
    """Whether scikit-learn's own solver ran. Others, such as intelex's, stop on other tests."""
    return bool(model.fit.__module__.startswith("sklearn."))


def _roundoff(array: Any) -> float:
    return FLOAT32_ROUNDOFF if array.dtype == np.float32 else UNIT_ROUNDOFF


def _read_libsvm(model: Any, data: Data) -> Iterable[ModelClaim]:
    variant = next((name for kind, name in WITH_NU.items() if isinstance(model, kind)), "")
    if math.isinf(model.C):
        if not isinstance(model, SVC):
            raise InputError(NO_PENALTY)
        variant = "hard_margin"
    if variant == "one_class":
        data = replace(data, y=np.zeros(data.n))
    classes, table = getattr(model, "classes_", None), _numbers(model, "dual_coef_")
    sign, owners = 1, np.zeros(table.shape[1], dtype=np.intp)
    if classes is not None:
        if len(model.intercept_) != math.comb(len(classes), 2):
            raise InputError(
                "every row of one class had weight zero in the fit, so the model's pairs do not "
                "match its classes_. Remove those rows and fit again."
            )
        sign = -1 if len(classes) == 2 else 1  # then it shows the negative of LIBSVM's f
        owners = np.repeat(np.arange(len(classes)), model.n_support_)
        if sign < 0 and not _is_stock(model):  # intelex does not group them by class
            owners = (table[0] > 0).astype(np.intp)
    fit = Fit(
        model=type(model).__name__,
        solver="LIBSVM" if _is_stock(model) else "its own",
        C=model.C if variant in ("", "nu_svr") else 1.0,
        variant=variant,
        nu=model.nu,
        loss=loss_named("epsilon_insensitive" if classes is None else "hinge", model.epsilon),
        kernel=kernel_named(model.kernel, model._gamma, model.degree, model.coef0),
        classes=classes,
        class_weights=None if classes is None else model.class_weight_ ** (variant != "nu_svc"),
        intercept=True,
        coefficients=sign * by_pair(table, owners),
        b=sign * _numbers(model, "intercept_"),
        predict=partial(_own_outputs, model, data, sign),
        roundoff=_roundoff(model.support_vectors_),
        rule=KktViolation(model.tol)
        if _is_stock(model) and variant not in WITH_NU.values()
        else None,
        iterations=model.n_iter_,
        max_iter=model.max_iter,
        trainer=_trainer(model, gamma=model._gamma),
    )
    support, notes = _support_rows(model, fit, owners, data), []
    if variant == "nu_svc" and model.class_weight is not None:
        notes.append("LIBSVM's ν-SVC has no use for class_weight, so the problem has none.")
    if isinstance(model.gamma, str) and model.kernel in ("rbf", "poly"):
        notes.append(f"gamma={model.gamma!r} came to {model._gamma:.6g} in the fit.")
    if not data.weights.all() and not np.array_equal(support, model.support_):
        notes.append(
            "scikit-learn counts support_ after dropping the rows of weight zero. The rows in "
            "this report are counted in X as it was given."
        )
        if callable(model.kernel) or model.kernel == "precomputed":
            notes.append(
                "With a precomputed or callable kernel it also predicts from those numbers, and so "
                "from the wrong rows. Remove the rows of weight zero and fit again."
            )
    return claims_of(replace(fit, support=support, notes=tuple(notes)), data)


def _support_rows(model: Any, fit: Fit, owners: Indices, data: Data) -> Indices:
    """The rows of the support vectors. LIBSVM counts only the rows of positive weight."""
    kept, numbers = np.flatnonzero(data.weights > 0), model.support_
    if callable(model.kernel) or model.kernel == "precomputed":  # only the numbers are stored
        if numbers.max(initial=-1) >= len(kept) or model.shape_fit_[0] != data.n:
            raise OtherData(f"it saw {model.shape_fit_[0]:,} rows, not these {len(kept):,}")
        return numbered_support(fit, kept[numbers], owners, data)
    # Where only the signs of c tell the classes, other labels and a negated c look the same.
    by_sign = fit.classes is not None and len(fit.b) == 1 and not _is_stock(model)
    for counted, own in product((kept, np.arange(data.n)), (owners, 1 - owners)[: 1 + by_sign]):
        with suppress(IndexError, OtherData):
            if same_rows(model.support_vectors_, data.X[counted[numbers]]):
                return numbered_support(fit, counted[numbers], own, data)
    return find_support(fit, model.support_vectors_, owners, data)


def _own_outputs(model: Any, data: Data, sign: int, rows: Indices) -> Array:
    model = copy.copy(model)
    vars(model).pop("feature_names_in_", None)  # the names were checked; these rows have none
    model.decision_function_shape = "ovo"
    X = data.X[rows]
    if not callable(model.kernel):
        X = sparse.csr_matrix(checked.dense(X)) if model._sparse else checked.dense(X)
    values = model.predict(X) if isinstance(model, SVR | NuSVR) else model.decision_function(X)
    return np.asarray(sign * values.reshape(len(rows), -1))


def _read_linear(model: Any, data: Data) -> Iterable[ModelClaim]:
    C = _setting(model, "C", None) or (1 / model.alpha if model.alpha else math.inf)
    by_ratio = {None: "l2", 0: "l2", 1: "l1"}.get(getattr(model, "l1_ratio", None), "elasticnet")
    scheme, loss = getattr(model, "multi_class", ""), getattr(model, "loss", "logistic")
    penalty = "l2" if scheme == "crammer_singer" else _setting(model, "penalty", by_ratio)
    if penalty == "elasticnet":
        penalty = by_ratio
    if penalty == "elasticnet":
        raise InputError("cannot audit an elastic net. The penalty must be 'l2' or 'l1'.")
    variant = "crammer_singer" if scheme == "crammer_singer" else ("l1" if penalty == "l1" else "")
    if penalty is None or math.isinf(C):
        raise InputError(NO_PENALTY)
    solver = getattr(model, "solver_", getattr(model, "solver", "liblinear"))
    liblinear, dual = solver == "liblinear", _setting(model, "dual", False)
    if dual == "auto":  # only the squared losses have a primal solver
        dual = variant != "l1" and (data.n < data.X.shape[1] or not loss.startswith("squared"))
    # Coordinate descent, sag and saga test their last step or their α, which are not kept.
    rule = GradientNorm(model.tol) if liblinear and not dual else None
    if solver in ("lbfgs", "newton-cg", "newton-cholesky"):
        rule = GradientNorm(model.tol, False, max(STALL, 128 * _roundoff(model.coef_)))
    w, classes = np.atleast_2d(_numbers(model, "coef_")).T, getattr(model, "classes_", None)
    sign = -1 if classes is not None and len(classes) == 2 else 1  # coef_ speaks for the second
    share = sign / 2 if sign < 0 and variant == "crammer_singer" else sign  # it shows f₁ − f₀
    bias = _setting(model, "intercept_scaling", 1) * (liblinear and model.fit_intercept)
    weights = classes is not None and _class_weights(model, data.positions(classes), classes, data)
    fit = Fit(
        model=type(model).__name__,
        solver=solver.replace("liblinear", "LIBLINEAR") if _is_stock(model) else "its own",
        C=C,
        variant=variant,
        loss=loss_named(loss, getattr(model, "epsilon", 0.0)),
        classes=classes,
        class_weights=weights,
        intercept=model.fit_intercept and not liblinear,
        bias=float(bias),
        coefficients=share * w,
        b=share * np.broadcast_to(_numbers(model, "intercept_"), w.shape[1]),
        rule=rule if _is_stock(model) and not variant else None,
        iterations=int(np.max(model.n_iter_)),
        max_iter=JOINT_MAX_ITER if variant == "crammer_singer" else model.max_iter,
        trainer=_trainer(model, **{"fit_intercept": False, "dual": dual} if liblinear else {}),
    )
    if liblinear or (len(fit.b) == 1 and scheme != "multinomial"):
        return claims_of(fit, data)
    positions = data.positions(fit.classes)
    if scheme != "ovr" and variant:
        raise InputError(
            "cannot audit a multinomial model with the penalty 'l1', only binary ones."
        )
    if scheme != "ovr":
        return [
            SoftmaxClaim.joint(
                replace(fit, loss="multinomial logistic"), data.X, positions, data.weights
            )
        ]
    by_class = np.tile(fit.class_weights, (len(fit.b), 1))
    if model.class_weight == "balanced":  # within each problem
        for k, own in enumerate(np.eye(len(fit.b), dtype=np.intp)):
            by_class[k] = _class_weights(model, own[positions], np.arange(2), data)[own]
    return claims_of(replace(fit, class_weights=by_class), data)


def _setting(model: Any, name: str, default: Any) -> Any:
    value = getattr(model, name, "deprecated")
    return default if value == "deprecated" else value


def _class_weights(model: Any, positions: Indices, classes: Any, data: Data) -> Array:
    """The linear models do not keep them. Since 1.7, "balanced" counts the sample weights."""
    counts_weights = "sample_weight" in inspect.signature(compute_class_weight).parameters
    options = {"sample_weight": data.weights} if counts_weights else {}
    y = classes[positions]
    return np.asarray(compute_class_weight(model.class_weight, classes=classes, y=y, **options))


def _read_kernel_ridge(model: Any, data: Data) -> Iterable[ModelClaim]:
    """It minimises Σ wᵢ rᵢ² + alpha ‖f‖² for each target, so C = 1/(2 alpha)."""
    c, rows = _numbers(model, "dual_coef_").reshape(len(model.dual_coef_), -1), np.arange(data.n)
    if not np.all(np.asarray(model.alpha) > 0):
        raise InputError("cannot audit alpha=0: without regularization there is no λ > 0.")
    if not same_rows(model.X_fit_, data.X):
        if model.kernel == "precomputed":
            raise OtherData("it holds another Gram matrix")
        y = data.targets(c.shape[1])[:, 0]
        rows = locate(model.X_fit_, c[:, 0], data.X, y, "training rows")
    gamma = 1 / data.X.shape[1] if model.gamma is None else model.gamma
    kernel = kernel_named(model.kernel, gamma, model.degree, model.coef0)
    parameters = (model.kernel_params or {}) if callable(model.kernel) else {"gamma": model.gamma}

    def pairwise(A: Any, B: Any) -> Any:  # some of scikit-learn's kernels need writable arrays
        return pairwise_kernels(A.copy(), B.copy(), model.kernel, filter_params=True, **parameters)

    fit = Fit(
        model=type(model).__name__,
        solver="Cholesky" if _is_stock(model) else "its own",
        C=0.5 / np.asarray(model.alpha, dtype=float),
        loss="square",
        kernel=pairwise if kernel is model.kernel else kernel,
        coefficients=c,
        b=np.zeros(c.shape[1]),
        support=rows,
        roundoff=_roundoff(model.X_fit_),  # a Cholesky solve is backward stable in that precision
        rule=KktViolation(0.0, 0.0),
    )
    return claims_of(fit, data)


def _numbers(model: Any, name: str) -> Array:
    return checked.finite_array(checked.dense(getattr(model, name)), f"the model's {name}")

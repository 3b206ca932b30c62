"""Are the audit's verdicts right on real fits, and what does an audit cost beside the fit?

    python benchmarks/audit.py verdicts [FITS] [SEED]
    python -m sklearnex benchmarks/audit.py verdicts [FITS] [SEED]
    python benchmarks/audit.py speed

The data are seeded and synthetic. The truth does not use this package: it is how the model was
made, with its distance from an optimum that Clarabel finds for the problem in the library's docs.
"""

import re
import resource
import sys
import time
import warnings
from collections import Counter
from itertools import combinations

import cvxpy as cp
import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

import tikhonov as tk

KINDS = (SVC, SVR, LinearSVC, LinearSVR, KernelRidge, LogisticRegression)
VARIANTS = ("NuSVC", "NuSVR", "OneClassSVM", "hard margin", "l1", "crammer_singer")
REGRESSORS = (SVR, NuSVR, LinearSVR, KernelRidge)

# The stated distance is 1%. The oracle is not trusted to tell the two ends of this band apart.
WITHIN, BEYOND = 0.0099, 0.0101

LOSSES = {
    "hinge": lambda y, f: cp.pos(1 - cp.multiply(y, f)),
    "squared_hinge": lambda y, f: cp.square(cp.pos(1 - cp.multiply(y, f))),
    "logistic": lambda y, f: cp.logistic(-cp.multiply(y, f)),
    "epsilon_insensitive": lambda y, f: cp.pos(cp.abs(y - f) - 0.1),
    "squared_epsilon_insensitive": lambda y, f: cp.square(cp.pos(cp.abs(y - f) - 0.1)),
    "square": lambda y, f: cp.square(y - f),
    "crammer_singer": lambda y, f: cp.max(1 - y + f, axis=1) - cp.sum(cp.multiply(y, f), axis=1),
    "softmax": lambda y, f: cp.log_sum_exp(f, axis=1) - cp.sum(cp.multiply(y, f), axis=1),
}


def random_variant(rng):
    name, C = rng.choice(VARIANTS), 10.0 ** rng.integers(-2, 3)
    options = {"max_iter": 20_000, "tol": rng.choice([1e-2, 1e-3, 1e-4, 1e-7])}
    kernel = {"kernel": str(rng.choice(["linear", "poly", "rbf"])), "degree": 2, "coef0": 1.0}
    if name in ("l1", "crammer_singer"):
        options |= {"C": C, "random_state": 0, "fit_intercept": bool(rng.random() < 0.8)}
        options["intercept_scaling"] = 1.0
        options["class_weight"] = [None, {0: 3.0}][rng.integers(2)]
        if name == "crammer_singer":
            return LinearSVC(multi_class=str(name), **options)
        if rng.random() < 0.5:
            return LinearSVC(penalty="l1", dual=False, **options)
        options |= {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}
        return LogisticRegression(solver=str(rng.choice(["liblinear", "saga"])), **options)
    options["max_iter"] = 300 if SVC.__module__.startswith("sklearnex") else 300_000
    if name == "hard margin":
        return SVC(C=np.inf, kernel="rbf", gamma=1.0, **options)
    options |= kernel | {"nu": rng.choice([0.1, 0.3, 0.5])}
    return NuSVR(C=C, **options) if name == "NuSVR" else globals()[name](**options)


def is_l1(model):
    return getattr(model, "penalty", "") == "l1" or getattr(model, "l1_ratio", 0) == 1


def random_model(rng):
    if rng.random() < 0.5:
        return random_variant(rng)
    kind, C = KINDS[rng.integers(len(KINDS))], 10.0 ** rng.integers(-2, 4)
    options = {"C": C, "max_iter": 300_000, "tol": rng.choice([1e-2, 1e-3, 1e-4, 1e-7])}
    kernel = {"kernel": str(rng.choice(["linear", "poly", "rbf"])), "degree": 2, "coef0": 1.0}
    if kind is KernelRidge:
        return kind(alpha=1 / C, **kernel)
    if kind in (SVC, LinearSVC, LogisticRegression):
        options["class_weight"] = [None, {0: 3.0}][rng.integers(2)]
    if kind in (SVC, SVR):
        if kind.__module__.startswith("sklearnex"):  # its iteration solves a whole working set
            options["max_iter"] = 300
        return kind(gamma=str(rng.choice(["scale", "auto"])), **kernel, **options)
    options |= {"random_state": 0, "max_iter": 20_000, "fit_intercept": bool(rng.random() < 0.8)}
    options |= {"intercept_scaling": rng.choice([1.0, 5.0]), "dual": bool(rng.integers(2))}
    if kind is LogisticRegression:
        others = ["liblinear", "lbfgs", "newton-cg", "newton-cholesky", "sag", "saga"]
        return kind(solver="liblinear" if options["dual"] else str(rng.choice(others)), **options)
    loss = "hinge" if kind is LinearSVC else "epsilon_insensitive"
    loss = loss if options["dual"] and rng.integers(2) else f"squared_{loss}"
    return kind(loss=loss, **options, **({"epsilon": 0.1} if kind is LinearSVR else {}))


def random_data(rng, model):
    """Two draws from one distribution, and weights."""
    n, d = rng.choice([20, 60, 150]), rng.choice([2, 5, 12])
    X = rng.normal(size=(2 * n, d))
    y = X @ rng.normal(size=d) / np.sqrt(d) + rng.choice([0.1, 0.7]) * rng.normal(size=2 * n)
    if isinstance(model, SVC | NuSVC | LinearSVC | LogisticRegression):
        binary = isinstance(model, LogisticRegression) and (
            model.solver == "liblinear" or is_l1(model)
        )
        classes = 2 if binary else rng.choice([2, 2, 3])
        y = np.concatenate([half.argsort().argsort() * classes // n for half in np.split(y, 2)])
    if rng.random() < 0.35:  # unscaled
        X = (X + rng.uniform(0, 5, d)) * 10 ** rng.uniform(-2, 2, d)
    weights = rng.choice([0.0, 0.5, 1.0, 1.0, 2.0, 4.0], n) if rng.random() < 0.4 else np.ones(n)
    return X[:n], y[:n], X[n:], y[n:], weights


def problems(model, X, y, weights):
    """Each problem's features, targets, costs, loss, free b or not, and the model's f and ‖f‖²."""
    class_weights = np.array([3.0 if getattr(model, "class_weight", None) else 1.0, 1.0, 1.0])
    if hasattr(model, "kernel"):
        gamma = getattr(model, "_gamma", None)
        options = {"gamma": gamma, "degree": 2, "coef0": 1.0, "filter_params": True}
        eigenvalues, V = np.linalg.eigh(pairwise_kernels(X, metric=model.kernel, **options))
        kept = eigenvalues > 1e-15 * eigenvalues[-1]
        Phi = V[:, kept] * np.sqrt(eigenvalues[kept])
    if isinstance(model, KernelRidge):
        f, c = model.predict(X), model.dual_coef_
        yield (
            Phi,
            y,
            weights / (2 * model.alpha),
            "square",
            False,
            f,
            c @ model.predict(model.X_fit_),
        )
    elif isinstance(model, SVR | NuSVR):
        f = model.predict(model.support_vectors_) - model.intercept_ if len(model.support_) else []
        loss = "epsilon_insensitive"
        yield Phi, y, model.C * weights, loss, True, model.predict(X), model.dual_coef_[0] @ f
    elif isinstance(model, OneClassSVM):
        g = model.decision_function(model.support_vectors_) - model.intercept_
        yield Phi, y, weights, "", True, model.decision_function(X), model.dual_coef_[0] @ g
    elif getattr(model, "multi_class", "") == "crammer_singer":
        W = np.column_stack([model.coef_, np.broadcast_to(model.intercept_, len(model.coef_))])
        W = np.vstack([-W, W]) / 2 if len(W) == 1 else W
        Phi = np.column_stack([X, np.full(len(X), model.fit_intercept)])
        costs = model.C * weights * class_weights[y]
        yield Phi, np.eye(len(W))[y], costs, "crammer_singer", False, Phi @ W.T, np.sum(W**2)
    elif isinstance(model, SVC | NuSVC):
        model.decision_function_shape = "ovo"
        k, own = len(model.classes_), np.repeat(model.classes_, model.n_support_)
        F = model.decision_function(X).reshape(len(X), -1)
        G = model.decision_function(model.support_vectors_).reshape(len(own), -1) - model.intercept_
        for p, (i, j) in enumerate(combinations(range(k), 2)):
            c = model.dual_coef_[j - 1] * (own == i) + model.dual_coef_[i] * (own == j)
            C = model.C if 0 < model.C < np.inf else 1
            costs = C * weights * class_weights[y] * np.isin(y, (i, j))
            signs = np.where(y == (j if k == 2 else i), 1, -1)
            # NuSVC stores f over its margin ρ, and its multipliers add up to ν Σ Cᵢ.
            rho = model.nu * costs.sum() / np.abs(c).sum() if isinstance(model, NuSVC) else "hinge"
            yield Phi, signs, costs, rho, True, F[:, p], c @ G[:, p]
    elif isinstance(model, LogisticRegression) and len(model.classes_) > 2:
        f, norm = model.decision_function(X), np.sum(model.coef_**2)
        costs = model.C * weights * class_weights[y]
        yield X, np.eye(3)[y], costs, "softmax", model.fit_intercept, f, norm
    else:
        free = model.fit_intercept and getattr(model, "solver", "liblinear") != "liblinear"
        scaling = model.intercept_scaling * (model.fit_intercept and not free)
        Phi, W = np.column_stack([X, np.full(len(X), scaling)]), np.atleast_2d(model.coef_)
        for k, (w, b) in enumerate(zip(W, np.broadcast_to(model.intercept_, len(W)), strict=True)):
            targets, costs = y, model.C * weights
            if not isinstance(model, LinearSVR):
                targets = np.where(y == (k if len(W) > 1 else 1), 1, -1)
                costs = costs * np.where((targets > 0) | (len(W) == 1), class_weights[y], 1)
            norm = w @ w + ((b / scaling) ** 2 if scaling else 0)
            if is_l1(model):
                norm = 2 * (np.abs(w).sum() + (abs(b / scaling) if scaling else 0))
            yield Phi, targets, costs, getattr(model, "loss", "logistic"), free, X @ w + b, norm


def true_distance(model, X, y, weights):
    """Of the worst problem: the lesser of the objective's distance and the decision values'."""
    distances = []
    for Phi, targets, costs, loss, free, f, squared_norm in problems(model, X, y, weights):
        w, b = cp.Variable((Phi.shape[1], *f.shape[1:])), cp.Variable((1, *f.shape[1:]))
        best = Phi @ w + b * free
        norm = cp.norm1(w) if is_l1(model) else cp.sum_squares(w) / 2
        unit = y[weights > 0].std() if isinstance(model, REGRESSORS) else 1
        level, total, margins = cp.Variable(), getattr(model, "nu", 0) * costs.sum(), []
        if isinstance(model, NuSVC):
            objective = norm - total * level + costs @ cp.pos(level - cp.multiply(targets, best))
            own = loss * (loss * squared_norm / 2 - total + costs @ np.maximum(1 - targets * f, 0))
        elif isinstance(model, NuSVR):
            objective = norm + total * level + costs @ cp.pos(cp.abs(targets - best) - level)
            r = np.abs(targets - f)
            own = squared_norm / 2 + min(total * e + costs @ np.maximum(r - e, 0) for e in r)
        elif isinstance(model, OneClassSVM):
            objective = norm + total * b[0] + costs @ cp.pos(-best)
            own = squared_norm / 2 + total * model.intercept_[0] + costs @ np.maximum(-f, 0)
        elif getattr(model, "C", 1) == np.inf:
            objective, margins = norm, [cp.multiply(targets, best)[costs > 0] >= 1]
            least = min((targets * f)[costs > 0].min(), 1)
            own = squared_norm / 2 / least**2 + 1e3 * (least < 0.99) if least > 0 else np.inf
        else:
            objective = costs @ LOSSES[loss](targets, best) + norm
            own = costs @ LOSSES[loss](targets, f).value + squared_norm / 2
        problem = cp.Problem(cp.Minimize(objective), margins)
        if problem.solve("CLARABEL") == np.inf:
            return np.inf
        optimal = best.value / (level.value if isinstance(model, NuSVC) else 1)
        unit = abs(b.value[0]) if isinstance(model, OneClassSVM) else unit
        apart = np.abs(f - optimal)[costs > 0].max() / unit
        lost, scale = own - objective.value, abs(objective.value)
        shape = (Phi @ w.value)[costs > 0]
        size = np.ptp(shape, axis=0).max() / 2 if free else np.abs(shape).max()
        if size < unit and not isinstance(model, NuSVC | OneClassSVM):
            gain = cp.Problem(cp.Minimize(objective), [w == 0]).solve("CLARABEL") - scale
            if 1e-7 * scale < gain < 0.1 * scale:  # with less, the oracle cannot tell f* from 0
                scale, apart = gain, apart * unit / size
        distances.append(min(lost / scale, apart))
    return max(distances)


def alter(model, rng):
    """Scale its coefficients or move its intercept, in the private copies too."""
    size = 10 ** rng.uniform(-3, 0) * rng.choice([-0.9, 1])
    moves = hasattr(model, "intercept_") and rng.random() < 0.5
    shown = "intercept_" if moves else "dual_coef_" if hasattr(model, "kernel") else "coef_"
    for name in (shown, f"_{shown}"):
        if hasattr(model, name):
            value = getattr(model, name)
            flipped = name != shown and len(getattr(model, "classes_", ())) == 2
            altered = value + size * (-1) ** flipped if moves else value * (1 + size)
            try:
                setattr(model, name, altered)
            except ValueError:  # intelex lets a model of several classes change only in place
                value[...] = altered


def trial(seed):
    """One model, how it was made, its true distance, the report, and that of any advised fit."""
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    X, y, other_X, other_y, weights = random_data(rng, model)
    made = str(rng.choice(["converged", "converged", "cut short", "altered", "other data"]))
    if made == "cut short" and hasattr(model, "max_iter"):
        model.max_iter = int(rng.choice([1, 3, 10, 30]))
    try:
        model.fit(X, y, sample_weight=weights)
    except (
        ValueError,
        RuntimeError,
    ):  # the library refuses: ν is too large, or its result is not finite
        return trial(seed + 10**9)
    if made == "other data":
        X, y = [(other_X, other_y), (X, rng.permutation(y)), (X * 1.2, y)][rng.integers(3)]
    elif made == "altered":
        alter(model, rng)
    else:
        limited = hasattr(model, "max_iter") and np.max(model.n_iter_) >= model.max_iter
        made = "cut short" if limited else "converged"
    report = tk.audit(model, X, y, sample_weight=weights)
    advice = re.findall(r"(tol|max_iter)=([\d_.e-]*\d)", report.explain())
    advised = None
    try:
        distance = true_distance(model, X, y, weights)
        if advice:
            settings = {key: (float if key == "tol" else int)(value) for key, value in advice}
            again = clone(model).set_params(**settings).fit(X, y, sample_weight=weights)
            advised = true_distance(again, X, y, weights)
    except cp.SolverError:
        distance = np.nan
    return model, made, distance, report, advised


def verdicts(fits=1000, seed=0):
    warnings.simplefilter("ignore")
    counts, causes, totals, models = Counter(), Counter(), Counter(), Counter()
    for k in range(seed, seed + fits):
        model, made, distance, report, advised = trial(k)
        verdict, cause = str(report.verdict), report.details["cause"]
        models[type(model).__name__, verdict] += 1
        counts[made, "beyond 1%" if distance > 0.01 else "within 1%", verdict] += 1
        causes[made, str(cause)] += bool(report.details["diagnosis"])
        findings = {
            "WRONG: verified beyond the distance": verdict == "verified" and distance > BEYOND,
            "WRONG: converged within it, and refuted": (
                (made, verdict) == ("converged", "refuted") and distance < WITHIN
            ),
            "WRONG: the advised setting did not help": (advised or 0) > BEYOND,
            "inconclusive": verdict == "inconclusive" and cause != "zero optimum",
            "the oracle failed": np.isnan(distance),
        }
        totals.update({name: int(found) for name, found in findings.items()})
        totals["inconclusive, as the optimum is zero"] += cause == "zero optimum"
        totals["settings advised"] += advised is not None
        if made != "altered" and cause == "other problem" and report.details["diagnosis"]:
            print(f"to read: seed {k}, {made}. {report.details['diagnosis']}")
        for name in filter(findings.get, findings):
            first = next((c for c in report.checks if c.status != "pass"), report.checks[0])
            what = f"{type(model).__name__}, {made}, {distance:.1e} off"
            print(f"{name}: seed {k}, {what} ({cause}); {str(first)[:90]}")
    for title, table in (("models", models), ("verdicts", counts), ("diagnoses", +causes)):
        print(title)
        for key, count in sorted(table.items()):
            print(*(f"{word:14}" for word in key), f"{count:5}")
    print(f"of {fits} fits:", *(f"{count:5} {name}" for name, count in totals.items()), sep="\n")


def speed():
    print(f"{'model':12}{'rows':>10}{'fit, CPU s':>12}{'audit, CPU s':>14}{'peak MB':>9}  verdict")
    for model, n in ((SVC(), 200), (SVC(), 5_000), (SVC(), 30_000), (LinearSVC(), 1_000_000)):
        X, y = make_classification(n, 20, n_informative=8, random_state=0)
        start = time.process_time()
        model.fit(X, y)
        fitted = time.process_time()
        report = tk.audit(model, X, y)
        seconds = time.process_time() - fitted
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{type(model).__name__:12}{n:10,}{fitted - start:12.2f}{seconds:14.2f}{peak:9.0f}  "
            f"{report.verdict}, at most {report.details['problems'][0]['distance'][1]:.1e} off"
        )


if __name__ == "__main__":
    {"verdicts": verdicts, "speed": speed}[sys.argv[1]](*map(int, sys.argv[2:]))

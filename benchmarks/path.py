"""The path against proven optima, and its speed beside fitting each C from scratch.

    python benchmarks/path.py accuracy GRID_FOLDER    # each path of the grid, and of bundled sets
    python benchmarks/path.py speed

Times are CPU seconds.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from grid_cases import load_cases
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import tikhonov as tk

RTOL = 1e-6


def timed(run: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return run(*arguments), time.process_time() - start


def bundled_instances() -> Iterator[tuple[str, tk.Instance]]:
    """Unscaled and unbalanced, with weights and with other losses."""
    weights = np.random.default_rng(0).integers(0, 4, 90)
    for name, target, loss in [
        ("iris", lambda y: y == 1, "hinge"),
        ("wine", lambda y: y == 2, "hinge"),
        ("digits", lambda y: y == 8, "hinge"),
        ("diabetes", lambda y: y, "epsilon_insensitive:epsilon=10"),
        ("diabetes", lambda y: y, "pinball:tau=0.9"),
    ]:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        rows = np.linspace(0, len(y) - 1, len(weights)).astype(int)
        gamma = 1 / X.shape[1]
        for kernel in (tk.Linear(), tk.Polynomial(2, gamma), tk.RBF(gamma / X.var())):
            for intercept in (False, True):
                options = {"intercept": intercept, "weights": weights, "loss": loss}
                instance = tk.Instance(X[rows], target(y[rows]), kernel, **options)
                yield f"{name} {kernel.name} {loss}" + " b" * intercept, instance


def error(solution: tk.Solution, optimum: Any) -> float:
    """Infinite unless the path itself gave the answer."""
    return abs(solution.objective / float(optimum) - 1) if solution.solver == "path" else math.inf


def probe_errors(path: Any, probes: int) -> list[float]:
    """Against `reference`, at some breakpoints and halfway from each to the next."""
    kinks = path.breakpoints
    chosen = np.unique(np.linspace(0, len(kinks) - 2, probes * (len(kinks) > 1)).astype(int))
    Cs = [*kinks[chosen], *(kinks[chosen] + kinks[chosen + 1]) / 2]
    return [error(path.at(C), tk.reference(path.instance.with_C(C), digits=15).upper) for C in Cs]


def accuracy(folder: str, probes: int) -> bool:
    paths: dict[str, Any] = {}
    errors: dict[str, list[float]] = {"the grid's optima": []}
    for case in load_cases(folder):
        name = case.name.split(" C=")[0] + " b" * case.instance.intercept
        if name not in paths:
            paths[name] = tk.path(case.instance)
        errors["the grid's optima"].append(error(paths[name].at(case.instance.C), case.optimum))
    others = {name: tk.path(instance) for name, instance in bundled_instances()}
    for title, group in (("the grid's paths", paths), ("bundled sets' paths", others)):
        errors[title] = [e for path in group.values() for e in probe_errors(path, probes)]
        kinks = sum(len(path.breakpoints) for path in group.values())
        print(f"{title}: {len(group)}, with {kinks:,} breakpoints")
        for name, path in group.items():
            if path.status != "optimal" or path.reach < math.inf:
                print(f"  {name}: reaches C = {path.reach:.3g}; {path.status}")
    for title, values in errors.items():
        within = sum(value <= RTOL for value in values)
        print(f"{title}: {within} of {len(values)} within {RTOL:g}; worst {max(values):.1e}")
    return all(value <= RTOL for values in errors.values() for value in values)


def speed() -> None:
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X = scale(X)
    for kernel, peer in ((tk.RBF(1 / 30), "rbf"), (tk.Linear(), "linear")):
        path, seconds = timed(tk.path, tk.Instance(X, y, kernel, intercept=True))
        Cs = path.breakpoints[:: len(path.breakpoints) // 20]
        Cs = Cs[Cs <= 1e3]  # beyond this, SVC takes minutes with the linear kernel
        each = np.mean([timed(SVC(C=C, kernel=peer, gamma="auto").fit, X, y)[1] for C in Cs])
        print(
            f"breast cancer, {peer}: {len(path.Cs):,} breakpoints in {seconds:.1f} s, "
            f"{1e3 * seconds / len(path.Cs):.1f} ms each; SVC takes {1e3 * each:.1f} ms for one C"
        )

    X, y = datasets.make_classification(4000, 12, n_informative=6, random_state=0)
    instance, Cs = tk.Instance(scale(X), y, intercept=True), np.logspace(-2, 2, 13)
    tk.fit(instance)  # loads the compiled code
    path, warm = timed(tk.path, instance, Cs)
    cold = sum(timed(tk.fit, instance.with_C(C))[1] for C in Cs)
    peer = sum(timed(SVC(C=C, gamma="auto").fit, instance.X, y)[1] for C in Cs)
    print(
        f"4,000 rows, 13 values of C: {warm:.1f} s with warm starts (worst gap "
        f"{path.gaps.max():.0e}), {cold:.1f} s without, {peer:.1f} s for SVC"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("speed")
    checks = commands.add_parser("accuracy")
    checks.add_argument("folder")
    checks.add_argument("--probes", type=int, default=3, help="breakpoints to prove on each path")
    arguments = parser.parse_args()
    if arguments.command == "speed":
        speed()
    else:
        raise SystemExit(not accuracy(arguments.folder, arguments.probes))

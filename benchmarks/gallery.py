"""Check each dual of the gallery as published, and with two slips.

    python benchmarks/gallery.py [NAME ...]

A slip replaces some text in the source of the dual. Times are CPU seconds.
"""

import inspect
import runpy
import sys
import time
from pathlib import Path

import numpy as np

import tikhonov as tk
from tikhonov.symbols import Given
from tikhonov.trials._cases._draws import drawn

EXAMPLES = Path(__file__).parents[1] / "examples"

# By name, two pairs of what is published and what is written in its place.
SLIPS = {
    "crammer_singer": [("A <= C * Y", "A <= C"), ("1 - Y, A", "Y, A")],
    "distance_weighted": [("2 * cp.sum(cp.sqrt", "cp.sum(cp.sqrt"), ("alpha <= C, ", "")],
    "epsilon_svr": [
        ("sum(alpha + star)", "sum(alpha - star)"),
        (", cp.sum(alpha - star) == 0", ""),
    ],
    "fair": [("alpha <= C]", "alpha <= C, rho >= 0]"), ("(w) / 2", "(w)")],
    "hard_margin": [(", y @ alpha == 0", ""), ("cp.multiply(alpha, y)", "alpha")],
    "kernel_logistic": [("C * entropy", "entropy"), ("y @ alpha == 0", "")],
    "laplacian": [("2 * gamma_I", "gamma_I"), ("1 / n", "1")],
    "lasso": [("<= 1]", "<= lam]"), ("lam**2 / 2", "lam / 2")],
    "least_squares": [("/ gamma", "* gamma"), ("[y @ alpha == 0]", "[y @ alpha == 0, alpha >= 0]")],
    "matrix_factorization": [("cp.sigma_max", "cp.normNuc"), ("Q <= c", "Q <= 1 / c")],
    "multi_task": [("T * own", "own"), ("4 * lambda_2", "2 * lambda_2")],
    "multiple_kernels": [("(gamma) / 2", "(gamma)"), ("(X_1, X_2)]", "(X_1,)]")],
    "nu_svc": [("1 / n", "1"), (">= nu", ">= nu / n")],
    "one_class": [("1 / (nu * n)", "nu / n"), ("== 1", "<= 1")],
    "one_norm": [("cp.norm_inf", "cp.norm1"), ("<= lam", "<= 1 / lam")],
    "ordinal": [("mu >= 0, ", ""), ("s_2 - a_2", "s_2 + a_2")],
    "pinball": [("-tau * C", "-tau"), ("-tau * C", "-C / tau")],
    "ranking": [("A - B", "A + B"), ("alpha <= C]", "alpha <= C, cp.sum(alpha) == 1]")],
    "robust": [("delta @ alpha + mu", "mu - delta @ alpha"), ("W * mu", "mu")],
    "soft_margin": [("alpha <= C", "alpha <= C / y.size"), ("K) / 2", "K)")],
    "sparse_logistic": [("n * lam", "lam"), (" + cp.entr(1 - p)", "")],
    "svdd": [("(alpha, K))", "(alpha, K) / 2)"), ("alpha <= C, ", "")],
    "svm_plus": [("/ (2 * gamma)", "* gamma / 2"), (", cp.sum(alpha + beta - C) == 0", "")],
    "transport": [("+ g[None", "- g[None"), ("<= M]", "<= M, f >= 0, g >= 0]")],
    "twin": [("c_3 * np.eye", "np.eye"), ("alpha <= c_1", "alpha <= c_3")],
    "universum": [("epsilon * cp.sum(mu + nu) - ", ""), (" + cp.sum(mu - nu)", "")],
}


def example(name: str) -> dict:
    """Its `given`, `primal` and `dual`."""
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def slipped(name: str, published: str, written: str):
    names = example(name)
    source = inspect.getsource(names["dual"])
    assert published in source, f"{name} has no {published!r}"
    exec(source.replace(published, written), names)
    return names["dual"]


def of_an_instance(builder, **more):
    """The builder, as a function of an instance of the SVM."""

    def built(i):
        data = {"X": i.Phi, "Phi": i.Phi, "K": i.K, "y": i.y, "C": i.C, "n": i.n, **more}
        return builder(**{name: data[name] for name in inspect.signature(builder).parameters})

    return built


def few(name: str, count: int = 3) -> list[dict]:
    """The first of the draws, for quick tests."""
    return [case.own for case in drawn(Given(example(name)["given"]), 0).values()][:count]


def check(name: str, slip: tuple[str, str] | None = None) -> tk.Report:
    names = example(name)
    dual = slipped(name, *slip) if slip else names["dual"]
    return tk.check_formulation(dual, against=names["primal"], given=names["given"])


def main(names: list[str]) -> None:
    right, wrong, seconds = [], [], []
    for name in names:
        for slip in (None, *SLIPS[name]):
            start = time.process_time()
            (wrong if slip else right).append(report := check(name, slip))
            seconds.append(time.process_time() - start)
            said = "proven" if report.details["proven"] else report.details["diagnosis"] or ""
            print(f"{name:21}{report.verdict:13}{seconds[-1]:4.1f} s  {said}", flush=True)
    for kind, reports, verdict in (("right", right, "verified"), ("wrong", wrong, "refuted")):
        print(
            f"of {len(reports)} {kind}: {sum(r.verdict == verdict for r in reports)} {verdict},",
            f"{sum(r.details['proven'] for r in reports)} proven,",
            f"{sum(bool(r.details['diagnosis']) for r in reports)} with a wrong term",
        )
    print(f"median {np.median(seconds):.1f} s, at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SLIPS))

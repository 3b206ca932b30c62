"""Derived duals against the primal's optimum, and the time that deriving takes.

    python benchmarks/derive.py FIRST_SEED COUNT

Each seed gives a problem from `random_problems.py` and a builder from `random_builders.py`. The
dual is solved as a cvxpy problem, as Python source, and as `printed_text.py` reads it off the page.
The printed primal is solved too, and `check_problem` judges what `recover` gives.
"""

import inspect
import sys
import time
import warnings
from collections import Counter

import cvxpy as cp
import numpy as np
from joblib import Parallel, delayed

import tikhonov as tk
from tikhonov import formulations, variants

if __package__:
    from benchmarks import printed_text, random_builders, random_problems
else:
    import printed_text
    import random_builders
    import random_problems

BUILDERS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")
TIGHT = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}


def optimum(problem):
    """The solver's own value: cvxpy's is NaN where a point is just outside a domain."""
    how = {"ignore_dpp": True, "canon_backend": cp.SCIPY_CANON_BACKEND}
    for solver, options in (("CLARABEL", TIGHT), ("CLARABEL", {}), ("SCS", {"eps": 1e-9})):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = problem.solve(solver, **how, **options)
            return problem.solution.opt_val if problem.variables() else value
        except cp.SolverError:
            continue
    return np.nan


def from_source(source, data):
    namespace = {}
    exec(source, namespace)
    return namespace["dual"](
        **{k: data[k] for k in inspect.signature(namespace["dual"]).parameters}
    )


def faults(derived, here=None):
    """What is wrong with `derived`, on the data of `here`."""
    here = here or derived
    right, page = optimum(here.primal), printed_text.Page(str(derived), here.data)
    problems = {
        "printed primal": page.program("Primal"),
        "printed dual": page.program("Dual"),
        "source": from_source(derived.to_python(), here.data),
        "dual": here.dual,
    }
    values = {name: optimum(problem) for name, problem in problems.items()}
    found = [name for name, value in values.items() if not np.isclose(value, right, 1e-5, 1e-5)]
    if not found and np.isfinite(right):
        here.recover()
        verdict = tk.check_problem(here.primal).verdict
        found += [] if verdict == "verified" else [f"recovered, {verdict}"]
    return found


def _caught(derived, here):
    try:
        return faults(derived, here)
    except Exception as error:
        return [f"raised {error!r:.80}"]


def outcomes(seed):
    start = time.process_time()
    of_a_problem = tk.derive(random_problems.draw(seed))
    middle = time.process_time()
    of_a_builder = tk.derive(random_builders.draw(seed), given=random_builders.GIVEN)
    seconds = middle - start, time.process_time() - middle
    here = of_a_builder.at(**random_builders.data(seed))
    return _caught(of_a_problem, None), _caught(of_a_builder, here), seconds


def slowest(rows: int) -> tuple[float, str]:
    X = np.random.default_rng(0).normal(size=(rows, 10))
    kernels = {
        name: "linear" if name in ("l1", "generalized") else "rbf" for name in variants.TARGETS
    }
    instances = {
        (kernel, loss): tk.Instance(X, X[:, 0] > 0, kernel, intercept=True, loss=loss)
        for kernel in ("linear", "rbf")
        for loss in ("hinge", "absolute")
    }
    forms = {name: getattr(formulations, name)(instances["rbf", "hinge"]) for name in BUILDERS}
    for name, kernel in kernels.items():
        loss = "absolute" if variants.TARGETS[name] == "real" else "hinge"
        forms[name] = getattr(variants, name)(instances[kernel, loss]).primal
    seconds, _ = {}, tk.derive(random_problems.draw(0))  # loads SymPy
    for name, form in forms.items():
        start = time.process_time()
        tk.derive(form)
        seconds[name] = time.process_time() - start
    return max(seconds.values()), max(seconds, key=seconds.get)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    first, count = map(int, sys.argv[1:])
    seeds, counts, seconds = range(first, first + count), Counter(), []
    results = Parallel(-1, return_as="generator")(map(delayed(outcomes), seeds))
    for seed, (*found, times) in zip(seeds, results, strict=True):
        seconds.append(times)
        for kind, own in zip(("problem", "builder"), found, strict=True):
            counts[kind, ", ".join(own) or "right"] += 1
            if own:
                print(seed, kind, *own, flush=True)
    print(*(f"{kind}: {n} {what}" for (kind, what), n in sorted(counts.items())), sep="\n")
    print("seconds, median and most:", np.median(seconds, axis=0), np.max(seconds, axis=0))
    for rows in (100, 5000):
        print("{} rows: at most {:.2f} s, for {}".format(rows, *slowest(rows)))

import gc
import json
import os
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

# The matrices here are small, and the tests already run in parallel.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

import tikhonov as tk
from tikhonov.model._kernels import kernel_from_dict

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

EXACT_CASES = json.loads((Path(__file__).parent / "data" / "exact.json").read_text())


def _floats(fractions):
    return None if fractions is None else np.array([float(Fraction(f)) for f in fractions])


@pytest.fixture(params=EXACT_CASES, ids=lambda case: case["name"])
def exact_case(request):
    """A degenerate instance with its exact answers; None where an answer is not unique."""
    case = request.param
    kernel = kernel_from_dict(case["kernel"])
    return SimpleNamespace(
        name=case["name"],
        instance=tk.Instance(case["X"], case["y"], kernel, case["C"], intercept=case["intercept"]),
        optimum=Fraction(case["optimum"]),
        alpha=_floats(case["alpha"]),
        decision_values=_floats(case["decision_values"]),
    )


# Between them, these meet every dependency, and all that we use of cvxpy's private interface.
VERSIONS = (
    "duality/",
    "fitted/test_estimators.py",
    "proof/test_exact_optimum.py",
    "proof/test_any_optimum.py",
    "data/test_problem_files.py",
    "verification/test_check_problem.py",
    "verification/test_every_atom.py",
    "verification/test_other_peoples_problems.py",
    "cli/test_streams_and_files.py",
    "cli/test_sweep.py::test_a_dask",
    "convex/",
    "data/test_formats.py",
    "data/test_tables.py",
    "derivations/test_machine.py",
    "estimators/",
    "formulations/test_extending.py",
    "native/test_fit_routes.py",
    "proof/test_certificate.py",
    "render/test_plots.py",
    "render/test_stored_reports.py",
    "render/test_terminal.py",
    "test_imports.py",
    "trials/test_declared_data.py::test_a_proof",
    "trials/test_check_conditions.py::test_the_conditions",
    "testing/test_baseline.py",
    "testing/test_export.py",
    "testing/test_sweep.py",
    "verification/test_independence.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(VERSIONS):
            item.add_marker("versions")


def pytest_collection_finish():
    """The tests and their imports stay to the end, so the collector need not visit them."""
    gc.freeze()
    gc.set_threshold(50_000)

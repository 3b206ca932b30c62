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

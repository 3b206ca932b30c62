"""Reports made by hand, so that what they should show does not depend on a solver."""

from dataclasses import replace

import numpy as np
import pytest

import tikhonov as tk
from tikhonov.report import Check, Points, PrintedBracket, Report, Result, Status

FORMULATIONS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")
HOSTILE = '<img src=x onerror="document.title=1">$\\bad{$ [red]\x1b[2J 漢'


def make_report(solvers=("CLARABEL",), labels=("no", "yes"), names=("width", "height")):
    """f(x) = x₁ on five points: two outside the margin, two on it and one inside."""
    X = [[-2, 0], [-1, 0], [1, 0], [3, 1], [0.5, 0]]
    instance = tk.Instance(X, [labels[i] for i in (0, 0, 1, 1, 1)], tk.Linear(), C=1.0)
    alpha = np.array([0, 0.5, 0, 0, 1.0])
    solution = tk.Solution(
        instance=instance,
        formulation="dual",
        solver=solvers[0],
        objective=1.0,
        c=alpha * instance.y,
        decision_values=instance.X[:, 0],
        support=np.array([1, 4]),
    )
    cells = [(formulation, solver) for formulation in FORMULATIONS for solver in solvers]
    checks = [
        Check(name, Status.PASS, 3.2e-12, 1e-10, formula, *cell, by_definition=defined)
        for cell in cells[len(solvers) :]
        for name, formula, defined in (
            ("K2 stationarity in ξ", "C − αᵢ − ζᵢ = 0", cell[0] == "dual"),
            ("K4 complementary margin", "αᵢ (mᵢ − 1 + ξᵢ) = 0", False),
        )
    ]
    checks += [Check("objective", Status.PASS, 2e-9, 1e-6, "", *cell) for cell in cells]
    return Report(
        (*checks, Check("duality gap", Status.PASS, 0.0, 1e-6)),
        instance=instance.describe(),
        rtol=1e-6,
        results=tuple(Result(*cell, 1.000000002, 0.2, 8.69, formula="min ½‖f‖²") for cell in cells),
        bracket=PrintedBracket("0." + "9" * 100, "1." + "0" * 99 + "1", ("K is exact.",)),
        points=Points(
            "dual",
            (2, 1, 1, 3, 0.5),
            tuple(alpha),
            (1, 4),
            {"outside": (0, 3), "on": (1, 2), "inside": (4,)},
        ),
        details={"data": {"name": names[0], "feature_names": names, "label_name": names[1]}},
        solutions=(solution,),
    )


@pytest.fixture
def report():
    return make_report()


@pytest.fixture(scope="session")
def troubled_report():
    """Three solvers, a failure, a solver with no answer, and hostile text wherever text goes."""
    report = make_report(("CLARABEL", "ECOS", "OSQP"), (HOSTILE, "_yes"), (HOSTILE, HOSTILE))
    checks, results = list(report.checks), list(report.results)
    checks[3] = replace(
        checks[3], status=Status.FAIL, value=0.25, rows=tuple(range(20)), detail="Flip the sign."
    )
    checks.append(Check(HOSTILE, Status.INCONCLUSIVE, np.inf, np.nan, HOSTILE, detail=HOSTILE))
    results[1] = replace(results[1], objective=None, digits=None, outcome="inconclusive")
    results[2] = replace(results[2], objective=None, outcome="skipped", detail="It has no cones.")
    notes = (HOSTILE, "Try this:\nX = [" + "1.25, " * 30 + "]\n    print(X)")
    return replace(report, checks=tuple(checks), results=tuple(results), notes=notes)


@pytest.fixture
def hostile():
    return HOSTILE

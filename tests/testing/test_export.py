"""An exported cell is the same problem, without this package."""

import ast
import runpy

import cvxpy as cp
import numpy as np
import pytest

import tikhonov as tk
from tikhonov import variants
from tikhonov.model import built_in_losses
from tikhonov.testing import Sweep, sweep

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(24, 2)), np.arange(24) % 2
SMALL = tk.Instance(X[:6], Y[:6], "linear", 2, intercept=True, weights=[1, 2, 3, 1, 2, 3])
PROBLEMS = {
    **{
        loss: tk.Instance(X[:5], Y[:5], C=3, intercept=True, loss=loss)
        for loss in built_in_losses()
    },
    "large": tk.Instance(X, Y),
    "three classes": tk.MulticlassInstance(X[:6], np.arange(6) % 3, intercept=True),
    "nu": variants.nu_svc(tk.Instance(X[:6], Y[:6], intercept=True)),
    "l1": variants.l1(SMALL),
    "crammer-singer": variants.crammer_singer(SMALL),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_script_repeats_the_plain_solve_and_highs_reads_the_qps(name, tmp_path, capsys):
    result = sweep({name: PROBLEMS[name]}, tk.Solver("CLARABEL", max_iter=3), jobs=0)
    for cell in result.cells:
        script, *others = result.export(cell.name, tmp_path)
        tree = ast.walk(ast.parse(script.read_text()))
        imported = [n for n in tree if isinstance(n, ast.Import | ast.ImportFrom)]
        roots = {getattr(n, "module", n.names[0].name).split(".")[0] for n in imported}
        assert roots <= {"cvxpy", "numpy", "scipy"} and len(script.read_text().split("\n")) < 40
        problem = runpy.run_path(script)["problem"]
        optimum = float(capsys.readouterr().out.split()[-1])
        assert problem.value / optimum == pytest.approx(cell.plain.objective / cell.optimum, 1e-9)
        assert problem.solve("CLARABEL", warm_start=False) == pytest.approx(optimum, rel=1e-5)

        qps = [path for path in others if path.name.endswith(".qps.mps")]
        assert len(qps) == problem.is_qp()
        for path in qps:
            stated = float(path.read_text().split("minimum is ")[1].split()[0])
            assert abs(stated) == abs(optimum)
            assert _by_highs(path) == pytest.approx(stated, rel=1e-5)


def _by_highs(qps):
    highs = pytest.importorskip("highspy").Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("time_limit", 5.0)
    assert highs.readModel(str(qps)).name != "kError"
    highs.run()
    return highs.getObjectiveValue()


@pytest.mark.filterwarnings("ignore")
def test_a_name_cannot_become_code_or_leave_the_folder(tmp_path):
    name = "../x\nraise SystemExit\n"
    result = sweep({name: SMALL}, "CLARABEL", formulations="dual", jobs=0)
    script, _ = result.export(result.cells[0], tmp_path / "out")
    assert script.parent == tmp_path / "out" and runpy.run_path(script)["problem"].value > 0


def test_a_stored_sweep_has_no_data_to_export(tmp_path):
    sweep(SMALL, "CLARABEL", formulations="dual", jobs=0).save(tmp_path / "b.json")
    stored = Sweep.load(tmp_path / "b.json")
    with pytest.raises(tk.InputError, match="Run it again"):
        stored.export(stored.cells[0], tmp_path)


@pytest.mark.filterwarnings("ignore")
def test_a_script_runs_whatever_its_names_arrays_and_atoms(tmp_path):
    index, problem = cp.Variable(3, name="index"), cp.Variable((2, 2), name="problem")
    gain = cp.geo_mean(index[np.array([0, 1])], [1, 2]) + np.array([0.0, 1.0]) @ index[1:]
    rows = cp.norm(problem - 1, 2, axis=1, keepdims=True) <= np.array([[1], [2]])
    written = cp.Problem(cp.Maximize(gain + cp.trace(problem)), [index <= 2, rows])
    result = sweep([written], tk.Solver("CLARABEL"), jobs=0)
    (script,) = result.export(result.cells[0], tmp_path)
    assert runpy.run_path(script)["problem"].value == pytest.approx(2 + 2 + 2 + 3)

"""The pytest plugin, in someone else's project."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
(PLUGIN,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][
    "pytest11"
].values()

PROJECT = """
import os
import pytest
import tikhonov as tk
from tikhonov.testing import sweep

def swept(w, C=1):
    return sweep(tk.Instance([[1], [-1]], [1, -1], "linear", C), lambda _: {"w": [w]}, jobs=0)

def test_solver(tikhonov_baseline):
    tikhonov_baseline(swept(float(os.environ["W"])))

@pytest.mark.parametrize("C", [0.25, 2], ids=["C<1", "C>1"])
def test_both(tikhonov_baseline, C):
    tikhonov_baseline(swept(0.5, C))
"""


def output(script, folder):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT)}
    return subprocess.check_output(
        [sys.executable, "-c", script], cwd=folder, env=environment
    ).decode()


def test_a_project_keeps_a_baseline_for_each_test_and_is_told_of_wrong_cells(tmp_path):
    (tmp_path / "test_it.py").write_text(PROJECT)
    runs = "[('1', []), ('1', ['--tikhonov-update']), ('1', []), ('0.9', [])]"
    out = output(
        f"import os, pytest\nfor os.environ['W'], flags in {runs}:\n"
        f"    print('exit', int(pytest.main(['-q', '-p', '{PLUGIN}', *flags])))",
        tmp_path,
    )
    assert [line for line in out.splitlines() if line.startswith("exit")] == [
        "exit 1",
        "exit 0",
        "exit 0",
        "exit 1",
    ]
    assert "Run pytest --tikhonov-update" in out and "digits, now" in out
    assert out.count("is saved with 1 wrong cells") == 1  # w = 0.5 is the optimum only at C = 0.25
    assert len(list((tmp_path / "baselines").iterdir())) == 3
    assert (tmp_path / "baselines" / "test_it.test_solver.json").exists()


def test_it_harms_no_project_with_its_own_tikhonov_or_an_old_pytest(tmp_path):
    (tmp_path / "tikhonov.py").write_text("mine = True")
    (tmp_path / "test_it.py").write_text(
        "import tikhonov\ndef test_it():\n    assert tikhonov.mine"
    )
    script = (
        "import pytest\ndel pytest.Parser, pytest.FixtureRequest\n"
        f"print('exit', int(pytest.main(['-q', '-p', '{PLUGIN}'])))"
    )
    assert "exit 0" in output(script, tmp_path)

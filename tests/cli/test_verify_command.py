import json
import subprocess
import sys

import pytest

from tikhonov.cli import main

LINEAR = ["--kernel", "linear", "-C", "8"]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "five.csv").write_text("x,label\n3,yes\n1,yes\n0.25,yes\n-2,no\n0.5,no\n")
    return str(tmp_path / "five.csv")


def test_json_has_the_promised_keys_and_the_exact_optimum(table, capsys):
    assert main(["verify", table, *LINEAR, "--json"]) == 0
    report = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert (report["format"], report["verdict"]) == (1, "verified")
    assert (report["instance"]["n"], report["instance"]["C"]) == (5, 8)
    assert [s["objective"] for s in report["solutions"]] == pytest.approx([18.5] * 4)
    assert all(c["status"] == "pass" and c["value"] <= c["tolerance"] for c in report["checks"])


def test_the_report_is_the_same_from_run_to_run_whatever_the_locale(table, capsys):
    assert main(["verify", table, "--solver", "all"]) == 0
    command = [sys.executable, "-m", "tikhonov", "verify", table, "--solver", "all"]
    run = subprocess.run(command, capture_output=True, env={"PYTHONIOENCODING": "ascii"})
    assert run.stdout.decode() == capsys.readouterr().out
    assert all(word in run.stdout.decode() for word in ("CLARABEL", "ECOS", "OSQP", "½"))


def test_inconclusive_exits_with_3(table):
    assert main(["verify", table, "--loss", "logistic", "--solver", "OSQP"]) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-C", "0"], "C must be positive"),
        (["-C", "1", "--lam", "1"], "not both"),
        (["--solver", "nope"], "unknown solver"),
        (["--rtol", "2"], "rtol"),
        (["--kernel", "poly", "--degree", "1000"], "degree"),
        (["--loss", "nope"], "unknown loss"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(table, flags, message, capsys):
    assert main(["verify", table, *flags]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from tikhonov.cli._main import build_parser; build_parser();"
        "assert not {'numpy', 'cvxpy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_what_a_solver_prints_stays_out_of_the_json(table, tmp_path):
    (tmp_path / "loud.py").write_text(
        "import ctypes\n"
        "def solver(instance):\n"
        "    print('from Python'), ctypes.CDLL(None).puts(b'from C')\n"
        "    return [0] * instance.n\n"
    )
    command = [
        sys.executable,
        "-m",
        "tikhonov",
        "verify",
        table,
        "--json",
        "--solver",
        "loud:solver",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["kind"] == "verify"
    assert "from C" in done.stderr and "from Python" in done.stderr

"""A sweep's verdict with no baseline, on problems and on their files."""

import itertools
import runpy
from dataclasses import replace

import cvxpy as cp
import pytest

import tikhonov as tk
from benchmarks.planted_bugs import qp
from tikhonov import variants
from tikhonov.cli import main
from tikhonov.testing import Sweep, qp_battery, sweep

BATTERY = qp_battery()
NAMES = "mixed", "optimum-at-the-origin", "infeasible-rows", "unbounded-lp"
PROBLEMS = {name: BATTERY[name] for name in NAMES}
DIET = "Minimize\n 2 a + 3 b\nSubject To\n a + 3 b >= 2\n a >= 1\n{}End\n"


def swept(function=qp, problems=PROBLEMS, **options):
    return sweep(problems, {"mine": tk.Solver.qp(function, **options)}, jobs=0)


def failing(report):
    return [check.name.split(",")[0] for check in report.troubled]


@pytest.fixture(scope="module")
def healthy():
    return swept()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "problems").mkdir()
    (folder / "diet.lp").write_text(DIET.format(""))
    (folder / "none.LP").write_text(DIET.format(" a <= 0.5\n"))
    (folder / "whole.lp").write_text(DIET.format("General\n a\n"))
    (folder / "README.md").write_text("Not a problem.")
    return folder


def test_right_answers_and_a_right_none_are_verified_also_from_the_file(healthy, tmp_path):
    assert [cell.truth for cell in healthy.cells] == [
        "optimal",
        "optimal",
        "infeasible",
        "unbounded",
    ]
    assert not any(cell.is_failing for cell in healthy.cells)
    healthy.save(tmp_path / "b.json")
    assert (
        Sweep.load(tmp_path / "b.json").report().verdict == healthy.report().verdict == "verified"
    )


@pytest.mark.parametrize(
    ("function", "wrong"),
    [
        (lambda *arrays: None, NAMES[:2]),
        (lambda *arrays: qp(*arrays, bug="y has the wrong sign"), NAMES[:1]),
        (lambda *arrays: qp(*arrays) or 0 * arrays[1], NAMES[2:]),
        (lambda *arrays: qp(*arrays).x, NAMES[2:]),
    ],
    ids=["no optimum", "a multiplier", "a point", "a crash"],
)
def test_what_is_wrong_fails_by_itself_and_against_a_baseline(function, wrong, healthy):
    result = swept(function)
    for report in (result.report(), result.against(healthy)):
        assert report.verdict == "refuted" and failing(report) == list(wrong)


def test_multipliers_that_are_wrong_only_in_the_second_run_are_seen():
    bugs = itertools.cycle(["", "y has the wrong sign"])
    result = swept(lambda *arrays: qp(*arrays, bug=next(bugs)), {"mixed": BATTERY["mixed"]})
    assert result.report().verdict == "refuted"


def test_an_inaccurate_answer_is_judged_at_the_rtol_that_is_asked_for():
    result = swept(lambda *arrays: qp(*arrays).x + 1e-4, {"one": BATTERY["one-bound"]})
    assert [result.report(rtol).verdict for rtol in (1e-6, 1e-3)] == ["refuted", "verified"]


def test_no_optimum_by_residue_alone_is_neither_right_nor_wrong():
    x = cp.Variable(2)
    problems = [cp.Problem(cp.Minimize(x[0]), [x == [0.1, 0.2], cp.sum(x) == 0.3])]
    assert swept(lambda *arrays: None, problems).report().verdict == "inconclusive"
    assert swept(lambda *arrays: [0.1, 0.2], problems).report().verdict == "verified"


def test_a_folder_is_swept_and_what_is_not_convex_is_named(folder):
    result = swept(problems=folder)
    assert [(cell.data, cell.optimum) for cell in result.cells] == [
        ("diet.lp", 3),
        ("none.LP", None),
    ]
    assert result.report().verdict == "verified" and "Left out: whole.lp, line 7" in str(
        result.report()
    )
    with pytest.raises(tk.InputError, match="integer"):
        swept(problems=[folder / "whole.lp"])


def test_a_sweep_of_files_resumes(folder, tmp_path):
    def interrupt(message):
        if message.startswith("2 of 3"):
            raise KeyboardInterrupt

    options, lines = {"jobs": 0, "journal": tmp_path / "journal"}, []
    with pytest.raises(KeyboardInterrupt):
        sweep(folder / "diet.lp", "ECOS", **options, progress=interrupt)
    sweep(folder / "diet.lp", "ECOS", **options, progress=lines.append)
    assert len(lines) == 1


def test_the_command_takes_a_folder_and_a_qp_function(folder, capsys):
    flags = ["sweep", str(folder), "--jobs", "1", "--solver"]
    assert (
        main([*flags, "qp:benchmarks.planted_bugs:qp:bug='z has the wrong sign'", "--strict"]) == 1
    )
    out = capsys.readouterr().out
    assert "wrong: diet.lp" in out and "Wrong: 1." in out and "kernel" not in out
    assert main([*flags, "ECOS", "-C", "2"]) == 2 and "-C does not apply" in capsys.readouterr().err


def test_the_exported_script_calls_the_function_and_shows_the_miss(tmp_path, capsys):
    result = swept(bug="the equations are ignored", problems={"one": BATTERY["one-equation"]})
    script, _ = result.export(result.cells[0], tmp_path)
    assert "tikhonov" not in "".join(line for line in script.open() if "import" in line)
    runpy.run_path(script)
    _, best, given, _ = capsys.readouterr().out.splitlines()
    # Without x₀ + 3x₁ = −1, the minimum is at x = (2, −3).
    assert best.endswith("missed by 0.0") and float(given.split()[-1]) == pytest.approx(6)


def test_the_page_has_a_profile_of_the_solves_that_are_right(healthy, monkeypatch):
    from matplotlib.axes import Axes

    def timed(cell, solver, seconds, **changes):
        return replace(cell, solver=solver, plain=replace(cell.plain, seconds=seconds, **changes))

    first, second = healthy.cells[:2]
    wrong = {"kkt_digits": 0.0, "wrong_digits": 0.0}
    cells = (
        timed(first, "a", 1),
        timed(first, "b", 3),
        timed(second, "a", 1, **wrong),
        timed(second, "b", 5),
    )
    steps, step = [], Axes.step
    monkeypatch.setattr(Axes, "step", lambda ax, *xy, **k: steps.append(xy) or step(ax, *xy, **k))
    assert "Wrong: 1." in Sweep(cells, {}).to_html()
    assert steps == [([1, 1, 6], [0, 0.5, 0.5]), ([1, 1, 3, 6], [0, 0.5, 1, 1])]


def test_a_variant_with_no_C_is_not_labelled_with_one_and_its_old_baseline_holds():
    line = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear")
    result = sweep(
        {"nu": variants.nu_svc(line, nu=0.6)}, tk.Solver.qp(qp), formulations="dual", jobs=0
    )
    assert result.cells[0].name == "nu, linear, dual, qp"
    assert result.against(Sweep((replace(result.cells[0], C=1.0),), {})).verdict == "verified"

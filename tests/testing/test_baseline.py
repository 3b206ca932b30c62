import json
from dataclasses import replace
from pathlib import Path

import pytest

from tikhonov import InputError
from tikhonov.report import Cell, Solve
from tikhonov.testing import Sweep
from tikhonov.testing._workers._journal import Journal, Reply

DATA = Path(__file__).parents[1] / "data"
SOLVE = Solve(outcome="solved", seconds=0.5, status="optimal", objective=2.0, digits=12.0)
PLACE = {"data": "a.csv", "kernel": "rbf", "C": 1.0, "formulation": "dual", "solver": "ECOS"}
CELL = Cell(**PLACE, **vars(SOLVE), optimum=2.0)
NO_ANSWER = {"objective": None, "digits": None, "status": ""}


def sweep_of(**changes):
    return Sweep((replace(CELL, **changes),), {"ecos": "2"})


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({}, {"digits": 6.0}, "verified"),
        ({}, {"digits": 5.9}, "refuted"),
        ({"digits": 6.1}, {"digits": 5.3}, "verified"),
        ({"digits": 4.0}, {"digits": 2.9}, "refuted"),
        ({}, {"seconds": 50.0}, "verified"),
        ({}, {"outcome": "crashed", **NO_ANSWER}, "refuted"),
        ({}, {"outcome": "failed", **NO_ANSWER}, "refuted"),
        ({}, {"outcome": "skipped", **NO_ANSWER}, "refuted"),
        ({"digits": 0.2}, {"outcome": "failed", **NO_ANSWER}, "verified"),
        ({}, {"outcome": "timed out", "seconds": 60.0, **NO_ANSWER}, "refuted"),
        ({}, {"outcome": "timed out", "seconds": 2.0, **NO_ANSWER}, "inconclusive"),
        ({"outcome": "crashed", **NO_ANSWER}, {"outcome": "crashed", **NO_ANSWER}, "verified"),
        ({}, {"optimum": 2 + 1e-14}, "verified"),
        ({}, {"optimum": 3.0, "digits": 2.0}, "inconclusive"),
        ({}, {"optimum": None, "digits": None}, "inconclusive"),
        ({}, {"solver": "OSQP"}, "inconclusive"),
    ],
)
def test_only_a_loss_beyond_noise_is_a_regression(old, new, verdict):
    assert sweep_of(**new).against(sweep_of(**old)).verdict == verdict


INFEASIBLE = NO_ANSWER | {"outcome": "failed", "status": "infeasible"}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({}, {"digits": 3.0}, "refuted"),
        ({}, {"digits": 0.0, "spread": 12.0}, "refuted"),
        ({"digits": 5.5}, {"digits": 3.0, "spread": 3.0}, "verified"),
        ({"digits": 6.5, "spread": 4.0}, {"digits": 3.0, "spread": 7.0}, "verified"),
        ({}, {"iterations": 10**6}, "verified"),
        ({"kkt_digits": 9.0}, {"kkt_digits": 0.0}, "refuted"),
        ({"digits": 1.0, "status": "user_limit"}, {"digits": 1.0}, "refuted"),
        ({"digits": 2.1}, {"digits": 1.9}, "verified"),
        (NO_ANSWER | {"outcome": "failed"}, INFEASIBLE, "refuted"),
        (INFEASIBLE, INFEASIBLE, "verified"),
    ],
)
def test_a_loss_or_a_newly_false_status_of_the_plain_solve_is_a_regression(old, new, verdict):
    old, new = (sweep_of(plain=replace(SOLVE, **changes)) for changes in (old, new))
    assert new.against(old).verdict == verdict


def test_other_options_are_compared_with_the_old_cell_unless_that_is_still_there():
    worse = replace(CELL, options="abstol=1", plain=replace(SOLVE, digits=1.0))
    old = sweep_of(plain=SOLVE)
    assert Sweep((worse,), {}).against(old).verdict == "refuted"
    assert Sweep((*old.cells, worse), {}).against(old).verdict == "verified"


def test_a_baseline_without_plain_solves_says_so_and_cannot_vouch_for_options():
    report = sweep_of(plain=SOLVE).against(sweep_of())
    assert report.verdict == "verified" and "no plain solves" in report.explain()
    assert sweep_of(plain=SOLVE, options="abstol=1").against(sweep_of()).verdict == "inconclusive"


def test_a_baseline_of_format_2_opens_whole():
    baseline = Sweep.load(DATA / "sweep-baseline-2.json")
    assert baseline.to_dict() == json.loads((DATA / "sweep-baseline-2.json").read_text())
    assert baseline.cells[0].plain.status == "optimal"


def test_a_finer_rtol_guards_more_digits():
    assert sweep_of(digits=8.0).against(sweep_of(), 1e-9).verdict == "refuted"


def test_a_baseline_of_format_1_still_opens():
    baseline = Sweep.load(DATA / "sweep-baseline-1.json")
    assert baseline.cells[0].name == "points.csv, linear, C=8, dual, ECOS"
    assert baseline.cells[0].optimum == 18.5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.update(format=3), "Upgrade"),
        (lambda content: content.pop("cells"), "not a whole"),
        (lambda content: content["cells"][0].update(digits="many"), "digits"),
        (lambda content: content["cells"][0].update(digits=float("nan")), "digits"),
        (lambda content: content["cells"][0].update(C=10**400), r"out of range.*cells\[0\]\.C"),
    ],
)
def test_a_damaged_baseline_is_refused(tmp_path, damage, message):
    content = sweep_of().to_dict()
    damage(content)
    (tmp_path / "b.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        Sweep.load(tmp_path / "b.json")


def test_a_journal_of_format_1_still_opens():
    replies = Journal(DATA / "sweep-journal-1.partial").replies
    assert replies["b"] == Reply("timed out", "no answer within 60 s", 60.0)


def test_a_journal_cut_within_an_entry_loses_only_that_entry(tmp_path):
    path, reply = tmp_path / "journal", Reply("returned", [1], 0.5)
    Journal(path).record("first", reply)
    whole = path.stat().st_size
    Journal(path).record("second", reply)
    content = path.read_bytes()
    for length in range(whole, len(content) - 1, 9):
        path.write_bytes(content[:length])
        Journal(path).record("third", reply)
        assert Journal(path).replies == {"first": reply, "third": reply}


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (tmp_path / "notes").write_text("1,2,3\n")
    with pytest.raises(InputError, match="not a sweep's journal"):
        Journal(tmp_path / "notes")


def test_a_journal_outlives_another_sweep_of_its_grid(tmp_path):
    path, reply = tmp_path / "journal", Reply("returned", [1], 0.5)
    ours, theirs = Journal(path), Journal(path)
    ours.record("first", reply)
    theirs.record("theirs", reply)
    assert set(Journal(path).replies) == {"first", "theirs"}
    path.unlink()  # the other sweep ends
    ours.record("second", reply)
    assert Journal(path).replies == {"first": reply, "second": reply}


def test_a_journal_without_a_value_is_refused(tmp_path):
    Journal(tmp_path / "journal").record("key", Reply("returned", None, 0.5))
    with pytest.raises(InputError, match="damaged"):
        Journal(tmp_path / "journal")

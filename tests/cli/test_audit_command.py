import json
from pathlib import Path

import pytest

from tikhonov.cli import main

FILES = Path(__file__).parents[1] / "data" / "model_files"


@pytest.fixture(autouse=True)
def beside_the_files(monkeypatch):
    monkeypatch.chdir(FILES)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("rbf.model two.txt", 0),
        ("svr.model real.txt --epsilon 0.3", 0),
        ("s2-bias.model three.txt -C 5 --class-weight 7=3", 0),
        ("s2-free.model two.txt --free-intercept --tol 1e-4", 0),
        ("rbf.model two.txt --rtol 1e-12", 1),
        ("rbf.model two.txt --standardize", 1),
        ("rbf.model three.txt", 2),
        ("missing.model two.txt", 2),
        ("two.txt rbf.model", 2),
        ("s2-c20.model two.txt", 3),
    ],
)
def test_the_exit_code_is_the_verdict(line, code, capsys):
    assert main(["audit", *line.split()]) == code
    out, err = capsys.readouterr()
    assert ("verified", "refuted", "tikhonov: ", "inconclusive")[code] in (
        err if code == 2 else out
    )


def test_json_names_each_problem_and_is_the_same_every_time(capsys):
    outputs = []
    for _ in range(2):
        main(["audit", "pairs.model", "three.txt", "--json"])
        outputs.append(capsys.readouterr().out)
    report = json.loads(outputs[0])
    assert outputs[0] == outputs[1]
    assert (report["kind"], report["verdict"], report["instance"]["C"]) == ("audit", "verified", 4)
    assert len(report["details"]["problems"]) == 3

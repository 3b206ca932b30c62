import base64
import json
import re

import pytest

from tikhonov.cli import main
from tikhonov.report import Report

PETALS = ["iris", "--sample", "15", "--drop", "1", "--drop", "2", "--multiclass"]
PROBLEMS = {
    "two classes": (["breast-cancer", "--sample", "15", "--standardize", "--solver", "all"], 2),
    "three classes in a plane": (PETALS, 3),
    "regression": (["diabetes", "--sample", "15", "--loss", "huber"], 2),
}


@pytest.mark.parametrize(("flags", "plots"), PROBLEMS.values(), ids=PROBLEMS)
def test_the_page_has_every_check_and_formula_that_the_json_has(tmp_path, capsys, flags, plots):
    main(["verify", *flags, "--json", "--html", str(tmp_path / "page.html")])
    report = Report.from_dict(json.loads(capsys.readouterr().out))
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    text = page.replace("&lt;", "<").replace("&gt;", ">")
    assert [check.name for check in report.checks if check.name not in text] == []
    assert [r.formula for r in report.results if r.formula[-12:] not in text] == []
    images = [base64.b64decode(image) for image in re.findall(r'base64,([^"]*)"', page)]
    assert len(images) == plots
    assert (b"petal width (cm)" in images[0]) == (flags is PETALS)
    assert Report(report.checks).to_latex().isascii()


def test_a_page_that_cannot_be_written_is_refused_before_any_work(tmp_path, capsys):
    assert main(["verify", "no such data", "--html", str(tmp_path / "absent" / "page.html")]) == 2
    assert "there is no folder" in capsys.readouterr().err

import json

import pytest

from tikhonov.cli import main

# Two points at ±1: w = 1 puts both on the margin, and the optimum is ½.
FILES = {
    "clean": ("x,y\n-1,no\n1,yes\n", []),
    "label first": ("y,x\nno,-1\nyes,1\n", ["--label", "y"]),
    "an id": ("id,x,y\na,-1,no\nb,1,yes\n", ["--drop", "id"]),
    "commas": ("x;y\n-1,000;no\n1,000;yes\n", ["--decimal", "comma"]),
    "a number for a name": ("7\tkind\n-1\tno\n1\tyes\n", ["--header", "--separator", "tab"]),
    "unscaled": ("x,y\n10,no\n30,yes\n", ["--standardize"]),
    "repeated": ("x,y\n" + "-1,no\n1,yes\n" * 9, ["--sample", "2", "--seed", "3"]),
}


@pytest.mark.parametrize(("content", "flags"), FILES.values(), ids=FILES)
def test_each_flag_reaches_the_reader(tmp_path, capsys, content, flags):
    (tmp_path / "data").write_text(content)
    assert main(["verify", str(tmp_path / "data"), "--kernel", "linear", "--json", *flags]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["instance"]["n"] == 2
    assert [s["objective"] for s in report["solutions"]] == pytest.approx([0.5] * 4)


def test_notes_go_to_stderr_as_text(tmp_path, capsys):
    (tmp_path / "data").write_text("\x1b[2JA title\nx,y\n-1,no\n1,yes\n")
    assert main(["verify", str(tmp_path / "data")]) == 0
    out, err = capsys.readouterr()
    assert 'line 1, "\\x1b[2JA title", is not data' in err
    assert "A title" not in out

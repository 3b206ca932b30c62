import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from derivations import step07_dual
from derivations.__main__ import main
from derivations.machine.page import StepFailed, load_page, page_names

STEPS = [step for name in page_names() for step in load_page(name).steps]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
def test_step_holds(step):
    assert step.check() is None  # a false claim raises StepFailed


# One step for each function. What these others check lies outside their own text, and
# test_slips.py breaks it there.
ELSEWHERE = (
    "primal_is_tied",
    "dual_is_tied",
    "tikhonov_is_tied",
    "are_tied",
    "follows",
    "conjugate_is_",
    "every_premise",
    "two_implications",
    "_to_the_primal",
)
OWN_TEXT = {
    getattr(step.check, "func", step.check): step
    for step in reversed(STEPS)
    if not any(word in step.name for word in ELSEWHERE)
}


@pytest.mark.parametrize("function", OWN_TEXT, ids=lambda function: function.__name__)
def test_step_fails_once_its_claim_is_misstated(function, slips):
    def is_refuted():
        try:
            OWN_TEXT[function].check()
        except StepFailed:
            return True
        except (TypeError, ValueError, IndexError):  # the slip left no claim to judge
            pass
        return False

    with closing(slips(function)) as misstatements:
        assert any(is_refuted() for _ in misstatements)


def test_command_prints_each_step_with_its_scope():
    command = [sys.executable, "-X", "utf8", "-m", "derivations", "07_dual"]
    root = Path(__file__).parents[2]
    result = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=True)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "step07_dual.md"
    assert "ok every n ∂D/∂αᵢ = 1 − yᵢ f_α(xᵢ)" in lines
    assert "ok n = 6, sampled the builder dual is the computed dual" in lines
    assert lines[-1] == "5 of 5 steps hold."


def test_a_check_that_crashes_fails_and_the_rest_still_run(monkeypatch, capsys):
    monkeypatch.setattr(step07_dual, "tie", lambda *_: 1 / 0)
    assert main(["07_dual", "09"]) == 1
    printed = capsys.readouterr().out
    assert "dual_is_tied: ZeroDivisionError" in printed
    assert printed.endswith("11 of 12 steps hold.\n")


def test_an_unknown_page_is_bad_input(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["lagrange"])
    assert "step06_lagrangian" in capsys.readouterr().err

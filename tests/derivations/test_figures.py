from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import tikhonov as tk
from derivations.figures import __main__ as command
from derivations.figures import clouds, drawings

FOLDER = Path(drawings.__file__).parent


def _labels(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return {text.text for text in texts if any(letter.isalpha() for letter in text.text or "")}


def test_the_command_draws_the_committed_figures(tmp_path, monkeypatch):
    # The learning curve takes seconds. Its numbers have their own test below.
    monkeypatch.setattr(clouds, "error_after_training", lambda kernel, n, seed: 0.3)
    command.main([str(tmp_path)])
    drawn = sorted(path.name for path in tmp_path.iterdir())
    assert drawn == sorted(path.name for path in FOLDER.glob("*.svg"))
    for name in drawn:
        assert _labels(tmp_path / name) == _labels(FOLDER / name) != set()


def test_the_bayes_risk_is_the_error_of_the_bayes_rule():
    X, y = clouds.sample(200_000, seed=0)
    assert np.mean(y * X.prod(axis=1) < 0) == pytest.approx(clouds.BAYES_RISK, abs=3e-3)
    assert clouds.error_rate(lambda X: X.prod(axis=1)) == pytest.approx(clouds.BAYES_RISK, abs=3e-4)


def test_only_the_rich_kernel_nears_the_bayes_risk():
    few, many = (clouds.error_after_training(clouds.RBF, n, seed=0) for n in (16, 512))
    assert clouds.BAYES_RISK < many < clouds.BAYES_RISK + 0.015 < few
    assert clouds.error_after_training(tk.Linear(), 128, seed=0) == pytest.approx(0.5, abs=0.01)


def test_the_three_kinds_of_points_lie_outside_on_and_inside_the_margin():
    solution = drawings.solve(C=3)
    margins = solution.instance.y * solution.decision_values
    outside, on, inside = (margins[rows] for _, rows, _ in drawings.three_kinds(solution))
    assert len(outside) + len(on) + len(inside) == len(margins)
    assert outside.min() > 1 > inside.max()
    assert np.abs(on - 1).max() < 1e-4

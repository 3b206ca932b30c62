"""A slip in the mathematics, in a builder or in a loss makes a check fail."""

from dataclasses import dataclass
from functools import cache, partial

import cvxpy as cp
import numpy as np
import pytest
import sympy as sp

import tikhonov as tk
from derivations import step04_lambda_to_c as step04
from derivations import step05_slack as step05
from derivations import step06_lagrangian as step06
from derivations import step07_dual as step07
from derivations import step09_implications as step09
from derivations import step13_fenchel as step13
from derivations import step14_conjugates as step14
from derivations import step16_multiclass as step16
from derivations.__main__ import main
from derivations.machine.page import EVERY_N, Page, StepFailed
from derivations.tie import tie
from tikhonov import formulations
from tikhonov.formulations import Formulation
from tikhonov.model.losses import resolve_loss


def test_any_changed_sign_in_the_lagrangian_is_caught(slips):
    seen = []
    for slip in slips(step06.lagrangian):
        seen.append(slip)
        with pytest.raises(StepFailed):
            step06.lagrangian_belongs_to_the_primal()
        with pytest.raises(StepFailed):  # the dual is computed from L, so it goes wrong too
            step07.dual_is_tied()
    assert "margins - one - xi" in seen
    assert len(seen) >= 6


def test_the_wrong_sign_of_xi_loses_the_box_and_the_implications(slips, capsys):
    for slip in slips(step06.lagrangian):
        if slip == "margins - one - xi":
            assert main(["07_dual", "09"]) == 1
    failed = [line for line in capsys.readouterr().out.splitlines() if "FAIL" in line]
    assert any("leaves α ≤ C" in line for line in failed)
    assert any("I1: m > 1 ⇒ α = 0" in line for line in failed)


@pytest.mark.parametrize(
    ("dropped", "lost"),
    [
        ("K2", {"I2", "I4", "I5"}),
        ("K3", {"I2", "I4"}),
        ("K4", {"I1", "I3", "I5"}),
        ("K5", {"I2", "I4", "I5"}),
        ("K6", {"I1", "I3"}),
    ],
)
def test_a_dropped_kkt_condition_fails_the_implications_that_need_it(
    dropped, lost, monkeypatch, capsys
):
    remaining = step09.conditions() | {dropped: sp.true}
    monkeypatch.setattr(step09, "conditions", lambda: remaining)
    assert main(["implications"]) == 1
    printed = capsys.readouterr().out
    assert {name for name in step09.IMPLICATIONS if f"follows[{name}]" in printed} == lost


def test_a_premise_that_is_not_needed_is_noticed(monkeypatch):
    padded = step09.IMPLICATIONS["I1"]._replace(needs=("K4", "K5", "K6"))
    monkeypatch.setitem(step09.IMPLICATIONS, "I1", padded)
    with pytest.raises(StepFailed, match="no counterexample"):
        step09.every_premise_is_needed()


def test_i1_and_i3_are_not_enough_for_optimality(monkeypatch):
    monkeypatch.setitem(step09.IMPLICATIONS, "I2", step09.IMPLICATIONS["I3"])
    with pytest.raises(StepFailed, match="is false at"):
        step09.two_implications_are_optimality()


TUBE = resolve_loss("epsilon_insensitive")
TIES = [
    (formulations.hinge_tikhonov, step04.hinge_tikhonov, {}),
    (formulations.slack_primal, step05.slack_primal, {}),
    (formulations.representer_primal, step05.representer_primal, {}),
    (formulations.dual, step07.dual, {}),
    (formulations.multiclass_primal, step16.multiclass_primal, {"classes": 3}),
    (formulations.multiclass_dual, step16.multiclass_dual, {"classes": 3}),
    (formulations.fenchel_dual, partial(step13.dual_over_slopes, TUBE), {"loss": TUBE}),
    *((build, problem, {"loss": TUBE}) for build, problem in step13.primals(TUBE).items()),
]


def is_verified(classes=2, loss="hinge"):
    X, y = [[0], [1], [3], [4], [2], [7]], np.arange(6) % classes
    kind = tk.Instance if classes == 2 else tk.MulticlassInstance
    losses = [loss, type("LikeTheHinge", (type(resolve_loss("hinge")),), {})()]
    return all(tk.verify(kind(X, y, intercept=True, loss=k)).verdict == "verified" for k in losses)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("builder", "derived", "options"), TIES, ids=[t[0].__name__ for t in TIES])
def test_every_slip_in_a_builder_breaks_its_tie(builder, derived, options, slips):
    derived = cache(derived)
    tie(derived, builder, **options)
    caught, missed = [], []
    for slip in slips(builder):
        try:
            tie(derived, builder, **options)
            # The problem is untouched, so the slip must be in what it declares as α or b.
            (missed if is_verified(**options) else caught).append(slip)
        except StepFailed:
            caught.append(slip)
        except (ValueError, TypeError, IndexError, AttributeError):  # it does not even build
            pass
    assert missed == []
    assert len(caught) >= 4


def _dual_with(change):
    def builder(instance):
        form = formulations.dual(instance)
        parts = change(form.variables["alpha"], form.problem.objective, dict(form.constraints))
        return Formulation("dual", "", instance, *parts)

    return builder


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda a, goal, g: (goal, g | {"budget": cp.sum(a) <= 100}), "the constraints are"),
        (lambda a, goal, g: (goal, g | {"lower": a[1:] >= 0}), "differ in size"),
        (lambda a, goal, g: (goal - cp.Minimize(1e-8 * cp.sum_squares(a)), g), "objectives differ"),
        (lambda a, goal, g: (goal + cp.Maximize(cp.Variable(name="t")), g), "the variables are"),
        (lambda a, goal, g: (goal + cp.Maximize(cp.Variable(nonpos=True)), g), "hidden constraint"),
    ],
)
def test_a_builder_with_something_extra_breaks_its_tie(change, complaint):
    with pytest.raises(StepFailed, match=complaint):
        tie(step07.dual, _dual_with(change))


@dataclass(frozen=True)
class WideHinge(tk.Loss):
    """(width − m)₊."""

    width: float = 0.7
    slopes = (-1, 0)

    def value(self, m, xp):
        return xp.pos(self.width - m)

    def conjugate(self, s, xp):
        return self.width * s


class Exponential(tk.Loss):
    slopes = (-np.inf, 0)

    def value(self, m, xp):
        return xp.exp(-m)

    def conjugate(self, s, xp):
        return s - xp.entr(-s)


def _steps_of(loss):
    page = Page("a new loss")
    step13.add_loss(page, loss)
    return page.steps


@pytest.mark.parametrize(
    ("loss", "scope"), [(WideHinge(), EVERY_N), (Exponential(), "7 sampled t")]
)
def test_a_new_loss_is_checked_from_its_own_formulas(loss, scope):
    conjugate, builders = _steps_of(loss)
    conjugate.check()
    builders.check()
    assert conjugate.scope == scope


@pytest.mark.parametrize(
    ("base", "mistake"),
    [
        (WideHinge, {"conjugate": lambda self, s, xp: s}),
        (WideHinge, {"conjugate": lambda self, s, xp: self.width * s - s * (1 + s)}),
        (WideHinge, {"slopes": (-2, 0)}),
        (WideHinge, {"slopes": (-0.5, 0)}),
        (WideHinge, {"pieces": lambda self, m: {"margin": 1 - m, "slack": 0 * m}}),
        (Exponential, {"conjugate": lambda self, s, xp: -xp.entr(-s)}),
        (Exponential, {"slopes": (-1, 0)}),
        (Exponential, {"derivatives": lambda self, m, xp: (-xp.exp(-m), xp.exp(m))}),
    ],
)
def test_a_loss_with_a_wrong_formula_fails(base, mistake):
    conjugate, _ = _steps_of(type("Mistaken", (base,), mistake)())
    with pytest.raises(StepFailed, match=r"is false at|is wrong at|outside the slopes"):
        conjugate.check()


@pytest.mark.parametrize(
    "mistake",
    [
        {"h": step14.ROWS["square"].h},
        {"domain": abs(step14.c) <= step14.C},
        {"domain": abs(step14.c) <= step14.C * step14.delta / 2},
    ],
)
def test_a_wrong_row_in_the_table_of_conjugates_fails(mistake):
    with pytest.raises(StepFailed, match="is false at"):
        step14.h_is_the_infimum(step14.ROWS["huber"]._replace(**mistake))

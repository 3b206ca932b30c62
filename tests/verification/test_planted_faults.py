"""A slip is planted in the source of a builder or a loss, and the right check must refute it."""

import inspect
import math
import sys
from dataclasses import replace

import pytest

import tikhonov as tk
from tikhonov import formulations
from tikhonov.formulations import _attempts
from tikhonov.model.losses._absolute import Absolute

X, Y = [[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1]
INSTANCE = tk.Instance(X, Y, tk.RBF(1), C=2)


@pytest.fixture
def plant(monkeypatch):
    def plant(builder, right, wrong):
        module = sys.modules[getattr(formulations, builder).__module__]
        source, namespace = inspect.getsource(module), {}
        assert source.count(right) == 1
        exec(source.replace(right, wrong), namespace)
        monkeypatch.setattr(formulations, builder, namespace[builder])

    return plant


def failed(report):
    return {
        (c.formulation, c.name.split(" ")[0] if c.name[0] in "KI" else c.name)
        for c in report.checks
        if c.status == "fail"
    }


@pytest.mark.parametrize(
    ("builder", "right", "wrong", "check"),
    [
        ("slack_primal", "xi >= 1 - cp", "xi >= 1 + cp", "K1"),
        ("dual", "cp.sum(alpha) - cp", "cp.sum(alpha) + cp", "formula"),
        ("hinge_tikhonov", "instance.lam)", "2 * instance.lam)", "objective"),
        ("slack_primal", "instance.C)", "1 / (instance.lam * instance.n))", "K2"),
        ("representer_primal", "(K)) / 2", "(K))", "K1"),
        ("dual", "Q)) / 2", "Q))", "dual objective"),
        ("dual", ', "upper": alpha <= C * instance.weights', "", "K6"),
        ("dual", "alpha <= C *", "alpha <= C / 2 *", "I2"),
        ("dual", "instance.Q", "instance.K", "own objective"),
        ("dual", "cp.Maximize(", "cp.Minimize(-1 * cp.sum(alpha)) or (", "formula"),
        ("dual", "alpha >= 0", "alpha == 0", "formula"),
        ("slack_primal", "b = intercept(instance)", "b = cp.Variable(name='b')", "objective"),
        ("slack_primal", ', "slack": xi >= 0', "", "formula"),
    ],
)
def test_a_slip_in_a_builder_is_refuted_and_only_that_builder_is_blamed(
    plant, builder, right, wrong, check
):
    plant(builder, right, wrong)
    found = failed(tk.verify(INSTANCE))
    assert {(builder, "formula"), (builder, check)} <= found
    assert {name for name, _ in found} <= {builder, None}


def test_a_disagreement_fails_each_agreement_check_and_names_the_wrong_one(plant):
    plant("dual", "Q)) / 2", "Q))")
    agreement = [c for c in tk.verify(INSTANCE).checks if c.name.startswith("agreement")]
    assert [check.status for check in agreement] == ["fail"] * 4
    assert all("the wrong one is dual" in check.detail for check in agreement)


def test_a_slip_under_the_square_loss_misses_the_closed_form(plant):
    plant(
        "hinge_tikhonov",
        "return tikhonov_primal(instance)",
        "return tikhonov_primal(instance.with_C(1))",
    )
    assert (None, "closed form") in failed(tk.verify(tk.Instance(X, Y, C=2, loss="square")))


def test_a_slip_in_the_multicategory_dual_is_refuted(plant):
    plant("multiclass_dual", "cp.sum(alpha) / (k - 1)", "cp.sum(alpha) / k")
    report = tk.verify(tk.MulticlassInstance(X, list("abcab")))
    assert ("multiclass_dual", "dual objective") in failed(report)


def test_multipliers_swapped_after_a_right_solve_are_refuted(monkeypatch):
    read = _attempts.read_solution

    def swap(form, *rest):
        s = read(form, *rest)
        return replace(s, alpha=s.zeta, zeta=s.alpha) if form.name == "slack_primal" else s

    monkeypatch.setattr(_attempts, "read_solution", swap)
    report = tk.verify(tk.Instance(X, Y, tk.Linear(), C=8))
    assert {("slack_primal", "K4"), ("slack_primal", "K5")} <= failed(report)


class Exponential(tk.Loss):
    slopes = (-math.inf, 0)

    def value(self, m, xp):
        return xp.exp(-m)

    def conjugate(self, s, xp):
        return s - xp.entr(-s)


class OwnHinge(tk.Loss):
    slopes = (-1, 0)

    def value(self, m, xp):
        return xp.pos(1 - m)

    def conjugate(self, s, xp):
        return s


@pytest.mark.parametrize("loss", [Exponential(), OwnHinge()])
def test_a_users_own_loss_is_verified(loss):
    tk.verify(tk.Instance(X, Y, loss=loss, intercept=True)).raise_for_verdict()


@pytest.mark.parametrize(
    ("base", "slip", "check"),
    [
        (Exponential, {"conjugate": lambda self, s, xp: -xp.entr(-s)}, "conjugate"),
        (Exponential, {"conjugate": lambda self, s, xp: s - xp.entr(-s) - 1e-6}, "conjugate"),
        (OwnHinge, {"conjugate": lambda self, s, xp: -s}, "conjugate"),
        (OwnHinge, {"slopes": (-0.5, 0)}, "conjugate"),
        (OwnHinge, {"slopes": (-math.inf, 0)}, "conjugate"),
        (OwnHinge, {"slopes": (-1, 1)}, "conjugate"),
        (Absolute, {"pieces": lambda self, r: {"above": r, "below": -2 * r}}, "epigraph"),
    ],
)
def test_a_loss_that_disagrees_with_itself_is_refuted(base, slip, check):
    instance = tk.Instance(X, Y, loss=type("Slipped", (base,), slip)())
    assert failed(tk.verify(instance)) == {(None, check)}
    assert failed(tk.check_kkt(instance, [0] * 5)) == {(None, check)}

"""Hinge Tikhonov, and the change from λ to C."""

from typing import Any

import sympy as sp

import tikhonov as tk
from derivations.machine.matrices import dot, same
from derivations.machine.page import Page, fixed, require
from derivations.machine.problem import Problem
from derivations.step01_tikhonov import tikhonov
from derivations.step03_hinge import hinge, m
from derivations.symbols import C, Phi, Y, b, lam, n, one, w, weights
from derivations.tie import TIED, tie
from tikhonov import formulations

page = Page(__name__)

C_OF_LAMBDA = 1 / (2 * lam * n)


def values(intercept: bool) -> Any:
    """The vector of the f(xᵢ)."""
    return Phi * w + b * one if intercept else Phi * w


def hinge_losses(intercept: bool) -> Any:
    return (Y * values(intercept)).applyfunc(sp.Lambda(m, hinge(m)))


def hinge_tikhonov(intercept: bool) -> Problem:
    return Problem("minimize", tikhonov(hinge_losses(intercept)))


def c_form(losses: Any) -> Any:
    """C Σ V(yᵢ, f(xᵢ)) + ½‖f‖²."""
    return C * dot(weights, losses) + dot(w, w) / 2


@page.step("dividing by 2λ gives C Σ V + ½‖f‖², with C = 1/(2λn) and no other C")
def division_gives_the_c_form() -> None:
    losses = sp.MatrixSymbol("V", n, 1)
    same(tikhonov(losses) / (2 * lam) - c_form(losses), (C_OF_LAMBDA - C) * dot(weights, losses))


@page.step("an Instance converts λ to C, and C to λ, by that formula", fixed(3))
def instance_converts_alike() -> None:
    X, y, quarter = [[1], [2], [3]], [1, -1, 1], sp.Rational(1, 4)
    expected = C_OF_LAMBDA.subs({lam: quarter, n: 3})
    require(sp.Rational(tk.Instance(X, y, lam=0.25).exact_C) == expected, "C is not 1/(2λn)")
    require(tk.Instance(X, y, C=0.25).lam == float(expected), "λ is not 1/(2Cn)")


@page.step("the builder hinge_tikhonov is the λ-form", TIED)
def hinge_tikhonov_is_tied() -> None:
    tie(hinge_tikhonov, formulations.hinge_tikhonov)

"""Slack variables: the slack primal and the representer primal."""

import sympy as sp

from derivations.machine.matrices import dot, entry, same, simplify
from derivations.machine.page import Page
from derivations.machine.problem import Problem
from derivations.machine.reals import prove
from derivations.step03_hinge import hinge
from derivations.step04_lambda_to_c import c_form, values
from derivations.symbols import GRAM, C, C_i, K, Phi, Y, c, m_i, one, w, weights, xi, xi_i
from derivations.tie import TIED, tie
from tikhonov import formulations

page = Page(__name__)


def slack_primal(intercept: bool) -> Problem:
    margins = Y * values(intercept)
    return Problem("minimize", c_form(xi), {"margin": margins - one + xi, "slack": xi})


def representer_primal(intercept: bool) -> Problem:
    """The slack primal at w = Φᵀc."""
    primal = slack_primal(intercept).at({w: Phi.T * c})
    constraints = {name: simplify(g, GRAM) for name, g in primal.nonnegative.items()}
    return Problem("minimize", simplify(primal.objective, GRAM), constraints)


@page.step("the two constraints say ξᵢ ≥ (1 − mᵢ)₊, and any larger ξᵢ costs more")
def least_slack_is_the_hinge() -> None:
    row = {Y * Phi * w: m_i, one: 1, xi: xi_i}
    feasible = sp.And(*(entry(g, row) >= 0 for g in slack_primal(False).nonnegative.values()))
    prove(sp.Equivalent(feasible, xi_i >= hinge(m_i)))
    prove(C_i * xi_i > C_i * hinge(m_i), given=[feasible, C_i > 0, sp.Ne(xi_i, hinge(m_i))])


@page.step("f = Σ cⱼ K(·, xⱼ) turns the slack primal into the representer primal")
def substitution_gives_the_representer_primal() -> None:
    primal = representer_primal(False)
    same(primal.objective, C * dot(weights, xi) + dot(c, K * c) / 2)
    same(primal.nonnegative["margin"], Y * K * c - one + xi)


@page.step("the builder slack_primal is the slack primal", TIED)
def slack_primal_is_tied() -> None:
    tie(slack_primal, formulations.slack_primal)


@page.step("the builder representer_primal is the result of that substitution", TIED)
def representer_primal_is_tied() -> None:
    tie(representer_primal, formulations.representer_primal)

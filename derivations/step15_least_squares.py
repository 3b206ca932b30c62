"""Regularized least squares: the closed form, leave-one-out and generalised cross-validation."""

from typing import Any

import numpy as np
import sympy as sp

import tikhonov as tk
from derivations.machine.matrices import Symmetric, dot, gradient, same, substitute
from derivations.machine.page import Page, fixed
from derivations.machine.reals import identical
from derivations.step04_lambda_to_c import C_OF_LAMBDA
from derivations.symbols import C, K, b, c, lam, n, one
from derivations.tie import TIED, N, agree

page = Page(__name__)

y, e = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("e", n, 1)  # e is the i-th unit vector
I = sp.Identity(n)  # noqa: E741
G = Symmetric("G", n, n)
INVERSE = {K * G: I - lam * n * G}  # G = (K + λnI)⁻¹


def objective(c: Any) -> Any:
    return dot(y - K * c, y - K * c) / n + lam * dot(c, K * c)


@page.step("the gradient is (2/n) K((K + λnI)c − y)")
def gradient_gives_the_linear_system() -> None:
    same(gradient(objective(c), c), 2 / n * K * ((K + lam * n * I) * c - y))


@page.step("c = (K + λnI)⁻¹y is a minimum: a step u from it adds ‖Ku‖²/n + λ uᵀKu")
def closed_form_is_a_minimum() -> None:
    u = sp.MatrixSymbol("u", n, 1)
    rise = dot(K * u, K * u) / n + lam * dot(u, K * u)
    same(objective(G * y + u) - objective(G * y), rise, INVERSE)


@page.step("the Fenchel dual is stationary there alone, and both optima are ½ yᵀc")
def dual_has_the_same_solution() -> None:
    D = substitute(dot(y, c) - dot(c, c) / (4 * C) - dot(c, K * c) / 2, {C: C_OF_LAMBDA})
    same(gradient(D, c), y - (K + lam * n * I) * c)
    same(substitute(D, {c: G * y}), dot(y, G * y) / 2, INVERSE)
    same(objective(G * y) / (2 * lam), dot(y, G * y) / 2, INVERSE)


@page.step("with weights and an intercept, (K + R)c + b = y and Σ cᵢ = 0 make P stationary")
def weights_and_intercept_border_the_system() -> None:
    costs, R = Symmetric("costs", n, n), Symmetric("R", n, n)  # diag(Cᵢ) and diag(1/(2Cᵢ))
    residual = y - K * c - b * one
    P = dot(residual, costs * residual) + dot(c, K * c) / 2
    system = {y: (K + R) * c + b * one, costs * R: I / 2, one.T * c: 0}
    same(gradient(P, c), 0, system)
    same(gradient(P, b), 0, system)


@page.step("leaving point i out gives it the residual cᵢ/Gᵢᵢ")
def leave_one_out_needs_no_refit() -> None:
    t = sp.Symbol("t", real=True)
    without = G * y - t * G * e
    same((K + lam * n * I) * without, y - t * e, INVERSE)  # every equation but the i-th holds
    same(dot(e, without), dot(e, G * y) - t * dot(e, G * e))  # zero at t = cᵢ/Gᵢᵢ
    same(dot(e, y - K * without), t * dot(e, e) + lam * n * dot(e, without), INVERSE)


@page.step("so does refitting, for any K, y and weights, with and without an intercept", fixed(3))
def leave_one_out_is_refitting() -> None:
    targets = sp.Matrix(sp.symbols("y:3"))
    gram = sp.Matrix(3, 3, lambda i, j: sp.Symbol(f"K{min(i, j)}{max(i, j)}"))
    plain = gram + sp.diag(*sp.symbols("R:3"))
    bordered = plain.row_join(sp.ones(3, 1)).col_join(sp.Matrix([[1, 1, 1, 0]]))
    for system, right in (plain, targets), (bordered, targets.col_join(sp.zeros(1))):
        smaller = system[1:, 1:]  # without the first point
        refit = smaller.adjugate() * right[1:, :] / smaller.det()
        inverse = system.adjugate()  # up to a factor, which cancels
        residual = right[0] - (system[0, 1:] * refit)[0]
        identical(sp.cancel(residual - (inverse * right)[0] / inverse[0, 0]), 0)


@page.step("I − H = λnG for the hat matrix H = KG, so GCV is n‖c‖²/(tr G)²")
def generalised_cross_validation() -> None:
    residual = y - K * G * y
    same(dot(residual, residual), (lam * n) ** 2 * dot(G * y, G * y), INVERSE)
    same(sp.Trace(I - K * G), lam * n * sp.Trace(G), INVERSE)


@page.step("K = UΛUᵀ gives G = U(Λ + λnI)⁻¹Uᵀ for every λ at once")
def one_eigendecomposition_serves_every_lambda() -> None:
    U, spectrum, shrunk = sp.MatrixSymbol("U", n, n), Symmetric("L", n, n), Symmetric("S", n, n)
    given = {U.T * U: I, U * U.T: I, spectrum * shrunk: I - lam * n * shrunk}
    same((U * spectrum * U.T + lam * n * I) * (U * shrunk * U.T), I, given)


@page.step("the package's leave_one_out returns cᵢ/Gᵢᵢ and that GCV", TIED)
def leave_one_out_is_tied() -> None:
    rng, lams = np.random.default_rng(0), [0.01, 0.3]
    instance = tk.Instance(rng.normal(size=(N, 2)), rng.normal(size=N), loss="square")
    result = tk.leave_one_out(instance, lams)
    for row, value in enumerate(lams):
        inverse = np.linalg.inv(instance.K + value * N * np.eye(N))
        fit = inverse @ instance.y
        agree("the residuals", result.residuals[row], fit / np.diag(inverse))
        agree("the GCV scores", result.gcv[row], N * (fit @ fit) / np.trace(inverse) ** 2)

"""Ordinal regression, with explicit constraints on the thresholds.

Chu and Keerthi (2005), New approaches to support vector ordinal regression. ICML.
The source was not opened: this is the formulation as it is commonly stated. It has three ranks
here, whose rows are A, B and D, and a linear kernel.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real

given = {"A": real("n", "d"), "B": real("m", "d"), "D": real("k", "d"), "C": positive()}


def primal(A, B, D, C):
    w, b_1, b_2 = (
        cp.Variable(A.shape[1], name="w"),
        cp.Variable(name="b_1"),
        cp.Variable(name="b_2"),
    )
    margins = [b_1 - A @ w, B @ w - b_1, b_2 - B @ w, D @ w - b_2]
    hinge = sum(cp.sum(cp.pos(1 - m)) for m in margins)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * hinge), [b_1 <= b_2])


def dual(A, B, D, C):
    a_1, a_2 = cp.Variable(A.shape[0], name="alpha_1"), cp.Variable(B.shape[0], name="alpha_2")
    s_2, s_3 = cp.Variable(B.shape[0], name="beta_2"), cp.Variable(D.shape[0], name="beta_3")
    mu = cp.Variable(name="mu")
    w = -A.T @ a_1 + B.T @ (s_2 - a_2) + D.T @ s_3
    value = sum(cp.sum(a) for a in (a_1, a_2, s_2, s_3)) - cp.sum_squares(w) / 2
    box = [bound for a in (a_1, a_2, s_2, s_3) for bound in (a >= 0, a <= C)]
    balance = [cp.sum(a_1) == cp.sum(s_2) + mu, cp.sum(a_2) + mu == cp.sum(s_3)]
    return cp.Problem(cp.Maximize(value), [*box, mu >= 0, *balance])

"""Optimal transport.

Kantorovich (1942), On the translocation of masses. Doklady 37.
The source was not opened: this is the formulation as it is commonly stated. The masses are divided
by their sums, so that they balance.
"""

import cvxpy as cp

from tikhonov.symbols import positive

given = {"M": positive("n", "m"), "a": positive("n"), "b": positive("m")}


def primal(M, a, b):
    P = cp.Variable(M.shape, name="P")
    marginals = [cp.sum(P, axis=1) == a / cp.sum(a), cp.sum(P, axis=0) == b / cp.sum(b)]
    return cp.Problem(cp.Minimize(cp.sum(cp.multiply(M, P))), [P >= 0, *marginals])


def dual(M, a, b):
    f, g = cp.Variable(a.size, name="f"), cp.Variable(b.size, name="g")
    objective = cp.Maximize(f @ a / cp.sum(a) + g @ b / cp.sum(b))
    return cp.Problem(objective, [f[:, None] + g[None, :] <= M])

"""The SVM with a Universum: rows of neither class, which should lie near the boundary.

Weston, Collobert, Sinz, Bottou and Vapnik (2006), Inference with the Universum. ICML.
The source was not opened: this is the formulation as it is commonly stated. The kernel is linear
here.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {
    "X": real("n", "d"),
    "y": signs("n"),
    "U": real("m", "d"),
    "C": positive(),
    "C_u": positive(),
    "epsilon": positive(),
}


def primal(X, y, U, C, C_u, epsilon):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    hinge, f = cp.pos(1 - cp.multiply(y, X @ w + b)), U @ w + b
    outside = cp.pos(f - epsilon) + cp.pos(-f - epsilon)
    return cp.Problem(
        cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(hinge) + C_u * cp.sum(outside))
    )


def dual(X, y, U, C, C_u, epsilon):
    alpha = cp.Variable(y.size, name="alpha")
    mu, nu = cp.Variable(U.shape[0], name="mu"), cp.Variable(U.shape[0], name="nu")
    w = X.T @ cp.multiply(alpha, y) + U.T @ (mu - nu)
    objective = cp.Maximize(cp.sum(alpha) - epsilon * cp.sum(mu + nu) - cp.sum_squares(w) / 2)
    box = [alpha >= 0, alpha <= C, mu >= 0, mu <= C_u, nu >= 0, nu <= C_u]
    return cp.Problem(objective, [*box, y @ alpha + cp.sum(mu - nu) == 0])

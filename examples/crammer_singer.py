"""The multiclass SVM with one slack a row.

Crammer and Singer (2001), On the algorithmic implementation of multiclass kernel-based vector
machines. JMLR 2.
The source was not opened: this is the formulation as it is commonly stated. The dual is a minimum,
as LIBLINEAR states it.
"""

import cvxpy as cp

from tikhonov.symbols import one_hot, positive, real

given = {"X": real("n", "d"), "Y": one_hot("n", "k"), "C": positive()}


def primal(X, Y, C):
    W, xi = cp.Variable((X.shape[1], Y.shape[1]), name="W"), cp.Variable((Y.shape[0], 1), name="xi")
    own = cp.sum(cp.multiply(Y, X @ W), axis=1, keepdims=True)
    objective = cp.Minimize(cp.sum_squares(W) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [own - X @ W >= 1 - Y - xi])


def dual(X, Y, C):
    A = cp.Variable(Y.shape, name="A")
    objective = cp.Minimize(cp.sum_squares(X.T @ A) / 2 + cp.sum(cp.multiply(1 - Y, A)))
    return cp.Problem(objective, [A <= C * Y, cp.sum(A, axis=1) == 0])

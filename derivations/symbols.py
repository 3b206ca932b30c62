"""The symbols of the derivation. The sizes n, d and k are symbols too."""

import sympy as sp

from derivations.machine.matrices import Symmetric

n, d, k = sp.symbols("n d k", integer=True, positive=True)  # points, features, classes
C, lam, b = sp.symbols("C lam b", real=True)

Phi = sp.MatrixSymbol("Phi", n, d)  # row i holds the features of xᵢ
K = Symmetric("K", n, n)
Y = Symmetric("Y", n, n)  # diag(y), so Y α is α∘y
one = sp.MatrixSymbol("one", n, 1)
weights = sp.MatrixSymbol("weights", n, 1)  # Cᵢ is C times entry i
y = Y * one
Q = Y * K * Y

w = sp.MatrixSymbol("w", d, 1)
c, xi, alpha, zeta = (sp.MatrixSymbol(name, n, 1) for name in ("c", "xi", "alpha", "zeta"))

GRAM = {Phi * Phi.T: K}

# One point's share of the above, and its margin.
C_i, xi_i, alpha_i, zeta_i, m_i, y_i, f_i = sp.symbols(
    "C_i xi_i alpha_i zeta_i m_i y_i f_i", real=True
)
IS_LABEL = sp.Eq(y_i, 1) | sp.Eq(y_i, -1)

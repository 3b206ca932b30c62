"""The checker itself, against NumPy and plain evaluation."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.machine import reals
from derivations.machine.losses import ATOMS
from derivations.machine.matrices import Symmetric, dot, evaluate, gradient, same, simplify, solve
from derivations.machine.page import StepFailed
from derivations.machine.reals import identical, is_decidable, prove, refute
from tikhonov.model import _numpy_atoms

n = sp.Symbol("n", integer=True, positive=True)
A, B, S = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), Symmetric("S", n, n)
u, v = sp.MatrixSymbol("u", n, 1), sp.MatrixSymbol("v", n, 1)
x, y = sp.symbols("x y", real=True)

_a, _b = np.random.default_rng(0).integers(-3, 4, (2, 3, 3)).astype(object)
VALUES = {n: 3, A: _a, B: _b, S: _a @ _a.T}

# Each is an expression together with its value, which NumPy alone has computed.
matrices = st.recursive(
    st.sampled_from([(M, VALUES[M]) for M in (A, B, S)] + [(sp.Identity(n), np.eye(3, dtype=int))]),
    lambda parts: st.one_of(
        st.builds(lambda p: (p[0].T, p[1].T), parts),
        st.builds(lambda p, q: (p[0] * q[0], p[1] @ q[1]), parts, parts),
        st.builds(lambda p, q: (p[0] - 2 * q[0], p[1] - 2 * q[1]), parts, parts),
    ),
    max_leaves=6,
)


@settings(max_examples=40)
@given(matrices, matrices)
def test_the_normal_form_keeps_the_value(left, right):
    rules = {A * A.T: S}
    product = simplify(left[0] * right[0] + 1000 * B, rules)
    assert (evaluate(product, VALUES) == left[1] @ right[1] + 1000 * _b).all()
    assert evaluate(simplify(dot(left[0], right[0]), rules), VALUES) == (left[1] * right[1]).sum()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (A * B, B * A),
        (A.T, A),
        (dot(u, A * v), dot(v, A * u)),
        (sp.Trace(A * B * S), sp.Trace(B * A * S)),
        (sp.Trace(sp.Identity(n)), sp.S(1)),
        (dot(u, u) * dot(v, v), dot(u, v) * dot(u, v)),
    ],
)
def test_what_holds_only_at_n_equal_to_one_is_not_proven(left, right):
    with pytest.raises(StepFailed):
        same(left, right)


def test_gradients_are_the_textbook_ones():
    same(gradient(dot(u, A * u), u), (A + A.T) * u)
    same(gradient(dot(u, S * u) / 2 - x * dot(v, u), u), S * u - x * v)
    same(gradient(x**2 * dot(u, v), x), 2 * x * dot(v, u))


@pytest.mark.parametrize("equation", [S * u - v, u + S * u, v, u * u.T * u - v])
def test_solve_refuses_what_it_cannot_solve(equation):
    with pytest.raises(StepFailed):
        solve(equation, u)


pieces = st.recursive(
    st.sampled_from([x, y, sp.Rational(1, 2)]),
    lambda parts: st.one_of(
        st.builds(lambda a, b: a - b, parts, parts),
        st.builds(lambda a, b: a * b, parts, parts),
        st.builds(sp.Abs, parts),
        st.builds(sp.Max, parts, parts),
        st.builds(sp.Min, parts, parts),
        st.builds(lambda a, b: sp.Piecewise((a, x < y), (b, x < 1), (a + b, True)), parts, parts),
    ),
    max_leaves=4,
)


@settings(max_examples=30)
@given(pieces, st.integers(-2, 2), st.integers(-2, 2))
def test_z3_sees_the_value_that_sympy_computes(expression, at_x, at_y):
    value, point = expression.subs({x: at_x, y: at_y}), [sp.Eq(x, at_x), sp.Eq(y, at_y)]
    prove(sp.Eq(expression, value), point)
    refute(expression > value, point)


def test_a_false_claim_comes_with_its_counterexample():
    with pytest.raises(StepFailed, match="is false at x = 0"):
        prove(x**2 > 0)
    with pytest.raises(StepFailed, match="is false at"):
        prove(sp.Eq(y**2, x), for_some=[y])
    with pytest.raises(StepFailed, match="differ by"):
        identical(sp.log(sp.exp(x) + 1), x)


def test_contradictory_premises_prove_nothing():
    with pytest.raises(StepFailed, match="proves nothing"):
        prove(x > 5, given=[x > y, y > x])


def test_a_claim_that_z3_gives_up_on_fails(monkeypatch):
    monkeypatch.setattr(reals, "EFFORT", 1)
    with pytest.raises(StepFailed, match="could not decide"):
        prove(x**2 + y**2 >= 2 * x * y)


@pytest.mark.parametrize("expression", [sp.exp(x), 1 / x, sp.sqrt(x), 0.1 * x])
def test_only_exact_piecewise_polynomials_reach_z3(expression):
    assert not is_decidable(expression)


@pytest.mark.parametrize("name", _numpy_atoms.__all__)
def test_sympy_has_each_atom_that_a_loss_may_use(name):
    for point in (0.3, 2.5) if name in ("entr", "log", "sqrt") else (-2.5, 0.3, 2.5):
        arguments = (point, 1.5) if name in ("huber", "maximum") else (point,)
        exact = getattr(ATOMS, name)(*map(sp.Rational, arguments))
        assert float(exact) == pytest.approx(getattr(_numpy_atoms, name)(*arguments), rel=1e-14)

"""The proof itself, given points that no search would offer. Each allowance is needed by one."""

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse
from scipy.sparse.linalg import splu

from tikhonov.proof._arithmetic._numbers import precision, rationals
from tikhonov.proof._arithmetic._semidefinite import is_semidefinite_table, passes_cholesky
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._problems import _cones as cones
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._upper_bound import UpperBound

TINY = fmpq(1, 10**30)


def exact(numbers):
    return rationals(np.array(numbers, dtype=object))


def matrix(rows):
    table = exact(rows)
    return Sparse.of(table.shape, *np.indices(table.shape).reshape(2, -1), table.ravel())


def bound(x, A, b, equations, *cone, q=None, P=None):
    n = len(x)
    P, q = matrix(P or [[0] * n] * n), exact(q or [0] * n)
    with precision(256):
        return UpperBound(Program(P, q, fmpq(0), matrix(A), exact(b), equations, cone)).near(
            exact(x)
        )


ON_THE_EDGE = [
    (cones.Nonnegative(1, 1), [0], 0, -1),
    (cones.SecondOrder(1, 3), [8, 2, 4], 1, -1),
    (cones.SecondOrder(1, 3), [8, 2, -4], 2, -1),
    (cones.Semidefinite(1, 3), [1, 2, 4], 1, 1),
    (cones.Exponential(1, 3), [0, 1, 1], 0, 1),
    (cones.Exponential(1, 3), [0, 1, 1], 1, 1),
    (cones.Exponential(1, 3), [0, 1, 1], 2, -1),
    (cones.Power(1, 3, (fmpq(1, 4), fmpq(3, 4))), [16, 1, 2], 0, -1),
    (cones.Power(1, 3, (fmpq(1, 4), fmpq(3, 4))), [16, 1, -2], 2, -1),
]


@pytest.mark.parametrize(("cone", "edge", "entry", "outward"), ON_THE_EDGE)
def test_a_point_inside_proves_nothing_if_an_equation_holds_only_outside(
    cone, edge, entry, outward
):
    A = [[1], *([-outward * (i == entry)] for i in range(len(edge)))]
    assert bound([-TINY], A, [TINY, *edge], 1, cone) is None
    assert bound([-TINY], A, [-TINY * (1 + TINY), *edge], 1, cone) == 0


@pytest.mark.parametrize("third", [fmpq(1, 3), fmpq(2, 7), fmpq(10, 11)])
def test_the_objective_is_bounded_where_the_equations_hold(third):
    assert bound([0], [[3]], [1], 1, q=[third]) >= third / 3
    assert bound([0], [[3]], [1], 1, P=[[third]]) >= third / 18
    assert bound([0, 0], [[1, 1], [1, 1.001]], [0, third], 2, q=[0, 1]) >= 1000 * third
    chain = [[1, 1, 0], [1, -1, 0], [-1000, 0, 1]]
    assert bound([0, 0, 0], chain, [third, third, 0], 3, q=[0, 0, 1]) >= 1000 * third


def test_equations_that_rounding_hides_the_dependence_of_are_not_enclosed():
    random = np.random.default_rng(0)
    for _ in range(30):
        rows = exact(random.integers(1, 99, (2, 4)).tolist()) / 7
        A = [*rows.tolist(), (rows[0] / 3 + rows[1] / 11).tolist()]
        assert bound([0] * 4, A, [0, 0, TINY], 3) is None


def test_a_matrix_that_is_indefinite_by_less_than_rounding_is_not_passed():
    random = np.random.default_rng(0)
    for _ in range(30):
        root = exact(random.integers(-99, 99, (3, 4)).tolist()) / 7
        singular, nudge = root.T @ root, TINY * np.eye(4, dtype=int).astype(object)
        assert is_semidefinite_table(singular) and is_semidefinite_table(singular + nudge)
        assert not is_semidefinite_table(singular - nudge)


def test_a_singular_sparse_matrix_is_not_proven_definite():
    random = np.random.default_rng(0)
    for _ in range(20):
        weights = sparse.diags_array(1.0 * random.integers(1, 99, 59))
        steps = sparse.eye_array(59, 60) - sparse.eye_array(59, 60, k=1)
        laplacian = sparse.csr_array(steps.T @ weights @ steps)
        assert not passes_cholesky(laplacian)
        assert passes_cholesky(laplacian + 1e-6 * sparse.eye_array(60))


def test_a_sparse_factor_is_not_trusted(monkeypatch):
    matrix = sparse.diags_array([0.51, 1, 0.51], offsets=[-1, 0, 1], shape=(60, 60), format="csr")
    other = splu(sparse.csc_array(matrix + 0.1 * sparse.eye_array(60)), "NATURAL", 0.0)
    monkeypatch.setattr("tikhonov.proof._arithmetic._semidefinite.splu", lambda *_, **__: other)
    assert not passes_cholesky(matrix)

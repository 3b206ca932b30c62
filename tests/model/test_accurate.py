from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from tikhonov.model._accurate import product


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans())
def test_a_sum_that_cancels_keeps_digits_that_binary64_loses(seed, is_sparse):
    random = np.random.default_rng(seed)
    sizes = 10.0 ** random.integers(-30, 30, 40)
    A, x = random.normal(size=(3, 40)) * sizes, random.normal(size=40) / sizes
    plus = -(A @ x)  # so all that is left is the plain product's rounding error
    result = product(sparse.csr_array(A) if is_sparse else A, x, plus)
    for row, shift, value in zip(A, plus, result, strict=True):
        exact = sum(Fraction(a) * Fraction(b) for a, b in zip(row, x, strict=True)) + Fraction(
            shift
        )
        assert abs(Fraction(value) - exact) <= 2.0**-68 * (np.abs(row) @ np.abs(x))

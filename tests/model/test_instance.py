from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tikhonov as tk

X, Y = [[0.0, 1.0], [1.0, 0.0], [2.0, 2.0], [3.0, 1.0]], [0, 0, 1, 1]
NAN = float("nan")


def test_the_label_that_sorts_last_is_plus_one():
    assert tk.Instance(X, ["yes", "no", "no", "yes"]).y.tolist() == [1, -1, -1, 1]
    assert tk.Instance(X, [10, 9, 9, 10]).y.tolist() == [1, -1, -1, 1]


def test_C_is_one_over_two_lambda_n():
    assert tk.Instance(X, Y, lam=0.25).C == 0.5
    assert tk.Instance(X, Y, C=0.5).lam == 0.25
    assert tk.Instance(X, Y, lam=0.3).exact_C == 1 / (8 * Fraction(0.3))


def test_the_defaults_are_rbf_at_one_over_columns_with_no_intercept():
    instance = tk.Instance(X, Y)
    assert (instance.kernel, instance.C, instance.intercept) == (tk.RBF(0.5), 1, False)


def test_Q_is_K_with_the_signs_of_the_labels():
    instance = tk.Instance([[1], [2]], [1, -1], tk.Linear())
    assert instance.Q.tolist() == [[1, -2], [-2, 4]]


def test_an_instance_cannot_change_under_its_cached_K():
    mine = np.array(X)
    instance = tk.Instance(mine, Y)
    mine[0, 0] = 99
    assert instance.X[0, 0] == 0
    with pytest.raises(AttributeError):
        instance.C = 2
    with pytest.raises(ValueError, match="read-only"):
        instance.K[0, 0] = 2
    assert (instance.with_C(2).lam, instance.C) == (1 / 16, 1)


@pytest.mark.parametrize("wrap", [pd.DataFrame, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize("kernel", [tk.Linear(), tk.Polynomial(), tk.RBF()])
def test_frames_and_sparse_matrices_give_the_same_K(wrap, kernel):
    instance = tk.Instance(wrap(np.array(X)), pd.Series(Y), kernel)
    np.testing.assert_array_equal(instance.K, tk.Instance(X, Y, kernel).K)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [[0, 1], [1, NAN], [2, 2], [3, 1]]}, "row 1, column 1: NaN"),
        ({"X": sparse.csr_array([[0, 1], [1, 0], [np.inf, 2], [3, 1]])}, "row 2, column 0: inf"),
        ({"X": pd.DataFrame({"ash": [1, 2, "n/a", 4]})}, "row 2, column 'ash': 'n/a'"),
        ({"X": [[0, 1], [1], [2, 2], [3, 1]]}, "differ in length"),
        ({"X": [0, 1, 2, 3]}, "reshape"),
        ({"X": np.zeros((4, 0))}, "no columns"),
        ({"X": np.array(X) * 1j}, "real numbers"),
        ({"X": np.array(X) * 1e200, "kernel": tk.Linear()}, "overflows"),
        ({"y": [1, 1, 1, 1]}, "only one class"),
        ({"y": [0, 1, 2, 2]}, "3 classes.*--multiclass"),
        ({"y": [0, 1, 1]}, "lengths differ"),
        ({"y": [0, 1, NAN, 1]}, "row 2"),
        ({"y": ["a", "b", NAN, "a"]}, "row 2: the label is missing"),
        ({"C": 0}, "C must be positive"),
        ({"C": -1}, "C must be positive"),
        ({"C": NAN}, "finite"),
        ({"C": 1e200}, "between"),
        ({"lam": 0}, "must be positive"),
        ({"C": 1, "lam": 1}, "not both"),
        ({"weights": [1, -1, 1, 1]}, "row 1.*negative"),
        ({"weights": [0, 0, 0, 0]}, "every weight is zero"),
        ({"weights": [0, 0, 1, 1], "intercept": True}, "class 0 has weight zero"),
        ({"kernel": "sigmoid"}, "kernel must be"),
        ({"kernel": lambda a, b: 1 / 0}, "ZeroDivisionError"),
        ({"kernel": lambda a, b: -(a @ b.T)}, "indefinite"),
        ({"loss": "hing"}, "unknown loss.*hinge"),
        ({"loss": "huber:tau=1"}, "no parameter 'tau'"),
        ({"loss": "pinball:tau=1"}, "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        tk.Instance(**{"X": X, "y": Y} | changes)


@pytest.mark.parametrize(
    ("K", "message"),
    [
        ([[1, 0.5], [0.4, 1]], r"not symmetric: K\[0, 1\]"),
        ([[1, 2], [2, 1]], "indefinite.*not convex"),
        ([[1e20, 0], [0, -1]], "indefinite"),
        ([[0, 1], [1, 0]], "indefinite"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
    ],
)
def test_a_matrix_that_is_no_gram_matrix_is_refused(K, message):
    with pytest.raises(ValueError, match=message):
        tk.Instance.from_gram(K, [0, 1])


def test_a_gram_matrix_from_float32_is_refused_with_advice_and_one_from_float64_is_kept():
    A, y = 30 * np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    single = A.astype(np.float32)
    with pytest.raises(ValueError, match=r"float32's rounding.*float64.*No ridge"):
        tk.Instance.from_gram(single @ single.T, y)
    np.testing.assert_array_equal(tk.Instance.from_gram(A @ A.T, y).K, A @ A.T)


def test_too_many_rows_are_refused_before_K_is_made():
    instance = tk.Instance(np.zeros((300_000, 1)), np.arange(300_000) % 2)
    with pytest.raises(ValueError, match="too many"):
        _ = instance.K
    with pytest.raises(ValueError, match="too many for a dense cvxpy problem"):
        tk.verify(instance)


def test_a_frame_of_new_points_is_matched_by_column_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    solution = tk.fit(tk.Instance(frame, Y))
    assert solution.decision_function(frame[["b", "a"]]) == pytest.approx(solution.decision_values)
    with pytest.raises(ValueError, match="no column 'b'"):
        solution.predict(frame.rename(columns={"b": "c"}))

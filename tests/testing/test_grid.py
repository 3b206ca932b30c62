"""How a sweep names its data and its solvers."""

from tikhonov.testing._grid import data_names, solvers_named


def test_data_are_named_by_their_file_unless_two_files_share_a_name():
    names = data_names(["a/x.csv", "b/x.csv", "a/y.csv", "a/y.csv"])
    assert names == {"a/x.csv": "a/x.csv", "b/x.csv": "b/x.csv", "a/y.csv": "y.csv"}


def test_each_solver_is_swept_once_in_the_order_given():
    assert solvers_named(["osqp", "ALL", "ecos"]) == ["OSQP", "CLARABEL", "ECOS"]

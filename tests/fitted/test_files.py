"""The audit of model files that LIBSVM and LIBLINEAR wrote."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

import tikhonov as tk

FILES = Path(__file__).parents[1] / "data" / "model_files"

# Each model's data, and the settings of its training.
TRAINED = {
    "rbf": ("two", {}),
    "poly-weighted": ("two", {"C": 0.1, "class_weight": {2: 3}}),
    "pairs": ("three", {"C": 4}),
    "svr": ("real", {"C": 2, "epsilon": 0.3}),
    "s0": ("two", {}),
    "s1": ("two", {}),
    "s2-bias": ("three", {"C": 5, "class_weight": {7: 3}}),
    "s2-c20": ("two", {"C": 20, "tol": 1e-4}),
    "s2-free": ("two", {"free_intercept": True, "tol": 1e-4}),
    "s3": ("two", {"tol": 1e-3}),
    "s5-free": ("two", {"C": 1, "free_intercept": True}),
    "s6-free": ("two", {"C": 1, "free_intercept": True}),
    "s7": ("two", {}),
    "s11": ("real", {"epsilon": 0.3}),
    "s12": ("real", {"tol": 1e-3}),
    "s13": ("real", {"tol": 1e-3}),
}


def data(name):
    return load_svmlight_file(FILES / f"{name}.txt")


def audit(name, **options):
    return tk.audit(FILES / f"{name}.model", *data(TRAINED[name][0]), **options)


def edited(tmp_path, name, edit):
    path = tmp_path / "edited.model"
    path.write_text(edit((FILES / f"{name}.model").read_text()))
    return path


@pytest.mark.parametrize("name", TRAINED)
def test_a_model_is_verified_on_its_data_and_refuted_on_others(name):
    (X, y), settings = data(TRAINED[name][0]), TRAINED[name][1]
    path = FILES / f"{name}.model"
    assert tk.audit(str(path), X, y, **settings).verdict == "verified"
    assert tk.audit(path, X.toarray()[::-1], y[::-1], **settings).verdict == "verified"
    assert tk.audit(path, X, np.roll(y, 1), **settings).verdict == "refuted"


@pytest.mark.parametrize("name", ["poly-weighted", "pairs", "svr"])
def test_libsvms_settings_are_inferred_from_its_coefficients(name):
    inferred, told = audit(name), audit(name, **TRAINED[name][1])
    assert inferred.verdict == "verified"
    assert float(inferred.bracket.upper) == pytest.approx(float(told.bracket.upper), rel=1e-6)
    assert "does not store C" in inferred.explain()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("rbf", {"C": 2}),
        ("rbf", {"C": 0.5}),
        ("svr", {"epsilon": 0.1}),
        ("s2-c20", {"C": 1}),
        ("s2-free", {"C": 1, "tol": 1e-4}),
        ("s1", {"C": 1, "rtol": 1e-9}),
    ],
)
def test_a_model_is_refuted_for_settings_that_were_not_its_own(name, settings):
    assert audit(name, **settings).verdict == "refuted"


def test_a_c_that_was_only_assumed_refutes_nothing():
    report = audit("s2-c20", tol=1e-4)
    assert (report.verdict, report.details["cause"]) == ("inconclusive", "unknown C")
    assert float(re.search(r"C near ([\d.]+\d)", report.explain())[1]) == pytest.approx(20, rel=0.1)


def test_a_file_that_was_cut_short_by_the_iteration_limit_is_refuted():
    assert tk.audit(FILES / "s3-cut-short.model", *data("two"), C=1000).verdict == "refuted"


def test_a_wide_tolerance_does_not_hide_other_data():
    X, y = data("two")
    report = tk.audit(FILES / "s1.model", 1.6 * X, y, C=1)
    assert (report.verdict, report.details["cause"]) == ("refuted", "other problem")


@pytest.mark.parametrize(
    ("name", "rows", "settings"),
    [("loose", "two", {"C": 10, "tol": 0.5}), ("s13-loose", "real", {"C": 1})],
)
def test_a_far_file_is_refuted_with_a_tolerance_that_helps(name, rows, settings):
    path = FILES / f"{name}.model"
    report = tk.audit(path, *data(rows), **settings)
    assert (report.verdict, report.details["cause"]) == ("refuted", "tolerance")
    assert "fitted again with -e 0.0" in report.explain()
    assert tk.audit(path, *data(rows), **settings, rtol=0.1).verdict == "verified"


def test_the_distance_decides_where_the_file_does_not_say_how_the_solver_ended():
    assert tk.audit(FILES / "s3-far.model", *data("two"), C=30).verdict == "refuted"
    near = FILES / "s13-cut-short.model", *data("real")
    assert tk.audit(*near, C=100).verdict == "verified"
    assert tk.audit(*near, C=100, rtol=1e-3).verdict == "refuted"


def test_a_tolerance_refutes_only_if_it_was_given():
    assert audit("s0").verdict == "verified"
    assert audit("s0", C=1, tol=1e-7).verdict == "refuted"


def test_a_class_weight_of_zero_is_named():
    with pytest.raises(tk.InputError, match="class 2 has the weight zero"):
        tk.audit(FILES / "zero-weight.model", *data("two"))


def test_a_precomputed_kernel_is_read_with_or_without_row_numbers():
    X, y = data("two")
    K, path = (X @ X.T).toarray(), FILES / "precomputed.model"
    numbered = np.column_stack([np.arange(1, len(y) + 1), K])
    assert tk.audit(path, K, y).verdict == "verified"
    assert tk.audit(path, numbered[::-1], y[::-1]).verdict == "verified"
    assert tk.audit(path, K[:9, :9], y[:9]).verdict == "refuted"


def test_the_six_digits_of_old_files_are_allowed_for(tmp_path):
    def shorten(text):
        return re.sub(r"(?m)^(gamma|rho) (.*)", lambda m: f"{m[1]} {float(m[2]):g}", text)

    assert tk.audit(edited(tmp_path, "rbf", shorten), *data("two")).verdict == "verified"


def test_features_may_count_from_zero(tmp_path):
    path = edited(tmp_path, "rbf", lambda s: re.sub(r"(\d):", lambda m: f"{int(m[1]) - 1}:", s))
    assert tk.audit(path, *data("two")).verdict == "verified"


@pytest.mark.parametrize("name", ["rbf", "s1"])
def test_data_with_fewer_features_are_other_data(name):
    X, y = data("two")
    report = tk.audit(FILES / f"{name}.model", X[:, :2], y)
    assert (report.verdict, report.details["cause"]) == ("refuted", "other data")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("rbf", "c_svc", "svdd", "cannot audit svm_type svdd"),
        ("rbf", "rbf", "sigmoid", "sigmoid"),
        ("rbf", "gamma 0.3", "gamma x", "gamma: 'x"),
        ("rbf", "nr_sv 10", "nr_sv 11", "does not add up"),
        ("rbf", "label 2 5", "label 2 2", "different whole numbers"),
        ("rbf", "rho", "rh", "needs a line rho"),
        ("rbf", "1:-0.80193143", "1:nan", "line 10: 'nan'"),
        ("rbf", "1:-0.80193143", "99999999999:1", "line 10: '99999999999' is not a whole"),
        ("s1", "L2R_L2LOSS_SVC_DUAL", "ONECLASS_SVM", "only -s 0 to 7"),
        ("s1", "nr_feature 3", "nr_feature 4", "cut short or altered"),
        ("s1", "solver_type", "1,2,3", "not a model file"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, name, old, new, message):
    with pytest.raises(tk.InputError, match=message):
        tk.audit(edited(tmp_path, name, lambda text: text.replace(old, new)), *data("two"))


@pytest.mark.parametrize("name", ["rbf", "s1"])
def test_every_truncation_of_a_file_is_refused(tmp_path, name):
    X, y = data("two")
    for length in range(0, (FILES / f"{name}.model").stat().st_size, 7):
        with pytest.raises(tk.InputError):
            tk.audit(edited(tmp_path, name, lambda text, length=length: text[:length]), X, y)


def test_a_pickle_is_refused_unopened(tmp_path):
    class LeavesATrace:
        def __reduce__(self):
            return Path.touch, (tmp_path / "trace",)

    (tmp_path / "model").write_bytes(pickle.dumps(LeavesATrace()))
    with pytest.raises(tk.InputError, match="is a pickle"):
        tk.audit(tmp_path / "model", *data("two"))
    assert not (tmp_path / "trace").exists()

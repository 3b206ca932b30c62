import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import tikhonov as tk
from tikhonov import TikhonovClassifier, TikhonovRegressor

X, CODES = (table[20::2] for table in load_iris(return_X_y=True))
Y = np.array(["setosa", "versicolor", "virginica"])[CODES]
NEW = X[::3] + 0.1


@pytest.mark.parametrize(
    "estimator",
    [
        TikhonovClassifier(),
        TikhonovClassifier(kernel="linear", loss="logistic"),
        TikhonovRegressor(),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    skipped = {result["check_name"] for result in results if result["status"] != "passed"}
    assert skipped <= {"check_array_api_input"}  # runs only where SCIPY_ARRAY_API is set
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "linear", "C": 0.1, "class_weight": "balanced"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "class_weight": {"virginica": 3}},
        {"gamma": "auto", "C": 5},
    ],
    ids=str,
)
@pytest.mark.parametrize("table", [np.array, sparse.csr_matrix])
def test_three_classes_get_the_scores_and_support_vectors_of_SVC(parameters, table):
    ours = TikhonovClassifier(**parameters).fit(table(X), Y)
    peer = SVC(tol=1e-9, **parameters).fit(X, Y)
    np.testing.assert_allclose(
        ours.decision_function(table(NEW)), peer.decision_function(NEW), atol=1e-3
    )
    np.testing.assert_array_equal(ours.predict(NEW), peer.predict(NEW))
    np.testing.assert_array_equal(ours.support_, np.sort(peer.support_))


def test_the_coefficients_of_two_classes_are_those_of_SVC():
    ours = TikhonovClassifier(kernel="linear").fit(X, CODES == 2)
    peer = SVC(kernel="linear", tol=1e-9).fit(X, CODES == 2)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-3)
    np.testing.assert_allclose(ours.intercept_, peer.intercept_, atol=1e-3)
    np.testing.assert_allclose(ours.dual_coef_ @ X[ours.support_], peer.coef_, atol=1e-3)
    assert not hasattr(TikhonovClassifier().fit(X, Y), "coef_")


def test_the_regressor_with_a_tube_is_SVR():
    points, y = (table[:80] for table in load_diabetes(return_X_y=True))
    ours = TikhonovRegressor(C=50, loss="epsilon_insensitive:epsilon=5").fit(points, y)
    peer = SVR(C=50, epsilon=5, tol=1e-9).fit(points, y)
    np.testing.assert_allclose(ours.predict(points / 2), peer.predict(points / 2), rtol=1e-5)


def test_every_way_to_give_a_kernel_gives_one_model():
    kernel, weights = tk.RBF(0.5), np.arange(len(Y)) % 3
    expected = TikhonovClassifier(gamma=0.5).fit(X, Y, weights)
    assert weights[expected.support_].all()
    for given, train, new in (
        (kernel, X, NEW),
        (lambda A, B: kernel(A, B), X, NEW),
        ("precomputed", kernel(X, X), kernel(NEW, X)),
    ):
        model = TikhonovClassifier(kernel=given).fit(train, Y, weights)
        np.testing.assert_allclose(
            model.decision_function(new), expected.decision_function(NEW), atol=1e-5
        )


def test_cross_validation_slices_a_precomputed_kernel_both_ways():
    given = cross_val_score(TikhonovClassifier(kernel="precomputed"), X @ X.T, Y, cv=3)
    np.testing.assert_array_equal(given, cross_val_score(SVC(kernel="linear"), X, Y, cv=3))


def test_a_grid_search_over_a_pipeline_scores_as_it_does_with_SVC():
    def search(model):
        pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), model)
        grid = {f"{pipeline.steps[1][0]}__C": [0.3, 10]}
        return GridSearchCV(pipeline, grid, cv=3).fit(pd.DataFrame(X, columns=list("abcd")), Y)

    ours, peer = search(TikhonovClassifier()), search(SVC(tol=1e-9))
    np.testing.assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, peer)))


def test_a_class_without_weight_is_as_if_absent():
    model = TikhonovClassifier(class_weight={"setosa": 0}).fit(X, Y)
    assert model.classes_.tolist() == ["versicolor", "virginica"]
    assert CODES[model.support_].min() == 1


def test_too_many_classes_are_refused_before_any_fit():
    with pytest.raises(tk.InputError, match="201 classes"):
        TikhonovClassifier().fit(np.ones((603, 1)), np.arange(603) // 3)


def test_a_fit_that_stops_short_warns_once_and_still_predicts():
    with pytest.warns(ConvergenceWarning, match="3 of 3 pairs") as caught:
        model = TikhonovClassifier(rtol=1e-300).fit(X, Y)
    assert len(caught) == 1
    assert model.gap_ > 1e-300
    assert model.score(X, Y) > 0.9


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TikhonovClassifier(kernel="sigmoid"), "kernel must be"),
        (TikhonovClassifier(kernel="precomputed"), "square"),
        (TikhonovClassifier(gamma="wide"), "gamma must be"),
        (TikhonovClassifier(C=-1), "C must be positive"),
        (TikhonovClassifier(loss="square"), "is for TikhonovRegressor"),
        (TikhonovClassifier(class_weight={0: -1}), "class_weight"),
        (TikhonovClassifier(max_seconds=0), "max_seconds"),
        (TikhonovRegressor(loss="hinge"), "is for TikhonovClassifier"),
    ],
)
def test_a_bad_parameter_is_named_and_nothing_is_fitted(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, CODES)
    with pytest.raises(NotFittedError):
        estimator.predict(X)

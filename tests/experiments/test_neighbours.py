import pickle

import numpy as np
import pytest
from sklearn.metrics._pairwise_distances_reduction import ArgKmin
from sklearn.neighbors import KNeighborsClassifier

from ids_lib import fit_all, load_flows
from ids_lib.experiments.neighbours import searching_once
from ids_lib.studies.classifiers import pipelines, split_tasks


@pytest.fixture
def searches(monkeypatch):
    """Every search counts as long, and takes 100 s on the fits' clock."""
    made, search = [], ArgKmin.compute
    monkeypatch.setattr("time.process_time", lambda: 100.0 * len(made))
    monkeypatch.setattr("time.perf_counter", lambda: 100.0 * len(made))
    monkeypatch.setattr("ids_lib.experiments.fingerprint.library_code", lambda _: {})
    monkeypatch.setattr("ids_lib.experiments.neighbours.LONG_SEARCH", 0)
    monkeypatch.setattr(ArgKmin, "compute", lambda **given: made.append(1) or search(**given))
    return made


def test_two_tasks_and_their_scores_share_a_search_and_each_counts_its_time(searches):
    tasks = split_tasks(load_flows("simulated", max_rows=1500), [0])
    fits = [fit_all({"KNN": pipelines()["KNN"]}, splits)["KNN"][0] for splits in tasks]
    chances = [fit.predict_proba(fit.split.X_test) for fit in fits]
    assert len(searches) == 1
    assert [fit.scores()["predict_seconds"] for fit in fits] == [100, 100]
    for fit, found in zip(fits, chances, strict=True):
        stock = pipelines()["KNN"].fit(fit.split.X_train, fit.split.y_train)
        np.testing.assert_array_equal(fit.predicted, stock.predict(fit.split.X_test))
        np.testing.assert_array_equal(found, stock.predict_proba(fit.split.X_test))


def test_other_rows_or_settings_get_a_search_of_their_own(searches):
    X, y = np.random.default_rng(0).normal(size=(300, 20)), np.arange(200) % 2
    for settings, train, test in [
        ({}, X[:200], X[200:250]),
        ({}, X[:200], X[250:]),
        ({}, X[199::-1], X[250:]),
        ({"n_neighbors": 3}, X[:200], X[250:]),
        ({"weights": "distance"}, X[:200], X[250:]),
        ({"weights": "distance", "p": 1}, X[:200], X[250:]),
        ({"weights": lambda distances: distances}, X[:200], X[250:]),
    ]:
        knn = KNeighborsClassifier(**settings).fit(train, y)
        with searching_once(knn, len(test)):
            found = knn.predict_proba(test)
        np.testing.assert_array_equal(found, knn.predict_proba(test))


def test_the_model_is_left_as_it_was(searches):
    knn = KNeighborsClassifier().fit(X := np.eye(20), np.arange(20) % 2)
    before = pickle.dumps(knn)
    with searching_once(knn, len(X)):
        knn.predict(X)
    assert pickle.dumps(knn) == before

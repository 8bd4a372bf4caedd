import time
from types import SimpleNamespace

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import (
    ANNClassifier,
    CNNClassifier,
    FlowEncoder,
    fit_all,
    machine,
    settings,
    simulate_flows,
    split_flows,
)

TREE = make_pipeline(FlowEncoder(), RandomUnderSampler(), StandardScaler(), DecisionTreeClassifier())


@pytest.fixture
def flows(monkeypatch):
    monkeypatch.setenv("IDS_JOBS", "1")
    return simulate_flows(1500)


def test_a_result_is_the_seeded_pipelines_own_fit_on_the_training_rows(flows):
    split = split_flows(flows, 3)
    results = fit_all({"tree": TREE}, [split])
    plain = clone(TREE).set_params(randomundersampler__random_state=3, decisiontreeclassifier__random_state=3)
    expected = plain.fit(split.X_train, split.y_train).predict(split.X_test)
    np.testing.assert_array_equal(results["tree"][0].predicted, expected)
    np.testing.assert_array_equal(results["tree"][0].predict(split.X_test[:9]), expected[:9])
    scores, right = results.scores().loc["tree", 3], expected == split.y_test
    assert scores["accuracy"] == pytest.approx(right.mean())
    assert scores["unseen_accuracy"] == pytest.approx(right[split.unseen].mean())
    assert scores["train_rows"] == split.y_train.value_counts().min() * split.y_train.nunique()


def test_validation_rows_reach_a_network_that_stops_early(flows):
    split = split_flows(flows.sample(100), 0, validation_size=0.1)  # too few for it to set its own aside
    model = make_pipeline(FlowEncoder(), StandardScaler(), CNNClassifier(epochs=2))
    assert len(fit_all({"cnn": model}, [split])["cnn"][0].model[-1].history_["val_loss"]) == 2


def test_a_change_refits_only_what_depends_on_it(flows):
    def fits(flows, depth=3, seed=0):
        models = {"fixed": TREE, "varied": clone(TREE).set_params(decisiontreeclassifier__max_depth=depth)}
        # No two fits take the same time, so equal times mean one fit.
        return [fitted[0].fit.seconds for fitted in fit_all(models, [split_flows(flows, seed)]).values()]

    def reused(other):
        return [a == b for a, b in zip(first, other, strict=True)]

    first = fits(flows)
    assert reused(fits(simulate_flows(1500))) == [True, True]
    assert reused(fits(flows, depth=4)) == [True, False]
    assert reused(fits(flows, seed=1)) == [False, False]
    flows.features.loc[0, flows.ports[0]] += 1
    assert reused(fits(flows)) == [False, False]


def test_one_worker_two_workers_and_a_cluster_give_equal_results(flows, dask_cluster, monkeypatch, tmp_path):
    models = {"tree": TREE, "ann": make_pipeline(FlowEncoder(), StandardScaler(), ANNClassifier(epochs=50))}
    splits = [split_flows(flows, seed) for seed in (0, 1)]

    def weights_and_answers(name):
        monkeypatch.setenv("IDS_CACHE", str(tmp_path / name))
        results = fit_all(models, splits)
        assert len(list((tmp_path / name).glob("*-model.entry"))) == 4
        answers = [result.predicted for fitted in results.values() for result in fitted]
        return answers + [result.model[-1].weights_ for result in results["ann"]]

    alone = weights_and_answers("one")
    monkeypatch.setenv("IDS_JOBS", "2")
    np.testing.assert_equal(weights_and_answers("two"), alone)

    monkeypatch.setenv("IDS_CACHE", str(tmp_path / "on the workers"))
    with dask_cluster(2) as cluster:
        np.testing.assert_equal(weights_and_answers("cluster"), alone)
        assert cluster.scheduler.n_tasks >= 4
    assert not (tmp_path / "on the workers").exists()


def test_a_score_needs_no_model_and_a_dropped_model_is_fitted_again(flows):
    splits = [split_flows(flows, 0)]
    first = fit_all({"tree": TREE}, splits)
    [stored] = settings.cache_folder().glob("*-model.entry")
    stored.unlink()
    again = fit_all({"tree": TREE}, splits)
    assert again.scores().equals(first.scores())
    assert not stored.exists()
    np.testing.assert_array_equal(
        again["tree"][0].model.predict(splits[0].X_test), first["tree"][0].predicted
    )


def test_other_test_sets_are_scored_by_the_same_fit(flows):
    split = split_flows(flows, 0)
    results = fit_all({"tree": TREE}, [split.but(other_tests={"training": split.train})])
    [result] = results.on("training")["tree"]
    assert result.scores()["accuracy"] == result.model.score(split.X_train, split.y_train)
    assert result.scores()["test_rows"] == len(split.train)


def test_times_do_not_rest_on_the_coarse_cpu_clock_of_windows(flows, monkeypatch):
    monkeypatch.setattr(machine, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(time, "process_time", lambda: 0.0)
    assert fit_all({"tree": TREE}, [split_flows(flows, 0)]).scores()["predict_seconds"].item() > 0


def test_changing_a_fitted_model_does_not_reach_the_cache(flows):
    split = split_flows(flows, 0)
    [result] = fit_all({"tree": TREE}, [split])["tree"]
    result.model[-1].classes_ = result.model[-1].classes_[::-1]
    np.testing.assert_array_equal(result.predict(split.X_test), result.predicted)


def test_importances_are_the_models_own_and_need_it_once(flows, monkeypatch):
    [fit] = fit_all({"Tree": TREE}, [split_flows(flows, 0)])["Tree"]
    np.testing.assert_array_equal(first := fit.importances, fit.model[-1].feature_importances_)
    [again] = fit_all({"Tree": TREE}, [split_flows(flows, 0)])["Tree"]
    monkeypatch.setattr(type(again.call), "stored_model", lambda _: pytest.fail("It loaded the model."))
    np.testing.assert_array_equal(again.importances, first)

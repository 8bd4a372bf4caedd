import pytest
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ids_lib import (
    ANNClassifier,
    FlowEncoder,
    PearsonSelector,
    TabNetClassifier,
    fit_all,
    simulate_flows,
    split_flows,
)
from ids_lib.experiments.fingerprint import key_of
from ids_lib.studies.selection import best_pipeline, pipeline, without_added_step


@pytest.mark.parametrize(
    ("options", "between"),
    [
        ({}, []),
        ({"selector": PearsonSelector()}, ["pearsonselector"]),
        ({"scale": True}, ["standardscaler"]),
        ({"variance_kept": 0.9}, ["pca"]),
    ],
)
def test_a_pipeline_holds_only_the_steps_asked_for(options, between):
    steps = pipeline(DummyClassifier(), **options).named_steps
    assert list(steps) == ["flowencoder", *between, "dummyclassifier"]


def test_the_best_pipeline_shares_its_fits_with_the_one_that_the_chapter_writes_out():
    steps = FlowEncoder(), PearsonSelector(k=32), StandardScaler(), PCA(0.99), ANNClassifier()
    assert key_of(best_pipeline()).name == key_of(make_pipeline(*steps)).name


def test_scaling_in_a_pipeline_leaves_a_constant_column_finite():
    flows = simulate_flows(200)
    scaled = pipeline(DummyClassifier(), scale=True)[:-1].fit_transform(flows.features.assign(flag=0.0))
    assert (scaled[:, -1] == 0).all()


def test_only_tabnet_loses_the_added_step_and_its_model_agrees_with_its_scores(monkeypatch):
    monkeypatch.setenv("IDS_JOBS", "1")
    split = split_flows(simulate_flows(600), 0)
    models = {"TabNet": pipeline(TabNetClassifier(n_steps=1, epochs=3)), "Dummy": DummyClassifier()}
    fitted = fit_all(models, [split])
    undone = without_added_step(fitted)
    assert undone["Dummy"] == fitted["Dummy"]
    [before], [after] = fitted["TabNet"], undone["TabNet"]
    by_hand = before.model[-1].as_last_epoch_left_it().predict(before.model[:-1].transform(split.X_test))
    assert list(after.predicted) == list(by_hand) == list(after.predict(split.X_test))
    assert list(after.predicted) != list(before.predicted) == list(before.predict(split.X_test))
    assert after.scores()["accuracy"] == (by_hand == split.y_test).mean()

import itertools
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from ids_lib import ANNClassifier, CNNClassifier, DNNClassifier, TabNetClassifier

NETWORKS = [ANNClassifier, DNNClassifier, TabNetClassifier, CNNClassifier]


def blobs(rows, classes=3):
    X, y = make_blobs(rows, n_features=8, centers=classes, random_state=0)
    return scale(X), np.array(["normal", "scan", "flood"])[y]


@parametrize_with_checks(
    [
        ANNClassifier(epochs=20),
        DNNClassifier(epochs=5),
        TabNetClassifier(epochs=40, n_steps=1),
        CNNClassifier(epochs=15, batch_size=64),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("network", NETWORKS)
def test_learns_from_three_dozen_rows_with_its_defaults(network):
    X, y = blobs(136)
    assert network(random_state=0).fit(X[:36], y[:36]).score(X[36:], y[36:]) > 0.85


def test_a_last_batch_of_one_row_does_no_harm():
    X, y = blobs(165)
    tabnet = TabNetClassifier(n_steps=1, batch_size=64, epochs=40, random_state=0)
    assert tabnet.fit(X[:65], y[:65]).score(X[65:], y[65:]) > 0.85


def test_fits_that_share_a_compiled_loop_do_not_touch_each_other():
    X, y = blobs(60)
    ann = ANNClassifier(epochs=3, random_state=0)
    first = clone(ann).fit(X, y)
    before = first.predict_proba(X)
    other = clone(ann).set_params(random_state=1).fit(X, y)
    assert not np.allclose(other.predict_proba(X), before)
    np.testing.assert_array_equal(first.predict_proba(X), before)
    np.testing.assert_array_equal(clone(ann).fit(X, y).predict_proba(X), before)


def test_a_fit_leaves_pythons_generator_alone():
    ANNClassifier(epochs=1).fit(*blobs(30))
    state = random.getstate()
    ANNClassifier(epochs=1, random_state=0).fit(*blobs(30))
    assert random.getstate() == state


def test_tabnet_masks_are_sparse_shares():
    X, y = blobs(60)
    masks = TabNetClassifier(random_state=0).fit(X, y).masks(X)
    assert masks.shape == (60, 5, 8)
    np.testing.assert_allclose(masks.sum(axis=2), 1, atol=1e-5)
    assert masks.min() == 0


def test_tensorflow_loads_only_when_a_network_runs():
    fitted = pickle.dumps(ANNClassifier(epochs=1).fit(*blobs(30)))
    code = (
        "import pickle, sys; from ids_lib import *; pickle.load(sys.stdin.buffer);"
        "sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], input=fitted).returncode == 0


@pytest.mark.parametrize(("classes", "parameters"), [(2, 67_265), (11, 67_915)])
def test_the_cnn_has_the_size_of_the_authors_network(classes, parameters):
    assert CNNClassifier()._build(78, classes, 0.99).count_params() == parameters


def test_early_stopping_halves_the_rate_and_keeps_the_best_epoch():
    X, y = blobs(90)
    wrong = np.where(y == "scan", "flood", "scan")  # so that learning makes the validation loss rise
    cnn = CNNClassifier(batch_size=16, random_state=0).fit(X, y, X_val=X, y_val=wrong)
    losses = cnn.history_["val_loss"]
    assert len(losses) == np.argmin(losses) + 1 + cnn.patience < cnn.epochs
    assert log_loss(wrong, cnn.predict_proba(X), labels=cnn.classes_) == pytest.approx(min(losses), rel=1e-4)
    assert float(cnn._loop().optimizer.learning_rate) <= 0.00051


def test_class_weights_move_answers_towards_the_rare_class():
    X, y = np.random.default_rng(0).normal(size=(300, 8)), np.arange(300) % 15 == 0
    plain, weighted = (
        ANNClassifier(epochs=10, class_weight=weight, random_state=0).fit(X, y)
        for weight in (None, "balanced")
    )
    assert weighted.predict_proba(X)[:, 1].mean() > plain.predict_proba(X)[:, 1].mean() + 0.15


def test_tabnet_predicts_with_statistics_of_its_final_weights():
    X, y = blobs(64)
    X = 1000 + 100 * X
    tabnet = TabNetClassifier(n_steps=1, batch_size=64, epochs=40, random_state=0).fit(X, y)
    estimated = [each.ravel() for each in tabnet.weights_ if each.shape == (1, 8, 1, 1)]
    assert any(np.allclose(each, X.mean(axis=0), rtol=1e-4) for each in estimated)
    assert any(np.allclose(each, X.var(axis=0, ddof=1), rtol=1e-3) for each in estimated)
    assert tabnet.score(X, y) > 0.95
    assert not np.allclose(tabnet.as_last_epoch_left_it().predict_proba(X), tabnet.predict_proba(X))


def test_tabnet_predicts_its_training_rows_as_it_would_in_one_whole_batch(monkeypatch):
    X, y = blobs(1024)
    X[:, 0] = np.exp(3 * X[:, 0])  # rare, huge values, which most ghost batches never meet
    tabnet = TabNetClassifier(n_steps=1, epochs=5, random_state=0).fit(X, y)
    predicted = tabnet._apply(X, lambda loop, rows: loop.logits(rows))
    monkeypatch.setattr("ids_lib.networks.tabnet_layer.GHOST_ROWS", len(X))
    whole = tabnet._apply(X, lambda loop, rows: loop.model(rows, training=True).numpy())
    assert np.abs(predicted - whole).mean() < 0.01 * np.abs(whole).mean()


def test_draws_by_a_dask_thread_during_a_build_change_no_weight():
    pytest.importorskip("distributed")
    builds = itertools.count(1)

    class Calm(ANNClassifier):
        """A subclass too: the stock network's spare columns round differently on some processors."""

    class Disturbed(ANNClassifier):
        def _build(self, *shape):
            if (build := next(builds)) % 3 < 2:
                random.sample(range(1000), build)
            return super()._build(*shape)

    plain, disturbed = (kind(epochs=1, random_state=0).fit(*blobs(30)) for kind in (Calm, Disturbed))
    np.testing.assert_equal(disturbed.weights_, plain.weights_)


def test_the_seed_alone_decides_the_first_weights():
    def weights(seed):
        random.random()
        return ANNClassifier(epochs=1, learning_rate=1e-12, random_state=seed).fit(*blobs(30)).weights_[0]

    np.testing.assert_equal(weights(0), weights(0))
    assert not np.allclose(weights(0), weights(1), atol=0.01)


@pytest.mark.parametrize(("kind", "batch_size"), [(ANNClassifier, 2), (DNNClassifier, 32)])
def test_spare_columns_change_no_weight_of_a_dense_network(kind, batch_size, monkeypatch):
    X, y = blobs(401)
    network = kind(epochs=8, batch_size=batch_size, random_state=0)  # the ANN's steps are enough to compile
    padded = clone(network).fit(X, y)
    assert padded._loop() is clone(network).fit(X[:, :3], y)._loop()
    monkeypatch.setattr("ids_lib.networks.padding.COLUMN_STEP", 1)
    plain = clone(network).fit(X, y)
    assert plain._loop() is not padded._loop()
    assert padded.n_parameters_ == plain.n_parameters_
    for ours, theirs in zip(padded.weights_, plain.weights_, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_readers_network_gets_no_spare_columns():
    class Own(ANNClassifier):
        def _build(self, n_features, n_classes, momentum):
            widths.add(n_features)
            return super()._build(n_features, n_classes, momentum)

    widths = set()
    Own(epochs=1).fit(*blobs(30))
    assert widths == {8}


def test_spare_columns_change_nothing_that_tabnet_learns():
    class Unpadded(TabNetClassifier):
        """As any subclass is."""

    X, y = blobs(256)
    options = {"n_steps": 2, "batch_size": 128, "epochs": 2, "random_state": 0}
    padded, plain = (kind(**options).fit(X, y) for kind in (TabNetClassifier, Unpadded))
    assert padded._loop() is TabNetClassifier(**options).fit(X[:, :3], y)._loop()
    assert padded.n_parameters_ == plain.n_parameters_
    np.testing.assert_allclose(padded.history_["loss"], plain.history_["loss"], rtol=1e-3)
    np.testing.assert_allclose(padded.masks(X), plain.masks(X), atol=0.01)
    np.testing.assert_allclose(padded.predict_proba(X), plain.predict_proba(X), atol=0.01)

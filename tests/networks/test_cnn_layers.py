import numpy as np
import pytest

from benchmarks.stock_cnn import StockCNN
from ids_lib import CNNClassifier


@pytest.mark.parametrize("n_features", [1, 3, 14])
def test_outputs_gradients_and_averages_are_those_of_the_stock_layers(n_features):
    from ids_lib.networks.backend import keras, tf

    rng = np.random.default_rng(n_features)
    x = rng.normal(size=(20, n_features)).astype("f")
    x[:, 4:10] = 0  # equal neighbours tie in the pooling
    models = [network._build(n_features, 3, 0.9) for network in (CNNClassifier(), StockCNN())]
    # Scales of either sign, since a negative one turns the pooling round. Variances stay positive.
    start = [rng.normal(0, 0.3, w.shape) ** (2 if "variance" in w.path else 1) for w in models[1].weights]
    seen = []
    for model in models:
        model.set_weights(start)
        for layer in model.layers:
            if isinstance(layer, keras.layers.Dropout):
                layer.rate = 0
        with tf.GradientTape() as tape:
            trained = model(x, training=True)
            loss = tf.reduce_mean(tf.sin(trained))
        gradients = tape.gradient(loss, [w.value for w in model.weights], unconnected_gradients="zero")
        seen.append([trained, *gradients, *model.get_weights(), model(x, training=False)])

    for ours, theirs in zip(*seen, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-3 * max(np.abs(theirs).max(), 0.1))
    assert np.abs(seen[0][1]).max() > 0.01

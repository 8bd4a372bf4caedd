"""Study 1's CNN from Keras's stock layers: the peer of ours in speed, and its reference in the tests."""

from ids_lib import CNNClassifier


class StockCNN(CNNClassifier):
    def _build(self, n_features: int, n_classes: int, momentum: float):
        from ids_lib.networks.backend import keras

        layers = keras.layers
        x = rows = keras.Input((n_features,))
        x = layers.Reshape((n_features, 1))(x)
        for filters, halve in (64, True), (128, True), (64, False):
            x = layers.Conv1D(filters, 3, padding="same")(x)
            x = layers.ReLU()(layers.BatchNormalization(momentum=momentum)(x))
            if halve and x.shape[1] > 1:
                x = layers.MaxPooling1D(2)(x)
        x = layers.GlobalAveragePooling1D()(x)
        for units in 128, 64:
            x = layers.Dropout(0.3)(layers.Dense(units, activation="relu")(x))
        return keras.Model(rows, layers.Dense(1 if n_classes == 2 else n_classes)(x))

"""Study 1's one-dimensional convolutional network."""

import math
from dataclasses import dataclass
from typing import Any

from ids_lib.networks.wrapper import NetworkClassifier


@dataclass(kw_only=True, repr=False, eq=False)
class CNNClassifier(NetworkClassifier):
    """Three convolutions along the columns (64, 128 and 64 filters), then two dense layers (study 1, 2.3).

    Parameters
    ----------
    pooling : "average" or "flatten"
        What joins the convolutions to the dense layers. The paper averages over the positions.
    epochs, batch_size, learning_rate
        As in Keras.
    patience : int or None
        Stop after this many epochs without a lower validation loss, and keep the best epoch's weights.
    halving_patience : int or None
        Halve the learning rate after this many such epochs.
    validation_fraction : float
        The share of the rows to watch when `fit` gets no `X_val`. Under 20 rows, all epochs run.
    class_weight : "balanced", dict or None
    random_state : int or None
    """

    _steps_worth_compiling = math.inf  # XLA's convolutions are twenty times slower on a CPU

    pooling: str = "average"
    epochs: int = 50
    batch_size: int = 512
    learning_rate: float = 0.001
    patience: int | None = 4
    halving_patience: int | None = 2
    validation_fraction: float = 0.15
    class_weight: str | dict | None = None
    random_state: int | None = None

    def _build(self, n_features: int, n_classes: int, momentum: float) -> Any:
        from ids_lib.networks.backend import keras

        layers = keras.layers
        joins = {"average": layers.GlobalAveragePooling1D, "flatten": layers.Flatten}
        if self.pooling not in joins:
            raise ValueError(f"pooling is 'average' or 'flatten', not {self.pooling!r}.")
        rows = keras.Input((n_features,))
        x = layers.Reshape((n_features, 1))(rows)
        for filters, halve in (64, True), (128, True), (64, False):
            x = layers.Conv1D(filters, 3, padding="same")(x)
            x = layers.ReLU()(layers.BatchNormalization(momentum=momentum)(x))
            if halve and x.shape[1] > 1:
                x = layers.MaxPooling1D(2)(x)
        x = joins[self.pooling]()(x)
        for units in 128, 64:
            x = layers.Dropout(0.3)(layers.Dense(units, activation="relu")(x))
        return keras.Model(rows, layers.Dense(1 if n_classes == 2 else n_classes)(x))

"""Study 2's two fully connected networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ids_lib.networks.wrapper import NetworkClassifier


@dataclass(kw_only=True, repr=False, eq=False)
class ANNClassifier(NetworkClassifier):
    """One hidden layer of 100 ReLU units, trained with Adam (study 2, Table 2).

    Parameters
    ----------
    hidden_units : sequence of int
        The width of each hidden layer.
    epochs, batch_size, learning_rate
        As in Keras.
    class_weight : "balanced", dict or None
    random_state : int or None

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(60, cluster_std=0.3, random_state=0)
    >>> ANNClassifier(random_state=0).fit(X, y).score(X, y)
    1.0
    """

    hidden_units: Sequence[int] = (100,)
    epochs: int = 100
    batch_size: int = 32
    learning_rate: float = 0.001
    class_weight: str | dict | None = None
    random_state: int | None = None

    def _build(self, n_features: int, n_classes: int, momentum: float) -> Any:
        from ids_lib.networks.backend import keras

        hidden = [keras.layers.Dense(units, activation="relu") for units in self.hidden_units]
        return keras.Sequential([keras.Input((n_features,)), *hidden, keras.layers.Dense(n_classes)])


@dataclass(kw_only=True, repr=False, eq=False)
class DNNClassifier(ANNClassifier):
    """Hidden layers of 500, 100 and 50 units, for 20 epochs (study 2, Table 3). See `ANNClassifier`."""

    hidden_units: Sequence[int] = (500, 100, 50)
    epochs: int = 20

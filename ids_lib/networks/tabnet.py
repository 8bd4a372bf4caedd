"""Study 2's TabNet."""

import copy
import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ids_lib.networks.wrapper import NetworkClassifier

ESTIMATING_ROWS = 16384


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetClassifier(NetworkClassifier):
    """TabNet with the settings of study 2's Table 4, and `pytorch-tabnet` 4.1's defaults for the rest.

    Parameters
    ----------
    n_steps : int
        Decision steps. Each attends to its own few features of a row.
    gamma : float
        Relaxation: at 1 a feature serves one step only; above 1 it can be used again.
    sparsity : float
        The weight of the masks' entropy in the loss.
    width : int
        Units for the decision, and as many for the attention.
    epochs, batch_size, learning_rate
        As in Keras.
    class_weight : "balanced", dict or None
    random_state : int or None

    Notes
    -----
    Prediction normalises with averages that were gathered during training. They lag behind the weights,
    and on unscaled features that can ruin one epoch's model and spare the next. So `fit` ends by estimating
    them again, with the weights frozen, on up to 16,384 training rows. `pytorch-tabnet` has no such step.
    """

    _adam: ClassVar = {"global_clipnorm": 1.0, "epsilon": 1e-8}
    _shortest_batch = math.inf

    n_steps: int = 5
    gamma: float = 1.5
    sparsity: float = 0.0001
    width: int = 8
    epochs: int = 100
    batch_size: int = 1024
    learning_rate: float = 0.02
    class_weight: str | dict | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train, then estimate the normalisations' statistics under the final weights."""
        super().fit(X, y, X_val, y_val)
        self.last_epoch_weights_, self.weights_ = self.weights_, list(self._apply(X, self._estimate))
        return self

    def as_last_epoch_left_it(self) -> Self:
        """A copy that predicts with the moving averages of training, as `pytorch-tabnet` does."""
        unmended = copy.copy(self)
        unmended.weights_ = self.last_epoch_weights_
        return unmended

    def masks(self, X: Any) -> np.ndarray:
        """The attention that each step pays to each feature, as (rows, steps, features). Each sums to 1."""
        masks = self._apply(X, lambda loop, rows: loop.model.layers[0].masks(rows))
        return masks[:, :, : self.n_features_in_]

    def _estimate(self, loop: Any, rows: np.ndarray) -> Any:
        drawn = np.random.default_rng(self._seed).permutation(len(rows))[:ESTIMATING_ROWS]
        loop.model.layers[0].estimate_statistics(rows[drawn])
        return loop.get_weights()

    def _build(self, n_features: int, n_classes: int, momentum: float) -> Any:
        from ids_lib.networks.backend import keras
        from ids_lib.networks.tabnet_layer import TabNet

        tabnet = TabNet(n_classes, self.n_steps, self.width, self.gamma, self.sparsity, momentum)
        return keras.Sequential([keras.Input((n_features,)), tabnet])

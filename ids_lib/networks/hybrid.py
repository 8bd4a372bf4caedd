"""Study 3's hybrid network, reconstructed from the names of its two halves."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ids_lib.networks.wrapper import NetworkClassifier

POSITIONS = 4
CHANNELS = 32
GROUPS = 4
HEAD_UNITS = 64
BATCH_SIZES = (16, 32, 64, 128, 256)


@dataclass(kw_only=True, repr=False, eq=False)
class RegNetFBNetClassifier(NetworkClassifier):
    """A RegNet block and an FBNet block side by side over the columns, joined before a dense head.

    A strided convolution cuts the columns into four stretches of 32 channels. The RegNet branch narrows the
    channels, convolves them in groups and widens them again. The FBNet branch widens them, convolves each
    alone and narrows them again. Both add their input back. The head sees every position, without pooling,
    because a column's place carries its meaning.

    Parameters
    ----------
    epochs : int
    batch_size : int or "auto"
        "auto" is the square root of the rows, rounded down to a power of two from 16 to 256, so that a small
        table still gets hundreds of updates. The size used is kept as `batch_size_`.
    learning_rate : float
        Adam's rate in the first epoch. It falls towards zero along half a cosine wave.
    patience : int or None
        If given, stop after this many epochs without a lower validation loss, and keep the best weights.
    validation_fraction : float
        The share of the rows to watch when `fit` gets no `X_val`. Under 20 rows, all epochs run.
    jit_compile : bool or "auto"
        Whether XLA compiles the epochs, which takes some seconds and then trains about three times as fast.
        "auto" does so for long fits. Fix it when comparing the times of fits of different sizes.
    class_weight : "balanced", dict or None
    random_state : int or None
    """

    epochs: int = 40
    batch_size: int | str = "auto"  # type: ignore[assignment]
    learning_rate: float = 0.01
    patience: int | None = None
    validation_fraction: float = 0.1
    jit_compile: bool | str = "auto"
    class_weight: str | dict | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Train. `X_val` is watched only if `patience` is given."""
        given, rows = self.batch_size, np.asarray(y).size
        fitting = max((size for size in BATCH_SIZES if size**2 <= rows), default=BATCH_SIZES[0])
        # The wrapper reads the size from `batch_size`, which must be left as it was given.
        self.batch_size = self.batch_size_ = fitting if given == "auto" else given
        try:
            return super().fit(X, y, X_val, y_val)
        finally:
            self.batch_size = given

    @property
    def _steps_worth_compiling(self) -> float:  # type: ignore[override]
        steps = {"auto": NetworkClassifier._steps_worth_compiling, True: 0, False: math.inf}
        if self.jit_compile not in steps:
            raise ValueError(f"jit_compile is 'auto', True or False, not {self.jit_compile!r}.")
        return steps[self.jit_compile]

    def _loop(self) -> Any:
        self._momentum = 0.0  # nothing here normalises, so fits of every length can share one loop
        return NetworkClassifier._loop(copy(self).set_params(batch_size=self.batch_size_))

    def _train(self, loop: Any, run_epoch: Callable[[], float], watch: Callable[[], float] | None) -> None:
        def run_slower() -> float:
            done = len(self.history_["loss"]) / self.epochs
            loop.optimizer.learning_rate = self.learning_rate * (1 + math.cos(math.pi * done)) / 2
            return run_epoch()

        super()._train(loop, run_slower, watch)

    def _build(self, n_features: int, n_classes: int, momentum: float) -> Any:
        from ids_lib.networks.backend import keras
        from ids_lib.networks.hybrid_layers import Depthwise, Grouped, Pointwise

        layers, relu = keras.layers, keras.ops.relu
        stride = math.ceil(n_features / POSITIONS)
        rows = keras.Input((n_features,))
        padded = keras.ops.pad(rows, [(0, 0), (0, POSITIONS * stride - n_features)])
        # A convolution whose stride is its width is a pointwise one over the stretches.
        stem = Pointwise(CHANNELS)(layers.Reshape((POSITIONS, stride))(padded))

        narrow = relu(Pointwise(CHANNELS // 2)(stem))
        regnet = relu(stem + Pointwise(CHANNELS)(relu(Grouped(GROUPS)(narrow))))

        wide = relu(Pointwise(2 * CHANNELS)(stem))
        fbnet = stem + Pointwise(CHANNELS)(relu(Depthwise()(wide)))

        joined = layers.Concatenate()([layers.Flatten()(regnet), layers.Flatten()(fbnet)])
        head = layers.Dense(HEAD_UNITS, activation="relu")(joined)
        return keras.Model(rows, layers.Dense(1 if n_classes == 2 else n_classes)(head))

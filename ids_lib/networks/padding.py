"""Spare columns, so that short fits of different widths share one trace and one compiled epoch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ids_lib.networks.loop import Loop, padded

COLUMN_STEP = 128  # the switch: at 1 no model has spare columns


def width_for(network: Any, steps: int) -> int:
    """The columns of the model that trains `network`. A long fit is quicker at its own width."""
    short = {"ANNClassifier": 2500, "DNNClassifier": 2500, "TabNetClassifier": 1500}
    is_padded = steps < short.get(type(network).__name__, 0) and not network._own_loop
    return network.n_features_in_ + is_padded * (-network.n_features_in_ % COLUMN_STEP)


class PaddedLoop(Loop):
    """Its model may have more columns than a fit. They hold zeros, and so do their weights."""

    def widened(self, x: np.ndarray) -> np.ndarray:
        return padded(x, (len(x), self.model.input_shape[1]))

    def get_weights(self) -> list[np.ndarray]:
        pairs = zip(super().get_weights(), self.model.weights, strict=True)
        return [values[self._used[id(variable)]].copy() for values, variable in pairs]

    def epoch_runner(self, x: np.ndarray, *others: Any) -> Callable[[np.ndarray], float]:  # type: ignore[override]
        return super().epoch_runner(self.widened(x), *others)

    def logits(self, x: np.ndarray) -> np.ndarray:
        return super().logits(self.widened(x))

    def _assign(self, variables: list[Any], values: list[np.ndarray]) -> None:
        attention, self._used = getattr(self.model.layers[0], "attention_norms", None), {}
        for variable, value in zip(variables, values, strict=True):
            # TabNet's steps must not attend to a spare column.
            filler = -1e9 if attention and variable is attention.shift else 0
            variable.assign(padded(value, variable.shape, filler))
            self._used[id(variable)] = tuple(map(slice, value.shape))

"""The training loop: Keras's own step and optimiser, with a whole epoch compiled by XLA."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ids_lib.networks.backend import keras, tf

# Rows are padded to one of these, so that most fits share a compiled epoch. More are not worth a copy.
CAPACITIES = 2**13, 2**17
PREDICTION_BATCH = 2048


def row_losses(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Cross-entropy of each row. A single logit is a sigmoid unit."""
    if logits.shape[1] == 1:
        return tf.nn.sigmoid_cross_entropy_with_logits(tf.cast(labels, tf.float32), logits[:, 0])
    return tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(labels, logits.shape[1]), logits)


def padded(values: np.ndarray, shape: Sequence[int], filler: float = 0) -> np.ndarray:
    margins = [(0, whole - part) for whole, part in zip(shape, values.shape, strict=True)]
    return values if values.shape == tuple(shape) else np.pad(values, margins, constant_values=filler)


class Loop:
    """Trains and runs one Keras model. It outlives a fit, so that the next one compiles nothing.

    Where the model normalises its batches, a last one of under `shortest_batch` rows sits the epoch out.
    """

    def __init__(self, model: keras.Model, batch_size: int, adam: Mapping, shortest_batch: float) -> None:
        self.model, self.batch_size, self.shortest_batch = model, batch_size, shortest_batch
        self.optimizer = keras.optimizers.Adam(**adam)
        self.optimizer.build(model.trainable_variables)
        rows = tf.TensorSpec(model.input_shape, tf.float32)
        batch = [rows, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.float32)]
        self._step = tf.function(self._train_batch, input_signature=batch, autograph=False)
        self._epoch = tf.function(self._train_full_batches, jit_compile=True, autograph=False)
        self._forward = tf.function(lambda x: model(x, training=False), [rows], autograph=False)

    def restart(self, start: keras.Model, learning_rate: float) -> None:
        """Take the weights and dropout seeds of `start`, and forget the optimiser's history."""
        self._assign(self.model.variables, [each.numpy() for each in start.variables])
        for variable in self.optimizer.variables:
            variable.assign(tf.zeros(variable.shape, variable.dtype))
        self.optimizer.learning_rate = learning_rate

    def set_weights(self, weights: list[np.ndarray]) -> None:
        """Take a fitted network's weights."""
        self._assign(self.model.weights, weights)

    def get_weights(self) -> list[np.ndarray]:
        """The model's weights, as arrays."""
        return self.model.get_weights()

    def epoch_runner(
        self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, compiled: bool
    ) -> Callable[[np.ndarray], float]:
        """A function that trains one epoch in the given order of rows, and returns its mean loss."""
        size = self.batch_size
        n_compiled = len(x) // size if compiled else 0
        n_trained = len(x)
        normalises = bool(self.model.non_trainable_weights)
        if normalises and len(x) > size and len(x) % size < min(size, self.shortest_batch):
            n_trained -= len(x) % size
        capacity = next((rows for rows in CAPACITIES if rows >= len(x)), len(x))

        def at_capacity(values: np.ndarray) -> tf.Tensor:
            return tf.constant(padded(values, (capacity, *values.shape[1:])))

        held = [at_capacity(values) for values in (x, y, weights)] if n_compiled else []
        # Trace and compile now, so that the time of an epoch is training alone. Call `restart` next.
        if n_compiled * size < n_trained:
            self._step(x[:size], y[:size], weights[:size])
        self._forward(x[:size])
        if n_compiled:
            self._epoch(*held, tf.zeros(capacity, tf.int32), tf.constant(0))

        def run(order: np.ndarray) -> float:
            total = 0.0
            if n_compiled:
                total += size * float(
                    self._epoch(*held, at_capacity(order.astype(np.int32)), tf.constant(n_compiled))
                )
            # The last short batch has a shape of its own, which would cost a second compilation.
            for start in range(n_compiled * size, n_trained, size):
                rows = order[start : start + size]
                total += len(rows) * float(self._step(x[rows], y[rows], weights[rows]))
            return total / n_trained

        return run

    def logits(self, x: np.ndarray) -> np.ndarray:
        """The model's outputs before the sigmoid or softmax."""
        # Rows left over by the processor's vector width would be rounded differently from the others.
        whole = padded(x, (len(x) + -len(x) % 64, x.shape[1]))
        batches = np.split(whole, range(PREDICTION_BATCH, len(whole), PREDICTION_BATCH))
        return np.concatenate([self._forward(batch) for batch in batches])[: len(x)]

    def loss(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """Mean weighted cross-entropy, without training."""
        return float(np.mean(row_losses(y, tf.constant(self.logits(x))).numpy() * weights))

    def _assign(self, variables: list[keras.Variable], values: list[np.ndarray]) -> None:
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)

    def _train_batch(self, x: tf.Tensor, y: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(row_losses(y, self.model(x, training=True)) * weights)
            loss = sum(self.model.losses, loss)
        variables = self.model.trainable_variables
        self.optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    def _train_full_batches(
        self, x: tf.Tensor, y: tf.Tensor, weights: tf.Tensor, order: tf.Tensor, n_batches: tf.Tensor
    ) -> tf.Tensor:
        def train_next(batch: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            rows = tf.slice(order, [batch * self.batch_size], [self.batch_size])
            return batch + 1, total + self._step(*(tf.gather(values, rows) for values in (x, y, weights)))

        return tf.while_loop(lambda batch, _: batch < n_batches, train_next, (0, 0.0))[1]

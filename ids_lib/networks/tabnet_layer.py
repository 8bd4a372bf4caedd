"""TabNet (Arik and Pfister, 2021) as one Keras layer.

Inside it a batch is laid out as (features, rows), and like weights are stacked in one variable. Both choices
are for XLA on a CPU: sums run along memory, and the optimiser has a dozen variables instead of a hundred.
"""

from collections.abc import Callable

import numpy as np

from ids_lib.networks.backend import keras, tf

GHOST_ROWS = 128
# pytorch-tabnet moves its averages by 2% for each of a batch's eight ghost batches; we move them once.
GHOST_MOMENTUM = 0.98**8
EPSILON = 1e-5
BLOCKS = 4  # of a feature transformer: two that all steps share, then two of the step's own


@tf.custom_gradient
def sparsemax(scores: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """Project each column onto the simplex. Raising the threshold until it settles needs no sort."""
    scores = scores - tf.reduce_max(scores, axis=0)

    def mean_over(support: tf.Tensor, values: tf.Tensor, less: float = 0.0) -> tf.Tensor:
        support = tf.cast(support, tf.float32)
        return (tf.reduce_sum(support * values, axis=0) - less) / tf.reduce_sum(support, axis=0)

    def raise_threshold(threshold: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        raised = tf.maximum(threshold, mean_over(scores > threshold, scores, less=1.0))
        return raised, tf.reduce_any(raised > threshold)

    threshold, _ = tf.while_loop(lambda _, moved: moved, raise_threshold, (-tf.ones_like(scores[0]), True))
    shares = tf.nn.relu(scores - threshold)
    return shares, lambda grad: tf.cast(shares > 0, tf.float32) * (grad - mean_over(shares > 0, grad))


@tf.custom_gradient
def normalise_groups(x: tf.Tensor, scale: tf.Tensor, shift: tf.Tensor) -> tuple[tuple, Callable]:
    """Batch normalisation of (features, groups, rows), with each group's mean and variance."""
    mean = tf.reduce_mean(x, axis=2, keepdims=True)
    variance = tf.reduce_mean(tf.square(x - mean), axis=2, keepdims=True)
    inverse_spread = tf.math.rsqrt(variance + EPSILON)
    normal = (x - mean) * inverse_spread

    # Written out, the gradient takes two sums over the rows where automatic differentiation takes five.
    def gradient(grad: tf.Tensor, *_: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        rows = tf.cast(tf.shape(x)[2], tf.float32)
        for_shift = tf.reduce_sum(grad, axis=2, keepdims=True)
        for_scale = tf.reduce_sum(grad * normal, axis=2, keepdims=True)
        for_x = scale * inverse_spread * (grad - for_shift / rows - normal * (for_scale / rows))
        return for_x, tf.reduce_sum(for_scale, 1, keepdims=True), tf.reduce_sum(for_shift, 1, keepdims=True)

    return (normal * scale + shift, mean, variance), gradient


class NormalisationBank(keras.layers.Layer):
    """Several batch normalisations of one width, which a forward pass uses in turn."""

    def __init__(self, count: int, width: int, momentum: float) -> None:
        super().__init__()
        self.momentum, shape = momentum, (count, width, 1, 1)
        self.scale, self.shift = self.add_weight(shape, "ones"), self.add_weight(shape, "zeros")
        self.mean = self.add_weight(shape, "zeros", trainable=False)
        self.variance = self.add_weight(shape, "ones", trainable=False)
        self.built = True

    def start_pass(self, groups: tf.Tensor | int, training: bool) -> Callable[[tf.Tensor], tf.Tensor]:
        """A function that applies the next normalisation at each call. The last updates the averages."""
        scales, shifts = tf.unstack(self.scale), tf.unstack(self.shift)
        means: list[tf.Tensor] = []
        variances: list[tf.Tensor] = []
        turns = iter(range(len(scales)))

        def normalise(x: tf.Tensor) -> tf.Tensor:
            turn, width = next(turns), x.shape[0]
            if not training:
                scale = scales[turn] * tf.math.rsqrt(self.variance[turn] + EPSILON)
                return (x - self.mean[turn][:, 0]) * scale[:, 0] + shifts[turn][:, 0]
            x, mean, variance = normalise_groups(
                tf.reshape(x, [width, groups, -1]), scales[turn], shifts[turn]
            )
            rows = tf.cast(tf.shape(x)[2], tf.float32)
            means.append(mean)
            variances.append(variance * rows / tf.maximum(rows - 1, 1))  # unbiased, as in PyTorch
            if len(means) == len(scales):
                for average, seen in (self.mean, means), (self.variance, variances):
                    latest = tf.reduce_mean(tf.stack(seen), axis=2, keepdims=True)
                    average.assign(self.momentum * average + (1 - self.momentum) * latest)
            return tf.reshape(x, [width, -1])

        return normalise


class TabNet(keras.layers.Layer):
    """The encoder and its linear head: rows in, logits out."""

    def __init__(
        self, n_classes: int, n_steps: int, width: int, gamma: float, sparsity: float, momentum: float
    ) -> None:
        super().__init__()
        self.n_classes, self.n_steps, self.width = n_classes, n_steps, width
        self.gamma, self.sparsity, self.momentum = gamma, sparsity, momentum

    def build(self, input_shape: tuple) -> None:
        n_features, width, steps = input_shape[1], self.width, self.n_steps

        def kernel(*shape: int, gated: bool) -> keras.Variable:
            # The spread that pytorch-tabnet's scaled Xavier initialisation comes to.
            spread = ((2 if gated else 1) / shape[-1] ** 0.5) ** 0.5
            return self.add_weight(shape, keras.initializers.RandomNormal(stddev=spread))

        self.first_shared = kernel(4 * width, n_features, gated=True)
        self.second_shared = kernel(4 * width, 2 * width, gated=True)
        self.own = kernel(2 * (steps + 1), 4 * width, 2 * width, gated=True)
        self.attention = kernel(steps, n_features, width, gated=False)
        self.head = kernel(self.n_classes, width, gated=False)
        ghost_momentum = min(self.momentum, GHOST_MOMENTUM)
        self.input_norm = NormalisationBank(1, n_features, self.momentum)
        self.block_norms = NormalisationBank(BLOCKS * (steps + 1), 4 * width, ghost_momentum)
        self.attention_norms = NormalisationBank(steps, n_features, ghost_momentum)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape[0], self.n_classes

    def call(self, rows: tf.Tensor, training: bool = False) -> tf.Tensor:
        decision, masks = self._encode(rows, training)
        if training:
            entropies = [-tf.reduce_mean(tf.reduce_sum(m * tf.math.log(m + 1e-15), axis=0)) for m in masks]
            self.add_loss(self.sparsity * tf.add_n(entropies) / self.n_steps)
        return tf.transpose(tf.matmul(self.head, decision))

    def masks(self, rows: np.ndarray) -> np.ndarray:
        """Each step's mask, as (rows, steps, features)."""
        return np.stack(self._encode(tf.constant(rows), training=False)[1]).transpose(2, 0, 1)

    def estimate_statistics(self, rows: np.ndarray) -> None:
        """Replace the moving averages by what these rows give, as one batch, under the present weights.

        In ghost batches each layer would meet other inputs than in prediction, and the errors can add up.
        """
        banks = self.input_norm, self.block_norms, self.attention_norms
        averages = [(average, bank.momentum) for bank in banks for average in (bank.mean, bank.variance)]
        for average, _ in averages:
            average.assign(tf.zeros_like(average))
        self._encode(tf.constant(rows), training=True, ghosts=False)
        # From zero, one update leaves the batch's own statistic times (1 - momentum).
        for average, momentum in averages:
            average.assign(average / (1 - momentum))

    def _encode(
        self, rows: tf.Tensor, training: bool, ghosts: bool = True
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        n_rows = tf.shape(rows)[0]
        # A short batch that does not divide into ghost batches is normalised whole.
        groups = tf.where(n_rows % GHOST_ROWS == 0, n_rows // GHOST_ROWS, 1) if ghosts else 1
        normalise_block = self.block_norms.start_pass(groups, training)
        normalise_attention = self.attention_norms.start_pass(groups, training)
        own = tf.unstack(self.own)

        def transform(x: tf.Tensor, step: int) -> list[tf.Tensor]:
            kernels = [self.first_shared, self.second_shared, *own[2 * step : 2 * step + 2]]
            for block, kernel in enumerate(kernels):
                value, gate = tf.split(normalise_block(tf.matmul(kernel, x)), 2)
                gated = value * tf.sigmoid(gate)
                x = (x + gated) * 0.5**0.5 if block else gated
            return tf.split(x, 2)

        features = self.input_norm.start_pass(1, training)(tf.transpose(rows))
        _, attended = transform(features, 0)
        decision, prior, masks = 0.0, 1.0, []
        for step, kernel in enumerate(tf.unstack(self.attention), start=1):
            masks.append(sparsemax(prior * normalise_attention(tf.matmul(kernel, attended))))
            prior *= self.gamma - masks[-1]
            contribution, attended = transform(masks[-1] * features, step)
            decision += tf.nn.relu(contribution)
        return decision, masks

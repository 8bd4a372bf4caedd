"""The CNN's convolutions, with the results of Keras's stock layers in about half their training time.

Inside them a batch is laid out as (positions, rows, channels), so that a window's parts lie whole in memory.
The products go to TensorFlow's matrix routine, and XLA fuses the passes over memory between them.
"""

from collections.abc import Callable

from ids_lib.networks.backend import keras, tf

EPSILON = 1e-3
fused = tf.function(jit_compile=True, autograph=False)


@fused
def _windows(x: tf.Tensor) -> tf.Tensor:
    """Each position beside its two neighbours, which turns the convolution into a matrix product."""
    padded = tf.pad(x, [(1, 1), (0, 0), (0, 0)])
    return tf.concat([padded[:-2], x, padded[2:]], axis=2)


@fused
def _windows_gradient(grad: tf.Tensor) -> tf.Tensor:
    before, own, after = tf.split(tf.pad(grad, [(1, 1), (0, 0), (0, 0)]), 3, axis=2)
    return before[2:] + own[1:-1] + after[:-2]


def _pairs(z: tf.Tensor, scale: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The two sides of each pooled pair, and whether the first is the larger once it is scaled."""
    pairs = z.shape[0] // 2
    first, second = tf.unstack(tf.reshape(z[: 2 * pairs], [pairs, 2, -1, z.shape[2]]), axis=1)
    return first, second, (first - second) * scale >= 0


@fused
def _activate(
    z: tf.Tensor, mean: tf.Tensor, inverse_spread: tf.Tensor, scale: tf.Tensor, shift: tf.Tensor, halve: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    if halve:
        first, second, first_wins = _pairs(z, scale)
        z = tf.where(first_wins, first, second)
    normal = (z - mean) * inverse_spread
    return normal, tf.nn.relu(normal * scale + shift)


@fused
def _activate_gradient(
    grad: tf.Tensor, z: tf.Tensor, mean: tf.Tensor, gain: tf.Tensor, drift: tf.Tensor, tilt: tf.Tensor
) -> tf.Tensor:
    if grad.shape[0] < z.shape[0]:
        first_wins = _pairs(z, gain)[2]
        sides = tf.stack([tf.where(first_wins, grad, 0.0), tf.where(first_wins, 0.0, grad)], axis=1)
        grad = tf.reshape(sides, [2 * grad.shape[0], -1, z.shape[2]])
        grad = tf.pad(grad, [(0, z.shape[0] % 2), (0, 0), (0, 0)])
    return gain * (grad - drift - (z - mean) * tilt)


def _flat(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[-1]])


class Block(keras.layers.Layer):
    """`Conv1D(filters, 3, padding="same")`, `BatchNormalization`, ReLU and, to `halve`, `MaxPooling1D`."""

    def __init__(self, channels: int, filters: int, halve: bool, momentum: float) -> None:
        super().__init__()
        self.halve, self.momentum = halve, momentum
        self.kernel = self.add_weight((3, channels, filters), "glorot_uniform")
        self.bias = self.add_weight((filters,), "zeros")
        self.scale, self.shift = self.add_weight((filters,), "ones"), self.add_weight((filters,), "zeros")
        self.mean = self.add_weight((filters,), "zeros", trainable=False)
        self.variance = self.add_weight((filters,), "ones", trainable=False)
        self.built = True

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
            gain = self.scale * tf.math.rsqrt(self.variance + EPSILON)
            z = tf.nn.conv2d(x[None], self.kernel[:, None] * gain, 1, "SAME")
            z = tf.nn.max_pool2d(z, (2, 1), (2, 1), "VALID") if self.halve else z
            return tf.nn.relu(tf.nn.bias_add(z[0], self.shift + (self.bias - self.mean) * gain))
        weights = _flat(self.kernel), *map(tf.identity, (self.bias, self.scale, self.shift))
        y, mean, variance = tf.custom_gradient(self._train)(x, *weights)
        for average, latest in (self.mean, mean), (self.variance, variance):
            average.assign(self.momentum * average + (1 - self.momentum) * latest)
        return y

    def _train(
        self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, scale: tf.Tensor, shift: tf.Tensor
    ) -> tuple[tuple, Callable]:
        windows = _flat(_windows(x))
        count = tf.cast(tf.shape(windows)[0], tf.float32)
        z = windows @ kernel  # normalising would take the bias away again
        mean = tf.reduce_sum(z, axis=0) / count
        variance = tf.reduce_sum(tf.math.squared_difference(z, mean), axis=0) / count
        inverse_spread = tf.math.rsqrt(variance + EPSILON)
        z = tf.reshape(z, [x.shape[0], -1, kernel.shape[1]])
        normal, y = _activate(z, mean, inverse_spread, scale, shift, self.halve)

        def gradient(grad: tf.Tensor, *_: tf.Tensor) -> tuple[tf.Tensor, ...]:
            grad = tf.raw_ops.ReluGrad(gradients=grad, features=y)
            for_shift = tf.reduce_sum(_flat(grad), axis=0)
            for_scale = tf.reduce_sum(_flat(grad * normal), axis=0)
            through_statistics = for_shift / count, for_scale * inverse_spread / count
            for_z = _flat(_activate_gradient(grad, z, mean, scale * inverse_spread, *through_statistics))
            for_windows = tf.matmul(for_z, kernel, transpose_b=True)
            for_x = _windows_gradient(tf.reshape(for_windows, [x.shape[0], -1, kernel.shape[0]]))
            for_kernel = tf.matmul(windows, for_z, transpose_a=True)
            return for_x, for_kernel, tf.zeros_like(bias), for_scale, for_shift

        return (y, mean + bias, variance), gradient


class Convolutions(keras.layers.Layer):
    """The three blocks: (rows, features) in, (rows, positions, channels) out."""

    def __init__(self, n_features: int, momentum: float) -> None:
        super().__init__()
        self.blocks, self.positions, self.channels = [], n_features, 1
        for filters, halve in (64, True), (128, True), (64, False):
            halve = halve and self.positions > 1
            self.blocks.append(Block(self.channels, filters, halve, momentum))
            self.positions, self.channels = self.positions // (2 if halve else 1), filters
        self.built = True

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape[0], self.positions, self.channels

    def call(self, rows: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = tf.transpose(rows)[..., None]
        for block in self.blocks:
            x = block(x, training=training)
        return tf.transpose(x, [1, 0, 2])

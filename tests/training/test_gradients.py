"""Each gradient that we wrote, against TensorFlow's for the same function written plainly."""

import numpy as np
import pytest
import tensorflow as tf

from sedflow.training.layers.loops import gru_states, relu_states
from sedflow.training.layers.normalisation import mish, moments


def plain_relu(projected, continues, loop):
    states = [tf.zeros_like(projected[0])]
    for given, kept in zip(projected, tf.stop_gradient(continues), strict=True):
        states.append(tf.nn.relu(given + (states[-1] * kept) @ loop))
    return tf.stack(states[1:])


def plain_gru(projected, loop, bias):
    states = [tf.zeros_like(projected[0, :, :, :4])]
    for given in projected:
        (z, r, n), own = tf.split(given, 3, -1), tf.split(states[-1] @ loop + bias, 3, -1)
        z, r = tf.sigmoid(z + own[0]), tf.sigmoid(r + own[1])
        states.append(z * states[-1] + (1 - z) * tf.tanh(n + r * own[2]))
    return tf.stack(states[1:])


def plain_moments(spectrogram):
    return tf.stack([tf.reduce_mean(spectrogram**power, (0, 1, 2)) for power in (1, 2)])


CASES = {
    "relu": (relu_states, plain_relu, [(7, 3, 4), (7, 3, 1), (4, 4)]),
    "gru": (gru_states, plain_gru, [(7, 2, 3, 12), (2, 4, 12), (2, 1, 12)]),
    "moments": (moments, plain_moments, [(2, 3, 8, 4)]),
    "mish": (mish, lambda x: x * tf.tanh(tf.math.softplus(x)), [(200,)]),
}


@pytest.mark.parametrize(("ours", "plain", "shapes"), CASES.values(), ids=CASES)
def test_values_and_gradients(ours, plain, shapes):
    random = np.random.default_rng(0)
    inputs = [tf.constant(random.normal(size=shape), tf.float32) for shape in shapes]
    weights = random.normal(size=plain(*inputs).shape)

    def results(function):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            values = function(*inputs)
            loss = tf.reduce_sum(values * weights)
        return [values, *tape.gradient(loss, inputs, unconnected_gradients="zero")]

    for found, expected in zip(results(ours), results(plain), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)

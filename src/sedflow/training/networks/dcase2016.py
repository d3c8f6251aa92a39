"""Valenti's MLP and RNN, and the multi-label LSTM after Adavanne."""

import keras

from sedflow.training.networks.heads import class_scores
from sedflow.training.networks.inputs import Standardise, Tensor
from sedflow.training.networks.recurrent import PackedRnn
from sedflow.training.settings import Lstm, Mlp, Rnn


def _dense(units: int, activation: str, deviation: float, dtype: str | None = None) -> Tensor:
    start = keras.initializers.RandomNormal(stddev=deviation)
    return keras.layers.Dense(units, activation, kernel_initializer=start, dtype=dtype)


def mlp(model: Mlp, width: int, classes: int) -> keras.Model:
    features = keras.Input((width,))
    hidden = Standardise()(features)
    for units in model.units:
        hidden = _dense(units, "tanh", model.weight_deviation)(hidden)
    scores = _dense(classes, "softmax", model.weight_deviation, "float32")(hidden)
    return keras.Model([features], {"frames": scores})


def rnn(model: Rnn, width: int, classes: int) -> keras.Model:
    features = keras.Input((model.sequence_frames, width))
    continues = keras.Input((model.sequence_frames, 1))
    hidden = Standardise()(features)
    for units in model.units:
        hidden = PackedRnn(units, model.weight_deviation)([hidden, continues])
    scores = _dense(classes, "softmax", model.weight_deviation, "float32")(hidden)
    return keras.Model([features, continues], {"frames": scores})


def lstm(model: Lstm, width: int, classes: int) -> keras.Model:
    features = keras.Input((model.window_frames, width))
    hidden = Standardise()(features)
    for units in model.units:
        hidden = keras.layers.LSTM(units, return_sequences=True, dtype="float32")(hidden)
    return keras.Model([features], {"frames": class_scores(hidden, classes, "scores")})

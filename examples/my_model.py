"""A small CRNN and a focal loss. Copy this file beside a study's config.yaml, and add there:

systems:
  mine:
    extends: default
    model: {kind: keras, build: "my_model.py:build", loss: "my_model.py:loss"}
"""

import keras
from keras import layers


def build(features, classes):
    """From (batch, frames, width) to scores of (batch, frames / 4, classes)."""
    hidden = features
    for filters in (64, 64):
        hidden = layers.Conv1D(filters, 5, padding="same", use_bias=False)(hidden)
        hidden = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(hidden))
        hidden = layers.MaxPooling1D(2)(hidden)
    hidden = layers.Bidirectional(layers.GRU(32, return_sequences=True))(hidden)
    return layers.Dense(classes, activation="sigmoid")(layers.Dropout(0.2)(hidden))


def loss(labels, scores):
    """Both are (batch, frames / 4, classes). Gives each frame's loss."""
    return keras.losses.binary_focal_crossentropy(labels, scores)

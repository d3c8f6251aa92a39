"""The network of the `default` system."""

import keras
from keras import layers

from sedflow.training.networks.heads import class_scores, scores_and_tags
from sedflow.training.networks.inputs import Contrast, Frames, Picture, Standardise
from sedflow.training.networks.normalisation import BatchNorm, Dropout
from sedflow.training.networks.recurrent import BiGru
from sedflow.training.settings import Compact


def compact(model: Compact, width: int, classes: int, with_tags: bool, timed: bool) -> keras.Model:
    features = keras.Input((model.window, width))
    picture = Contrast()(Picture()(Standardise()(features)))
    for block, filters in enumerate(model.filters):
        picture = layers.Conv2D(filters, 3, padding="same", use_bias=False)(picture)
        size = (2 if picture.shape[1] > 1 else 1, 2 if 2**block < model.pooling else 1)
        # Pooling first leaves the other layers less to do.
        picture = layers.ReLU()(BatchNorm()(layers.MaxPooling2D(size)(picture)))
    frames = Dropout(model.dropout)(Frames(average=False)(picture))
    frames = layers.Dense(2 * model.cells, "relu")(frames)
    frames = Dropout(model.dropout)(layers.Add()([frames, BiGru(model.cells)(frames)]))
    edges = {head: class_scores(frames, classes, head) for head in ("onsets", "offsets") if timed}
    if not with_tags:
        return keras.Model([features], edges | {"frames": class_scores(frames, classes, "scores")})
    valid = keras.Input((model.window // model.pooling, 1))
    return keras.Model(
        [features, valid], edges | scores_and_tags(frames, valid, classes, "time", "output")
    )

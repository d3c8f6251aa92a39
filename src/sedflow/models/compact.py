"""The network of the `default` system: a small CRNN that also marks onsets and offsets."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import Features
from sedflow.models.recipe import Recipe, RecipeTask
from sedflow.training.data import Data
from sedflow.training.settings import Share, Widths, require_decibels
from sedflow.training.task import Task

POOLING = 4  # input frames to one output frame
# Outputs start near 0, as most frames are, so that the first steps can learn something else.
SCORE_BIAS, EDGE_BIAS = -3.0, -4.0
CONTINUED_SHARE = 0.2  # of the steps, for a training that starts from a detector


class Compact(Recipe):
    kind: Literal["compact"] = "compact"
    filters: Annotated[Widths, Field(min_length=2)] = (32, 64, 64)
    cells: PositiveInt = 64  # the units of the GRU
    dropout: Share = 0.2
    relative_levels: bool | None = None  # None: if the features are in decibels

    seconds_a_frame = 1.1e-5
    most_threads = 4
    can_continue = True

    def require_features(self, features: Features) -> None:
        super().require_features(features)
        if self.relative_levels:
            require_decibels(features, "`relative_levels`", "set that to false")

    def adapted(self, features: Features, manifest: Manifest) -> Self:
        chosen = features.in_decibels if self.relative_levels is None else self.relative_levels
        return super().adapted(features, manifest).model_copy(update={"relative_levels": chosen})

    def continuing(self, earlier: dict[str, Any]) -> Self | None:
        shape = self.model_dump(
            mode="json", include={"kind", "filters", "cells", "relative_levels"}
        )
        if any(earlier.get(key) != value for key, value in shape.items()):
            return None
        steps = math.ceil(CONTINUED_SHARE * (self.epoch_steps or 1))
        return self.model_copy(update={"epoch_steps": steps})

    def task(self, data: Data, seed: int) -> Task:
        return CompactTask(self, data, seed, self.window, POOLING)


class CompactTask(RecipeTask[Compact]):
    def network(self) -> Any:
        import keras
        from keras import layers

        from sedflow.training.layers.heads import class_scores, scores_and_tags
        from sedflow.training.layers.inputs import Frames, RelativeLevels, Spectrogram, Standardise
        from sedflow.training.layers.normalisation import BatchNorm, Dropout
        from sedflow.training.layers.recurrent import BiGru

        model, classes = self.model, self.classes
        features = keras.Input((self.frames, self.data.width))
        if model.relative_levels:
            spectrogram = RelativeLevels()(features)
        else:
            spectrogram = Spectrogram()(Standardise()(features))
        for block, filters in enumerate(model.filters):
            # The first convolution halves the bands and the frames, and its pooling does so again.
            kernel, strides = (3, 1) if block else (6, 2)
            convolve = layers.Conv2D(filters, kernel, strides, "same", use_bias=False)
            spectrogram = convolve(spectrogram)
            size = (2 if spectrogram.shape[1] > 1 else 1, 1 if block else 2)
            # Pooling first leaves the other layers less to do.
            spectrogram = layers.ReLU()(BatchNorm()(layers.MaxPooling2D(size)(spectrogram)))
        frames = Dropout(model.dropout)(Frames(average=False)(spectrogram))
        frames = layers.Dense(2 * model.cells, "relu")(frames)
        frames = Dropout(model.dropout)(layers.Add()([frames, BiGru(model.cells)(frames)]))
        edges = ("onsets", "offsets") if self.sizes[STRONG] else ()
        outputs = {head: class_scores(frames, classes, head, bias=EDGE_BIAS) for head in edges}
        if not self.data.manifest.tags:
            outputs["frames"] = class_scores(frames, classes, "scores", bias=SCORE_BIAS)
            return keras.Model([features], outputs)
        valid = keras.Input((self.frames // self.pooling, 1))
        outputs |= scores_and_tags(frames, valid, classes, "time", "output", SCORE_BIAS)
        return keras.Model([features, valid], outputs)

"""The network of the `default` system: a small CRNN that also marks onsets and offsets."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from sedflow.datasets.manifest import STRONG
from sedflow.models.recipe import Recipe, RecipeTask
from sedflow.training.data import Data
from sedflow.training.settings import Share, Widths
from sedflow.training.task import Task

POOLING = 4  # input frames to one output frame


class Compact(Recipe):
    kind: Literal["compact"] = "compact"
    filters: Annotated[Widths, Field(min_length=2)] = (16, 32, 64, 64)
    cells: PositiveInt = 64  # the units of the GRU
    dropout: Share = 0.2

    seconds_a_frame = 2e-4

    def task(self, data: Data, seed: int) -> Task:
        return CompactTask(self, data, seed, self.window, POOLING)


class CompactTask(RecipeTask[Compact]):
    def network(self) -> Any:
        import keras
        from keras import layers

        from sedflow.training.layers.heads import class_scores, scores_and_tags
        from sedflow.training.layers.inputs import Contrast, Frames, Spectrogram, Standardise
        from sedflow.training.layers.normalisation import BatchNorm, Dropout
        from sedflow.training.layers.recurrent import BiGru

        model, classes = self.model, self.classes
        features = keras.Input((self.frames, self.data.width))
        spectrogram = Contrast()(Spectrogram()(Standardise()(features)))
        for block, filters in enumerate(model.filters):
            spectrogram = layers.Conv2D(filters, 3, padding="same", use_bias=False)(spectrogram)
            size = (2 if spectrogram.shape[1] > 1 else 1, 2 if 2**block < self.pooling else 1)
            # Pooling first leaves the other layers less to do.
            spectrogram = layers.ReLU()(BatchNorm()(layers.MaxPooling2D(size)(spectrogram)))
        frames = Dropout(model.dropout)(Frames(average=False)(spectrogram))
        frames = layers.Dense(2 * model.cells, "relu")(frames)
        frames = Dropout(model.dropout)(layers.Add()([frames, BiGru(model.cells)(frames)]))
        edges = ("onsets", "offsets") if self.sizes[STRONG] else ()
        outputs = {head: class_scores(frames, classes, head) for head in edges}
        if not self.data.manifest.tags:
            outputs["frames"] = class_scores(frames, classes, "scores")
            return keras.Model([features], outputs)
        valid = keras.Input((self.frames // self.pooling, 1))
        outputs |= scores_and_tags(frames, valid, classes, "time", "output")
        return keras.Model([features, valid], outputs)

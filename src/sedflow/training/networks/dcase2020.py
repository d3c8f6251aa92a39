"""The DCASE 2020 baseline, and Yao's residual encoder with dense recurrent stages."""

import keras
from keras import layers

from sedflow.training.networks.heads import scores_and_tags
from sedflow.training.networks.inputs import Frames, Picture, Standardise, Tensor
from sedflow.training.networks.normalisation import BatchNorm, Dropout, GatedNorm, Mish
from sedflow.training.networks.recurrent import BiGru
from sedflow.training.settings import BaselineCrnn, DenseCrnn, MeanTeacher

RANGE_DB = 80.0


def _inputs(model: MeanTeacher, width: int) -> list[Tensor]:
    frames = model.window_frames
    return [keras.Input((frames, width)), keras.Input((frames // model.pooling, 1))]


def _convolution(filters: int, size: int, name: str) -> keras.Layer:
    xavier = keras.initializers.VarianceScaling(2.0, "fan_avg", "uniform")
    return layers.Conv2D(filters, size, padding="same", kernel_initializer=xavier, name=name)


def _pool(picture: Tensor, block: int, halve_bands: bool = True) -> Tensor:
    size = (2 if halve_bands and picture.shape[1] > 1 else 1, 2 if block < 2 else 1)
    return layers.AveragePooling2D(size)(picture) if size != (1, 1) else picture


def baseline_crnn(model: BaselineCrnn, width: int, classes: int) -> keras.Model:
    features, valid = _inputs(model, width)
    picture = Picture()(Standardise(RANGE_DB)(features))
    for block, filters in enumerate(model.filters):
        picture = _convolution(filters, 3, f"block{block}")(picture)
        # The original's momentum of 0.99 is PyTorch's: the weight of the newest batch.
        picture = GatedNorm(momentum=0.01)(picture)
        picture = _pool(Dropout(model.dropout)(picture), block)
    frames = Frames(average=True)(picture)
    for cells in model.cells:
        frames = BiGru(cells)(frames)
    frames = Dropout(model.dropout)(frames)
    outputs = scores_and_tags(frames, valid, classes, model.attention_over, "output")
    return keras.Model([features, valid], outputs)


def _residual_block(picture: Tensor, filters: int, pre_activation: bool, name: str) -> Tensor:
    shortcut = picture
    if picture.shape[-1] != filters:
        shortcut = _convolution(filters, 1, f"{name}_shortcut")(picture)
    for half in "ab":
        convolve = _convolution(filters, 3, f"{name}_{half}")
        normalise = BatchNorm(name=f"{name}_{half}_norm")
        for layer in (
            (normalise, Mish(), convolve) if pre_activation else (convolve, normalise, Mish())
        ):
            picture = layer(picture)
    return layers.Add()([picture, shortcut])


def dense_crnn(model: DenseCrnn, width: int, classes: int) -> keras.Model:
    """Layers with weights are named, so that a later stage can take over an earlier one's."""
    features, valid = _inputs(model, width)
    picture = Picture(scales=(1, 3, 5))(Standardise(RANGE_DB)(features))
    for block, filters in enumerate(model.filters):
        picture = _residual_block(picture, filters, model.pre_activation, f"block{block}")
        is_last = block == len(model.filters) - 1
        picture = _pool(Dropout(model.dropout)(picture), block, halve_bands=not is_last)

    earlier = [Frames(average=model.last_bands == "average")(picture)]
    for stage, cells in enumerate(model.cells):
        frames = earlier[0]
        if stage:
            frames = layers.Concatenate(dtype="float32")(earlier)
            keras.Model([features, valid], frames).trainable = False
        for depth in range(model.layers_per_stage):
            frames = BiGru(cells, name=f"stage{stage}_gru{depth}")(frames)
        dropped = Dropout(model.dropout)(frames)
        outputs = scores_and_tags(dropped, valid, classes, model.attention_over, f"stage{stage}")
        earlier = [*earlier, frames, outputs["frames"]]
    return keras.Model([features, valid], outputs)

"""A user's own Keras network, trained as the `default` system's is."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, FilePath

from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.io.files import checksum
from sedflow.models.recipe import Recipe, RecipeTask
from sedflow.training.data import Data
from sedflow.training.levels import RANGE_DB
from sedflow.training.task import Task
from sedflow.training.user_code import UserFunction, errors_blamed_on

MOST_POOLING_TRIED = 64  # for a network that refuses windows that its pooling does not divide


def _existing(reference: str) -> str:
    UserFunction.named(reference).require()
    return reference


Reference = Annotated[str, AfterValidator(_existing)]


class OwnNetwork(Recipe):
    kind: Literal["keras"] = "keras"
    build: Reference
    loss: Reference | None = None
    reads: tuple[FilePath, ...] = ()  # other files that the code depends on
    window_frames: Annotated[int, Field(ge=16, le=100_000)] | None = None

    seconds_a_frame = 5e-5
    most_threads = 4

    @property
    def files(self) -> list[Path]:
        functions = [UserFunction.named(each) for each in (self.build, self.loss) if each]
        return [*(path for each in functions for path in each.files()), *self.reads]

    @property
    def identity(self) -> Self:
        def by_content(reference: str) -> str:
            function = UserFunction.named(reference)
            contents = [checksum(path) for path in (*function.files(), *self.reads)]
            return f"{digest_of(contents)}:{function.name}"

        loss = self.loss and by_content(self.loss)
        return self.model_copy(update={"build": by_content(self.build), "loss": loss, "reads": ()})

    def task(self, data: Data, seed: int) -> Task:
        return OwnNetworkTask(self, data, seed)


class OwnNetworkTask(RecipeTask[OwnNetwork]):
    def __init__(self, model: OwnNetwork, data: Data, seed: int) -> None:
        self.model, self.data, self.seed = model, data, seed
        with self._blaming():
            self.build = UserFunction.named(model.build).load()
            self.frame_loss = UserFunction.named(model.loss).load() if model.loss else None
            super().__init__(model, data, seed, *self._window_and_pooling())

    def network(self, frames: int | None = None) -> Any:
        import keras
        from keras.src.utils.naming import reset_uids

        from sedflow.training.layers.inputs import Standardise

        # Every copy gets the same random constants, and its layers the same names.
        keras.utils.set_random_seed(self.seed)
        reset_uids()
        classes = len(self.data.manifest.classes)
        features = keras.Input((frames or self.frames, self.data.width))
        scores = self.build(
            Standardise(RANGE_DB if self.model.augment else None)(features), classes
        )
        is_tensor = isinstance(scores, keras.KerasTensor)
        if not is_tensor or scores.ndim != 3 or scores.shape[2] != classes or not scores.shape[1]:
            raise UserError(
                f"{self.model.build} must return a tensor of (batch, frames / k, {classes}). From "
                f"{features.shape} it gives {scores.shape if is_tensor else type(scores).__name__}."
            )
        if isinstance(last := scores._keras_history.operation, keras.Layer):
            for layer in last._flatten_layers():  # in bfloat16, a score over 0.998 would be 1
                layer.dtype_policy = "float32"
        return keras.Model([features], {"frames": scores})

    def loss(self) -> Any:
        pools_tags = bool(self.data.manifest.tags)
        return replace(super().loss(), frame_loss=self.frame_loss, pools_tags=pools_tags)

    def scores(self, network: Any, window: np.ndarray) -> dict[str, np.ndarray]:
        whole = super().scores(network, window.take(range(self.frames), axis=0, mode="wrap"))
        self._require_probabilities(whole["frames"])
        return {"frames": whole["frames"][: -(-len(window) // self.pooling)]}

    def save(self, network: Any, path: Path) -> None:
        """It is converted to ONNX here, where Keras and the user's code are already loaded."""
        from sedflow.training.export.through_keras import any_network_to_onnx

        path.with_suffix(".onnx").write_bytes(any_network_to_onnx(network, self.windowing))
        try:
            network.save(path)
        except (TypeError, ValueError, NotImplementedError) as error:
            print(
                f"Keras can save only the weights of {self.model.build}: {error}", file=sys.stderr
            )
            path.unlink(missing_ok=True)
            network.save_weights(path.with_suffix(".weights.h5"))

    @contextmanager
    def checked(self) -> Iterator[None]:
        with self._blaming():
            self._rehearse()
            yield

    def _blaming(self) -> AbstractContextManager:
        return errors_blamed_on(self.model.files)

    def _window_and_pooling(self) -> tuple[int, int]:
        """The network's k, and the longest multiple of it that fits the model's window."""
        frames, scored = self._first_length_that_builds()
        pooling = max(1, round(frames / scored))
        # Only a window of over 4 k² frames tells a large k from its neighbours.
        longer = frames * (1 + 4 * pooling**2 // frames)
        if longer > frames and scored > 1:
            with suppress(Exception):  # the network may take no other length
                pooling = round(longer / self._scored(longer))
        window = max(1, frames // pooling) * pooling
        if (scored := self._scored(window)) * pooling != window:
            raise UserError(
                f"{self.model.build} turns {window} frames into {scored}, but must divide them by "
                'a whole number. Give its convolutions `padding="same"`.'
            )
        return window, pooling

    def _first_length_that_builds(self) -> tuple[int, int]:
        window = self.model.window
        for frames in range(window, max(window // 2, window - MOST_POOLING_TRIED), -1):
            try:
                return frames, self._scored(frames)
            except UserError:
                raise
            except Exception:  # it may reshape the frames into groups of k
                continue
        return window, self._scored(window)  # raises the error for the window that was asked for

    def _scored(self, frames: int) -> int:
        return self.network(frames).output["frames"].shape[1]

    def _rehearse(self) -> None:
        """Save, export and check an untrained network, so that none of this fails afterwards."""
        from sedflow.training.export.through_keras import first_unexportable
        from sedflow.training.probes import check_export, probe_windows
        from sedflow.training.saving import full_precision, save_network

        window = probe_windows(self.data, self.windowing)[0]
        with full_precision(), tempfile.TemporaryDirectory() as folder:
            network, path = self.network(), Path(folder, "untrained", "network.keras")
            network.get_layer("standardise").set_weights(list(self.data.scaling().values()))
            self.scores(network, window)
            try:
                save_network(self, network, path)
                check_export(path.with_suffix(".onnx").read_bytes(), path)
            except Exception as error:
                raise UserError(
                    f"The layer {first_unexportable(network, window)} of {self.model.build} can't "
                    f"be exported to ONNX. Replace it with other operations. The cause: {error}"
                ) from error
            # Small weights can keep an unbounded output within 0 to 1, so try large ones too.
            for weight in network.trainable_weights:
                weight.assign(self.random(0).normal(size=weight.shape))
            self._require_probabilities(np.nan_to_num(super().scores(network, window)["frames"]))

    def _require_probabilities(self, scores: np.ndarray) -> None:
        if not (scores.min() >= 0 and scores.max() <= 1 + 1e-5):
            raise UserError(
                f"{self.model.build} must give scores from 0 to 1, but gives {scores.min():.3g} to "
                f"{scores.max():.3g}. End it with a sigmoid."
            )

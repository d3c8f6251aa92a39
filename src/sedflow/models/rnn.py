"""Valenti's RNN, which gives one label to a whole segment."""

import math
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from sedflow.core.blocks import even_pieces
from sedflow.inference.windowing import Windowing
from sedflow.models.classifier import Classifier, ClassifierTask, Piece
from sedflow.training.data import Data
from sedflow.training.settings import FrameCount, Widths
from sedflow.training.task import Batch, Task, adam, mean_loss


class Rnn(Classifier):
    kind: Literal["rnn"] = "rnn"
    units: Widths = (54, 54, 54)
    sequence_frames: FrameCount = 100  # longer events are cut into pieces
    batch_rows: PositiveInt = 16

    labels_segments = True
    seconds_a_frame = 3e-5

    def task(self, data: Data, seed: int) -> Task:
        return RnnTask(self, data, seed)


class RnnTask(ClassifierTask[Rnn]):
    """Events lie end to end in rows of one length, and each is labelled at its last frame."""

    compiles = True

    @property
    def windowing(self) -> Windowing:
        return Windowing(window_frames=self.model.sequence_frames, whole_segments=True)

    @cached_property
    def pieces(self) -> list[Piece]:
        return self._pieces(self.data)

    @cached_property
    def epoch_steps(self) -> int:
        return math.ceil(len(self._rows(0)) / self.model.batch_rows)

    def network(self) -> Any:
        import keras

        from sedflow.training.layers.inputs import Standardise
        from sedflow.training.layers.recurrent import PackedRnn

        features = keras.Input((self.model.sequence_frames, self.data.width))
        continues = keras.Input((self.model.sequence_frames, 1))
        hidden = Standardise()(features)
        for units in self.model.units:
            hidden = PackedRnn(units, self.model.weight_deviation)([hidden, continues])
        scores = self.dense(self.classes, "softmax", "float32")(hidden)
        return keras.Model([features, continues], {"frames": scores})

    def optimizer(self) -> Any:
        return adam(self.model.learning_rate, global_clipnorm=1.0)

    def batch(self, step: int) -> Batch:
        epoch, position = divmod(step, self.epoch_steps)
        rows, size = self._rows(epoch), self.model.batch_rows
        return self._lay_out([rows[(position * size + row) % len(rows)] for row in range(size)])

    def stop_loss(self, learner: Any, held_out: Data) -> float:
        rows, size = pack(self._pieces(held_out), self.model.sequence_frames), self.model.batch_rows
        batches = (self._lay_out(rows[start : start + size]) for start in range(0, len(rows), size))
        return mean_loss(learner, batches)

    def _pieces(self, data: Data) -> list[Piece]:
        return [
            (frames[start:stop], label)
            for frames, label in data.event_frames
            for start, stop in even_pieces(0, len(frames), self.model.sequence_frames)
        ]

    @cached_property
    def _rows(self) -> Any:
        def shuffled_rows(epoch: int) -> list[list[Piece]]:
            random = self.random(epoch)
            pieces = [self.pieces[number] for number in random.permutation(len(self.pieces))]
            rows = pack(pieces, self.model.sequence_frames)
            return [rows[number] for number in random.permutation(len(rows))]

        return lru_cache(1)(shuffled_rows)

    def _lay_out(self, rows: list[list[Piece]]) -> Batch:
        shape = (self.model.batch_rows, self.model.sequence_frames)
        features = np.zeros((*shape, self.data.width), np.float32)
        continues, weights = np.zeros((2, *shape), np.float32)
        labels = np.zeros(shape, np.int32)
        for row, pieces in enumerate(rows):
            stop = 0
            for frames, label in pieces:
                start, stop = stop, stop + len(frames)
                features[row, start:stop] = frames
                continues[row, start + 1 : stop] = 1
                labels[row, stop - 1], weights[row, stop - 1] = label, 1
        return {
            "features": features,
            "continues": continues[..., None],
            "labels": labels,
            "weights": weights,
        }


def pack(pieces: list[Piece], row_frames: int) -> list[list[Piece]]:
    """Put each piece, longest first, in the row that it fills best."""
    rows_by_room: list[list[list[Piece]]] = [[] for _ in range(row_frames + 1)]
    for piece in sorted(pieces, key=lambda piece: -len(piece[0])):
        length = len(piece[0])
        room = next((room for room in range(length, row_frames) if rows_by_room[room]), row_frames)
        row = rows_by_room[room].pop() if room < row_frames else []
        rows_by_room[room - length].append([*row, piece])
    return [row for rows in rows_by_room for row in rows]

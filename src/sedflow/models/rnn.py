"""Valenti's RNN, which gives one label to a whole segment."""

import math
from bisect import bisect_left, insort
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from sedflow.core.blocks import even_pieces
from sedflow.inference.windowing import Windowing
from sedflow.models.classifier import Classifier, ClassifierTask, Piece
from sedflow.training.data import Data
from sedflow.training.settings import FrameCount, Widths
from sedflow.training.task import Batch, Task, adam, mean_loss

MOST_CUTS = 4  # in one event


class Rnn(Classifier):
    kind: Literal["rnn"] = "rnn"
    units: Widths = (54, 54, 54)
    sequence_frames: FrameCount = 100  # longer events are cut into pieces
    batch_rows: PositiveInt = 16
    # A VAD's segments are often a small part of an event, so by default it learns from such parts.
    learns_on: Literal["excerpts", "events"] = "excerpts"

    labels_segments = True
    seconds_a_frame = 3e-6

    def task(self, data: Data, seed: int) -> Task:
        return RnnTask(self, data, seed)


class RnnTask(ClassifierTask[Rnn]):
    """Sequences lie end to end in rows of one length.

    A whole event is labelled at its last frame. An excerpt is labelled at every frame, as a
    segment may end at any of them.
    """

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
        pieces = self._excerpts(self._pieces(held_out), self.random(0, 1))
        rows, size = pack(pieces, self.model.sequence_frames), self.model.batch_rows
        batches = (self._lay_out(rows[start : start + size]) for start in range(0, len(rows), size))
        return mean_loss(learner, batches)

    def _pieces(self, data: Data) -> list[Piece]:
        return [
            (frames[start:stop], label)
            for frames, label in data.event_frames
            for start, stop in even_pieces(0, len(frames), self.model.sequence_frames)
        ]

    def _excerpts(self, pieces: list[Piece], random: np.random.Generator) -> list[Piece]:
        """Cut each piece at a few random frames, unless the model learns on whole events."""
        if self.model.learns_on == "events":
            return pieces
        excerpts = []
        for frames, label in pieces:
            cuts = random.integers(len(frames), size=random.integers(MOST_CUTS + 1)).tolist()
            edges = sorted({0, *cuts, len(frames)})
            excerpts += [(frames[start:stop], label) for start, stop in pairwise(edges)]
        return excerpts

    @cached_property
    def _rows(self) -> Any:
        def shuffled_rows(epoch: int) -> list[list[Piece]]:
            random = self.random(epoch)
            pieces = self._excerpts(self.pieces, random)
            pieces = [pieces[number] for number in random.permutation(len(pieces))]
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
                first = stop - 1 if self.model.learns_on == "events" else start
                labels[row, first:stop], weights[row, first:stop] = label, 1
        return {
            "features": features,
            "continues": continues[..., None],
            "labels": labels,
            "weights": weights,
        }


def pack(pieces: list[Piece], row_frames: int) -> list[list[Piece]]:
    """Put each piece, longest first, in the row that it fills best."""
    rows: list[list[Piece]] = []
    rooms: list[tuple[int, int]] = []  # the free frames and the number of each row that has some
    for piece in sorted(pieces, key=lambda piece: -len(piece[0])):
        length = len(piece[0])
        if (best := bisect_left(rooms, (length, 0))) < len(rooms):
            room, number = rooms.pop(best)
        else:
            room, number = row_frames, len(rows)
            rows.append([])
        rows[number].append(piece)
        if room > length:
            insort(rooms, (room - length, number))
    return rows

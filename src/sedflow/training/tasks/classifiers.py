"""Valenti's classifiers, which see labelled frames only: one at a time, or an event at a time."""

import math
from functools import cached_property, lru_cache
from typing import Any

import keras
import numpy as np
from keras import ops

from sedflow.core.blocks import even_pieces
from sedflow.inference.windowing import Windowing
from sedflow.training.data import Data
from sedflow.training.networks import dcase2016
from sedflow.training.networks.inputs import Tensor
from sedflow.training.settings import Classifier, Mlp, Rnn
from sedflow.training.tasks.base import Batch, Learner, Task, mean_loss, weighted_mean

BUFFER_FRAMES = 2**18  # shuffled in memory at a time; more than a TUT scene has labelled
Piece = tuple[np.ndarray, int]


def _learner(model: Classifier, network: keras.Model) -> Learner:
    def loss(batch: dict[str, Tensor], training: bool, network: keras.Model) -> Tensor:
        inputs = [batch[key] for key in ("features", "continues") if key in batch]
        scores = network(inputs, training=training)["frames"]
        if training or model.stopping_measure == "cross-entropy":
            errors = ops.sparse_categorical_crossentropy(batch["labels"], scores)
        else:
            errors = ops.cast(ops.not_equal(ops.argmax(scores, -1), batch["labels"]), "float32")
        return weighted_mean(errors, batch["weights"])

    return Learner(loss, network)


class FrameTask(Task[Mlp]):
    """A frame that lies in several events is one example for each."""

    windowing = Windowing(window_frames=512)
    steps_per_call = 8

    def __init__(self, model: Mlp, data: Data, seed: int) -> None:
        super().__init__(model, data, seed)
        self.events = data.event_frames
        frames = sum(len(features) for features, _ in self.events)
        self.buffers = math.ceil(frames / BUFFER_FRAMES)
        calls = math.ceil(frames / self.buffers / model.batch_frames / self.steps_per_call)
        self.buffer_steps = calls * self.steps_per_call
        self._buffer = lru_cache(1)(lambda turn: _frames(self.events, turn, self.buffers))
        self._order = lru_cache(1)(lambda turn, count: self.random(turn).permutation(count))

    @property
    def epoch_steps(self) -> int:
        return self.buffers * self.buffer_steps

    def learner(self) -> Learner:
        return _learner(self.model, dcase2016.mlp(self.model, self.data.width, self.classes))

    def batch(self, step: int) -> Batch:
        turn, position = divmod(step, self.buffer_steps)
        buffer, size = self._buffer(turn % self.buffers), self.model.batch_frames
        order = self._order(turn, len(buffer["labels"]))
        rows = order.take(range(position * size, (position + 1) * size), mode="wrap")
        return {key: values[rows] for key, values in buffer.items()}

    def stop_loss(self, learner: Learner, held_out: Data) -> float:
        events = held_out.event_frames
        parts = math.ceil(sum(len(features) for features, _ in events) / 8192)
        return mean_loss(learner, (_frames(events, part, parts) for part in range(parts)))


def _frames(events: list[Piece], part: int, parts: int) -> Batch:
    """Every `parts`-th frame of the events, so that each part has its share of each class."""
    taken = [frames[(part + number) % parts :: parts] for number, (frames, _) in enumerate(events)]
    labels = np.repeat([label for _, label in events], [len(frames) for frames in taken])
    weights = np.ones(len(labels), np.float32)
    return {
        "features": np.concatenate(taken),
        "labels": labels.astype(np.int32),
        "weights": weights,
    }


class SequenceTask(Task[Rnn]):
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

    def learner(self) -> Learner:
        return _learner(self.model, dcase2016.rnn(self.model, self.data.width, self.classes))

    def optimizer(self) -> Any:
        return keras.optimizers.Adam(self.model.learning_rate, epsilon=1e-8, global_clipnorm=1.0)

    def batch(self, step: int) -> Batch:
        epoch, position = divmod(step, self.epoch_steps)
        rows, size = self._rows(epoch), self.model.batch_rows
        return self._lay_out([rows[(position * size + row) % len(rows)] for row in range(size)])

    def stop_loss(self, learner: Learner, held_out: Data) -> float:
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

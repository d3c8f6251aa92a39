"""One training: resumable, stopped early if it has held-out data, and reported as it goes."""

import math
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import keras
from tqdm import tqdm

from sedflow.core.errors import UserError
from sedflow.io.files import write_json
from sedflow.io.tsv import write_tsv
from sedflow.training.checkpoint import Checkpoint, read_variables, write_variables
from sedflow.training.data import Data
from sedflow.training.learner import Learner
from sedflow.training.saving import save_network
from sedflow.training.task import Batch, Task
from sedflow.training.windows import stack

# The first epoch is always saved and reported. Saving every short epoch would flood the disk.
SAVE_EVERY_S, REPORT_EVERY_S = 30, 15


def run_training(task: Task, learner: Learner, held_out: Data | None, folder: Path) -> None:
    """Leave in `folder` the networks, the curve and, last of all, `summary.json`."""
    epochs = Epochs(task, held_out, folder)
    checkpoint = epochs.checkpoint
    if done := len(checkpoint.curve):
        write_variables(learner.state + learner.optimizer.variables, checkpoint.state)
        print(f"{epochs.title}: resuming after epoch {done}", file=sys.stderr)
    learner.fit(
        _batches(task, done * task.epoch_steps),
        initial_epoch=done,
        epochs=task.epochs,
        steps_per_epoch=task.epoch_steps,
        callbacks=[epochs],
        shuffle=False,
        verbose=0,
    )
    epochs.report()
    if held_out:
        learner.networks[0].set_weights(checkpoint.best)
        save_network(task, learner.networks[0], folder / "network-1.keras")
    write_json(folder / "windowing.json", task.windowing.model_dump())
    summary = {"epochs": len(checkpoint.curve), "best_epoch": checkpoint.best_epoch}
    write_json(
        folder / "summary.json",
        summary | {"epoch_steps": task.epoch_steps, "is_refit": task.is_refit},
    )


def _batches(task: Task, first: int) -> Any:
    """The batches from step `first` on. Those of short steps enter TensorFlow several at a time."""
    size = task.steps_per_call
    if size == 1 or keras.backend.backend() != "tensorflow":
        return ((task.batch(step),) for step in count(first))
    import tensorflow as tf

    def stacks() -> Iterator[tuple[Batch]]:
        for start in count(first, size):
            yield (stack([task.batch(step) for step in range(start, start + size)]),)

    signature = tf.nest.map_structure(tf.type_spec_from_value, next(stacks()))
    return tf.data.Dataset.from_generator(stacks, output_signature=signature).unbatch()


class Epochs(keras.callbacks.Callback):
    def __init__(self, task: Task, held_out: Data | None, folder: Path) -> None:
        super().__init__()
        self.task, self.held_out, self.folder = task, held_out, folder
        self.title = f"{task.model.kind} {folder.name}"
        self.path = folder / "checkpoint.npz"
        self.checkpoint = Checkpoint.load(self.path) if self.path.exists() else Checkpoint()
        self.saved = self.reported = -math.inf

    @property
    def finished(self) -> bool:
        done, patience = len(self.checkpoint.curve), self.task.model.patience_epochs
        return done >= self.task.epochs or done - self.checkpoint.best_epoch >= (
            patience or math.inf
        )

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        epoch, learner = epoch + 1, self.model
        losses = {"loss": float(logs["loss"])}
        if self.held_out:
            losses["stop_loss"] = self.task.stop_loss(learner, self.held_out)
        if not all(map(math.isfinite, losses.values())):
            raise UserError(
                f"Training diverged: the loss of {self.title} is not a number in epoch {epoch}. "
                "Lower the model's `learning_rate`, or set its `mixed_precision` to false."
            )
        losses |= self.task.held_out_scores(learner.networks[0])
        now = time.monotonic()
        self.checkpoint.curve.append({"epoch": epoch, **losses, "seconds": now - self.started})
        self._keep_network(epoch)
        learner.stop_training = self.finished
        if not self.finished and now - self.saved >= SAVE_EVERY_S:
            self.checkpoint.state = read_variables(learner.state + learner.optimizer.variables)
            self.checkpoint.save(self.path)
            self.saved = now
        if not self.finished and now - self.reported >= REPORT_EVERY_S:
            self.report()
            self.reported = now

    def _keep_network(self, epoch: int) -> None:
        network = self.model.networks[0]
        if self.held_out:
            if self.checkpoint.best_epoch == epoch:
                self.checkpoint.best = read_variables(network.weights)
        elif epoch in (kept := self.task.kept_epochs()):
            save_network(self.task, network, self.folder / f"network-{kept.index(epoch) + 1}.keras")

    def report(self) -> None:
        """Whole lines, as several jobs share the screen and each has a log."""
        curve = self.checkpoint.curve
        rows = ([f"{value:.6g}" for value in row.values()] for row in curve)
        write_tsv(self.folder / "curve.tsv", list(curve[0]), rows)
        meter = tqdm.format_meter(
            len(curve),
            len(curve) if self.finished else self.task.epochs,
            sum(row["seconds"] for row in curve),
            prefix=self.title,
            unit="epoch",
            postfix=", ".join(f"{key} {x:.3f}" for key, x in curve[-1].items() if "loss" in key),
        )
        print(meter, file=sys.stderr)

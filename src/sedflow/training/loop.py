"""One training: resumable, stopped early if it has held-out data, and reported as it goes."""

import math
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any

import keras
from tqdm import tqdm

from sedflow.errors import UserError
from sedflow.files import write_json, write_text
from sedflow.training.checkpoint import Checkpoint, read_variables, write_variables
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.tasks.base import Learner, Task

SAVING_SHARE = 0.02  # checkpoints are spaced so as to take this much of the time at most


def state_of(learner: Learner) -> list[Any]:
    return learner.state + learner.optimizer.variables


def run_training(task: Task, learner: Learner, held_out: Data | None, folder: Path) -> None:
    """Leave in `folder` the networks, the curve and, last of all, `summary.json`."""
    epochs = Epochs(task, held_out, folder)
    done = len(epochs.checkpoint.curve)
    if done:
        write_variables(state_of(learner), epochs.checkpoint.state)
        print(f"{folder.name}: resuming after epoch {done}", file=sys.stderr)
    if not epochs.finished:
        learner.fit(
            ((task.batch(step),) for step in count(done * task.epoch_steps)),
            initial_epoch=done,
            epochs=task.epochs,
            steps_per_epoch=task.epoch_steps,
            callbacks=[epochs],
            shuffle=False,
            verbose=0,
        )
    epochs.bar.close()
    if held_out:
        learner.networks[0].set_weights(epochs.checkpoint.best)
        Graph.of(learner.networks[0]).save(folder / "network-1.npz")
    write_json(folder / "windowing.json", task.windowing.model_dump())
    summary = {"epochs": len(epochs.checkpoint.curve), "best_epoch": epochs.best_epoch}
    write_json(folder / "summary.json", summary | {"epoch_steps": task.epoch_steps})


class Epochs(keras.callbacks.Callback):
    def __init__(self, task: Task, held_out: Data | None, folder: Path) -> None:
        super().__init__()
        self.task, self.held_out, self.folder = task, held_out, folder
        self.path = folder / "checkpoint.npz"
        self.checkpoint = Checkpoint.load(self.path) if self.path.exists() else Checkpoint()
        self.next_save = 0.0
        self.bar = tqdm(
            desc=f"{task.model.kind} {folder.name}",
            total=task.epochs,
            initial=len(self.checkpoint.curve),
            unit="epoch",
            mininterval=5,
        )

    @property
    def best_epoch(self) -> int:
        """Of equally good epochs the last, as an untrained network can tie with itself for long."""
        losses = [row.get("stop_loss", 0.0) for row in self.checkpoint.curve]
        return len(losses) - losses[::-1].index(min(losses)) if losses else 0

    @property
    def finished(self) -> bool:
        done, patience = len(self.checkpoint.curve), self.task.model.patience_epochs
        return done >= self.task.epochs or done - self.best_epoch >= (patience or math.inf)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        epoch, learner = epoch + 1, self.model
        losses = {"loss": float(logs["loss"])}
        if self.held_out:
            losses["stop_loss"] = self.task.stop_loss(learner, self.held_out)
        if not all(map(math.isfinite, losses.values())):
            raise UserError(
                f"Training diverged: the loss of {self.bar.desc} is not a number in epoch {epoch}. "
                "Lower the model's `learning_rate`, or set its `mixed_precision` to false."
            )
        curve = self.checkpoint.curve
        curve.append({"epoch": epoch, **losses, "seconds": time.monotonic() - self.started})
        lines = [list(curve[0]), *([f"{value:.6g}" for value in row.values()] for row in curve)]
        write_text(self.folder / "curve.tsv", "".join("\t".join(line) + "\n" for line in lines))

        if self.held_out and self.best_epoch == epoch:
            self.checkpoint.best = read_variables(learner.networks[0].weights)
        if not self.held_out and epoch in (kept := self.task.kept_epochs()):
            path = self.folder / f"network-{kept.index(epoch) + 1}.npz"
            Graph.of(learner.networks[0]).save(path)
        if (now := time.monotonic()) >= self.next_save:
            self.checkpoint.state = read_variables(state_of(learner))
            self.checkpoint.save(self.path)
            self.next_save = now + (time.monotonic() - now) / SAVING_SHARE
        learner.stop_training = self.finished
        self.bar.set_postfix(losses, refresh=False)
        self.bar.update()

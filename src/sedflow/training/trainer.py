"""Trains a model on one split after another, compiling it once."""

from pathlib import Path
from typing import Any

import keras

from sedflow.training.checkpoint import read_variables, write_variables
from sedflow.training.continuing import take_weights
from sedflow.training.data import Data
from sedflow.training.graph import Graph
from sedflow.training.learner import Learner
from sedflow.training.loop import run_training
from sedflow.training.task import Task


class Trainer:
    def __init__(self, gpu: bool = False) -> None:
        self.gpu = gpu
        self.learner: Learner | None = None
        self.signature: Any = None

    def train(self, task: Task, held_out: Data | None, earlier: Graph | None, folder: Path) -> None:
        with task.checked():
            run_training(task, self.prepare(task, earlier), held_out, folder)

    def prepare(self, task: Task, earlier: Graph | None = None) -> Learner:
        """A compiled learner at its starting point, with the weights of any earlier stage."""
        keras.utils.set_random_seed(task.seed)
        fresh = task.learner()
        if earlier:
            start = {layer.name: layer.weights for layer in earlier.layers}
        else:
            start = {"standardise": task.data.scaling()}
        for network in (getattr(each, "network", each) for each in fresh.networks):
            for layer in network.layers:
                if layer.name in start:
                    write_variables(
                        layer.weights, [start[layer.name][each.name] for each in layer.weights]
                    )
            if task.start:
                take_weights(network, *task.start, task.data.manifest.classes)

        signature = (task.signature, task.epochs)
        if self.learner is None or signature != self.signature:
            self.learner, self.signature = fresh, signature
            on_jax = keras.backend.backend() == "jax"
            fresh.compile(
                task.optimizer(),
                # On a CPU, TensorFlow's own kernels beat XLA's at convolutions and large products.
                jit_compile=task.compiles or self.gpu or on_jax,
                # On JAX, `test_on_batch` fails with more than one.
                steps_per_execution=1 if on_jax else task.steps_per_call,
            )
            fresh.optimizer.build(fresh.trainable_variables)
            self.optimizer_start = read_variables(fresh.optimizer.variables)
        else:
            write_variables(self.learner.state, read_variables(fresh.state))
            write_variables(self.learner.optimizer.variables, self.optimizer_start)
        return self.learner

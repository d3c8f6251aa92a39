from dataclasses import replace

import numpy as np
import pytest
from support.toy import MODELS

from sedflow.core.errors import UserError
from sedflow.io.files import read_json
from sedflow.training import loop
from sedflow.training.graph import Graph
from sedflow.training.trainer import Trainer


def make_task(kind, data, seed=0, **changes):
    model = MODELS[kind].model_copy(update=changes)
    data = replace(data, recordings=data.manifest.part(*model.learns_from))
    return model.task(data, seed)


def trained(folder):
    graphs = map(Graph.load, sorted(folder.glob("network-*.npz")))
    return [layer.weights for graph in graphs for layer in graph.layers]


@pytest.mark.parametrize("kind", ["mlp", "rnn", "dense-crnn", "compact"])
def test_a_resumed_training_ends_with_the_unbroken_model(kind, data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    changes = {"epochs": 4} | ({"cells": (4,)} if kind == "dense-crnn" else {})
    task, trainer = make_task(kind, data, **changes), Trainer()
    held_out = task.data if task.model.stops_early else None
    trainer.train(task, held_out, None, tmp_path / "unbroken")

    def killed(self, epoch, logs=None):
        self.started = 0
        if epoch == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Epochs, "on_epoch_begin", killed)
        trainer.train(task, held_out, None, tmp_path / "broken")
    assert (tmp_path / "broken" / "curve.tsv").exists()
    Trainer().train(make_task(kind, data, **changes), held_out, None, tmp_path / "broken")

    assert "resuming after epoch 2" in capsys.readouterr().err
    assert any(trained(tmp_path / "unbroken"))
    np.testing.assert_equal(trained(tmp_path / "broken"), trained(tmp_path / "unbroken"))


def test_a_fold_learns_nothing_from_the_one_before_it_in_its_job(data, tmp_path):
    together = Trainer()
    together.train(make_task("mlp", data, seed=1), None, None, tmp_path / "first")
    together.train(make_task("mlp", data), None, None, tmp_path / "second")
    Trainer().train(make_task("mlp", data), None, None, tmp_path / "alone")
    np.testing.assert_equal(trained(tmp_path / "second"), trained(tmp_path / "alone"))


def test_early_stopping_keeps_the_best_epoch(data, tmp_path):
    task, losses = make_task("mlp", data, epochs=9, patience_epochs=2), iter([3, 1, 2, 2, 0])
    task.stop_loss = lambda *_: next(losses)
    Trainer().train(task, task.data, None, tmp_path / "stopped")
    summary = read_json(tmp_path / "stopped" / "summary.json")
    assert (summary["epochs"], summary["best_epoch"]) == (4, 2)
    Trainer().train(make_task("mlp", data, epochs=2), None, None, tmp_path / "short")
    np.testing.assert_equal(trained(tmp_path / "stopped"), trained(tmp_path / "short"))


def test_a_loss_that_is_no_number_stops_with_a_cure(data, tmp_path):
    with pytest.raises(UserError, match=r"diverged.*epoch 1.*learning_rate"):
        Trainer().train(make_task("mlp", data, learning_rate=1e38), None, None, tmp_path)

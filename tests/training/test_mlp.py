from dataclasses import replace

import numpy as np
import pytest
from support.toy import MODELS

from sedflow.datasets.manifest import STRONG
from sedflow.training.task import adam
from sedflow.training.trainer import Trainer


@pytest.mark.parametrize("by_xla", [False, True])  # as on a CPU, and as on a GPU
def test_the_fused_optimiser_takes_the_steps_of_keras_adam(data, by_xla):
    model = MODELS["mlp"].model_copy(update={"learning_rate": 0.01})
    task = model.task(replace(data, recordings=data.manifest.part(STRONG)), seed=0)
    task.compiles, task.steps_per_call = by_xla, 1

    def weights_after(steps):
        learner = Trainer().prepare(task)
        for step in range(steps):
            learner.train_on_batch(task.batch(step))
        return np.concatenate([each.ravel() for each in learner.networks[0].get_weights()])

    fused = weights_after(10)
    task.optimizer = lambda: adam(model.learning_rate)
    assert np.abs(fused - weights_after(0)).max() > 0.05
    np.testing.assert_allclose(fused, weights_after(10), atol=1e-5)

from sedflow.engine.runner import run
from sedflow.stages.features import compute_features

run(compute_features)

from sedflow.features.stage import compute_features
from sedflow.job import run

run(compute_features)

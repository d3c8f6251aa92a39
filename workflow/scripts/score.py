from sedflow.engine.runner import run
from sedflow.stages.score import score_runs

run(score_runs)

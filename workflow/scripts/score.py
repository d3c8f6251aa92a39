from sedflow.job import run
from sedflow.scoring.stage import score_runs

run(score_runs)

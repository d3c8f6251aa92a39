from sedflow.detection.tuning import tune
from sedflow.job import run

run(tune)

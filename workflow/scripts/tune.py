from sedflow.engine.runner import run
from sedflow.stages.tune import tune

run(tune)

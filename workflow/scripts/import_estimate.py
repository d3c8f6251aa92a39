from sedflow.engine.runner import run
from sedflow.stages.compare import import_estimate

run(import_estimate)

from sedflow.engine.runner import run
from sedflow.stages.archive import collect

run(collect)

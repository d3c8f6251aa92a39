from sedflow.engine.runner import run
from sedflow.stages.export import export

run(export)

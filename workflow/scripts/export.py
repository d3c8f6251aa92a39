from sedflow.engine.runner import run
from sedflow.training.export import export

run(export)

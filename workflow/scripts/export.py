from sedflow.job import run
from sedflow.training.export import export

run(export)

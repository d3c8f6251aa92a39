from sedflow.engine.runner import run
from sedflow.stages.report import make_tables

run(make_tables)

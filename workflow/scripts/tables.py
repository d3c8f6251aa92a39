from sedflow.job import run
from sedflow.reporting.stage import make_tables

run(make_tables)

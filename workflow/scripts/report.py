from sedflow.job import run
from sedflow.reporting.stage import make_report

run(make_report)

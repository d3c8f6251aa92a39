from sedflow.engine.runner import run
from sedflow.stages.report import make_report

run(make_report)

from sedflow.engine.runner import run
from sedflow.stages.activity import find_activity

run(find_activity)

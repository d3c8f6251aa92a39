from sedflow.engine.runner import run
from sedflow.stages.events import list_events

run(list_events)

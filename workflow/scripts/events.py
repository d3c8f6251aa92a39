from sedflow.detection.listing import list_events
from sedflow.job import run

run(list_events)

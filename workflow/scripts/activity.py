from sedflow.detection.activity import find_activity
from sedflow.job import run

run(find_activity)

from sedflow.detection.archive import collect
from sedflow.job import run

run(collect)

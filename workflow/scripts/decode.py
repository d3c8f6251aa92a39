from sedflow.detection.decode import decode
from sedflow.job import run

run(decode)

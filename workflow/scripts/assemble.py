from sedflow.detection.assemble import assemble
from sedflow.job import run

run(assemble)

from sedflow.detection.archive import refuse_bad_files
from sedflow.job import run

run(refuse_bad_files)

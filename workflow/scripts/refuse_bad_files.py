from sedflow.engine.runner import run
from sedflow.stages.archive import refuse_bad_files

run(refuse_bad_files)

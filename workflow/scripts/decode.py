from sedflow.engine.runner import run
from sedflow.stages.decode import decode

run(decode)

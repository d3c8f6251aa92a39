from sedflow.engine.runner import run
from sedflow.stages.assemble import assemble

run(assemble)

from sedflow.engine.runner import run
from sedflow.stages.fit import fit

run(fit)

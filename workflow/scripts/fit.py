from sedflow.engine.runner import run
from sedflow.training.classical import fit

run(fit)

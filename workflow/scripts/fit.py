from sedflow.job import run
from sedflow.training.classical import fit

run(fit)

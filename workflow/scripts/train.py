from sedflow.job import run
from sedflow.training.stage import train

run(train)

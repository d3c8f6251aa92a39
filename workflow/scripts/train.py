from sedflow.engine.runner import run
from sedflow.stages.train import train

run(train)

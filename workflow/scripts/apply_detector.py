from sedflow.engine.runner import run
from sedflow.stages.compare import apply_detector

run(apply_detector)

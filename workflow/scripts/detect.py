from sedflow.engine.runner import run
from sedflow.stages.archive import detect_shard

run(detect_shard)

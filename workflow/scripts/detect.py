from sedflow.detection.archive import detect_shard
from sedflow.job import run

run(detect_shard)

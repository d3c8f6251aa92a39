from sedflow.datasets.corpora.youtube import fetch_clips
from sedflow.engine.runner import run

run(fetch_clips)

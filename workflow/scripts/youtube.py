from sedflow.datasets.corpora.youtube import fetch_clips
from sedflow.job import run

run(fetch_clips)

from sedflow.datasets.corpora.download import download
from sedflow.engine.runner import run

run(download)

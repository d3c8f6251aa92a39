from sedflow.datasets.corpora.download import download
from sedflow.job import run

run(download)

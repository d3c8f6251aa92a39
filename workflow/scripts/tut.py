from sedflow.datasets.corpora.tut import make_manifest
from sedflow.job import run

run(make_manifest)

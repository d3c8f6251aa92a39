from sedflow.datasets.corpora.desed import make_manifest
from sedflow.job import run

run(make_manifest)

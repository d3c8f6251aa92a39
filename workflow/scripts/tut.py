from sedflow.datasets.corpora.tut import make_manifest
from sedflow.engine.runner import run

run(make_manifest)

from sedflow.datasets.corpora.desed import make_manifest
from sedflow.engine.runner import run

run(make_manifest)

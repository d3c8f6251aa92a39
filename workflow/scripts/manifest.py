from sedflow.engine.runner import run
from sedflow.stages.manifest import make_manifest

run(make_manifest)

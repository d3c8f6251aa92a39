from sedflow.datasets.folder.survey import folder_manifest
from sedflow.engine.runner import run

run(folder_manifest)

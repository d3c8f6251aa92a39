from sedflow.datasets.folder.stage import folder_manifest
from sedflow.job import run

run(folder_manifest)

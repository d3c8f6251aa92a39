from sedflow.datasets.soundscapes.stage import soundscape_manifest
from sedflow.job import run

run(soundscape_manifest)

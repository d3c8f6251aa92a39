from sedflow.datasets.soundscapes.stage import soundscape_manifest
from sedflow.engine.runner import run

run(soundscape_manifest)

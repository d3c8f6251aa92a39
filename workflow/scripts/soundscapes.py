from sedflow.datasets.soundscapes.stage import generate_soundscapes
from sedflow.engine.runner import run

run(generate_soundscapes)

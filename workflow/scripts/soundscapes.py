from sedflow.datasets.soundscapes.generate import generate_soundscapes
from sedflow.engine.runner import run

run(generate_soundscapes)

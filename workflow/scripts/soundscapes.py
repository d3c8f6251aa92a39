from sedflow.datasets.soundscapes.stage import generate_soundscapes
from sedflow.job import run

run(generate_soundscapes)

from sedflow.engine.cleaning import clean
from sedflow.engine.runner import run

run(clean)

from sedflow.cleaning import clean
from sedflow.job import run

run(clean)

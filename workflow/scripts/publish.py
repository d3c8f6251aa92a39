from sedflow.job import run
from sedflow.publishing import publish

run(publish)

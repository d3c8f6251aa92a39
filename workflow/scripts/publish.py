from sedflow.engine.publishing import publish
from sedflow.engine.runner import run

run(publish)

from sedflow.engine.runner import run
from sedflow.stages.predict import predict

run(predict)

from sedflow.detection.predict import predict
from sedflow.job import run

run(predict)

from sedflow.detection.fusion import fuse_stores
from sedflow.job import run

run(fuse_stores)

from sedflow.engine.runner import run
from sedflow.stages.fuse import fuse_stores

run(fuse_stores)

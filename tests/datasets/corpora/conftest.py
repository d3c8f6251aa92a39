import inspect
import shutil
from typing import get_type_hints

import pytest
from pydantic import TypeAdapter
from support.server import serving

from sedflow.datasets.corpora import download, transfer, youtube
from sedflow.datasets.manifest import Manifest
from sedflow.engine.jobs import ancestry
from sedflow.plan.corpora import manifest_job
from sedflow.stages.manifest import make_manifest

STAGES = {
    "download": download.download,
    "youtube": youtube.fetch_clips,
    "manifest": make_manifest,
}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(transfer, "OFFLINE_WAITS_S", (0,))
    monkeypatch.setattr(transfer, "BUSY_WAITS_S", (0, 0, 0, 0))


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def build():
    """Runs the planned jobs in this process, and gives the manifest."""

    def build(settings):
        last = manifest_job(settings)
        for job in ancestry([last], include=lambda job: not job.output.exists()):
            stage = STAGES[job.stage]
            types = get_type_hints(stage)
            arguments = {k: TypeAdapter(types[k]).validate_python(v) for k, v in job.values.items()}
            if "progress" in inspect.signature(stage).parameters:
                arguments["progress"] = job.slot.progress
                job.slot.progress.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(job.slot.partial, ignore_errors=True)
            job.slot.partial.mkdir(parents=True)
            stage(**arguments, output=job.slot.partial)
            job.slot.partial.rename(job.output)
        return Manifest.load(last.output)

    return build

"""The jobs that run a detector over a large archive."""

import os
from pathlib import Path

from sedflow.config.schema import Archive
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.engine.jobs import Identified, Job
from sedflow.engine.publishing import checksums
from sedflow.io.folders import name_recordings
from sedflow.plan.shards import in_shards

BYTES_PER_MINUTE_OF_WORK = 2e6  # an hour of compressed audio may be only 30 MB


def archive_job(name: str, archive: Archive) -> Job:
    """Files are known by size and time of change: hashing would cost as much as detecting."""
    if not archive.detector.is_dir():
        raise UserError(
            f"Archive {name}: there is no detector at {archive.detector}. "
            "Run the experiment that trains it first."
        )
    if not archive.audio.is_dir():
        raise UserError(f"Archive {name}: there is no folder with audio at {archive.audio}.")
    paths = name_recordings([archive.audio])
    contents = checksums(archive.detector)
    shards = []
    for number, names in in_shards(paths, archive.shards).items():
        states = {each: _state(paths[each]) for each in names}
        audio = [(each, s.st_size, s.st_mtime_ns, s.st_mode) for each, s in states.items()]
        arguments = {
            "detector": Identified(archive.detector, {"detector": digest_of(contents)}),
            "contents": Identified(contents, None),
            "recordings": Identified({n: paths[n] for n in names}, {"audio": digest_of(audio)}),
            "threshold": archive.threshold,
        }
        minutes = round(10 + sum(s.st_size for s in states.values()) / BYTES_PER_MINUTE_OF_WORK)
        title = f"detect events in {name} (shard {number})"
        shards.append(Job("detect", title, arguments, memory_mb=1000, minutes=minutes))
    gathered = {"shards": shards, "format": archive.format}
    return Job("collect", f"collect the events of {name}", gathered, memory_mb=4000)


def _state(path: Path) -> os.stat_result:
    """A broken link is left for its job to report, with the other bad files."""
    return path.stat(follow_symlinks=path.exists())

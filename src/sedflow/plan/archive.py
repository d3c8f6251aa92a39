"""The jobs that run a detector over a large archive."""

from pathlib import Path

from sedflow.config.schema import Archive
from sedflow.core.candidates import check_threshold
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.engine.jobs import Identified, Inside, Job
from sedflow.engine.publishing import checksums
from sedflow.inference.loading import read_description
from sedflow.io.folders import find_recordings, is_hidden
from sedflow.io.memo import stamp
from sedflow.plan.shards import in_shards
from sedflow.reporting.settings import Survey

BYTES_PER_MINUTE_OF_WORK = 2e6  # an hour of compressed audio may be only 30 MB
ANY_FEATURES = "sedflow.features.settings.Features"


def check_archive(name: str, archive: Archive, is_trained_here: bool) -> None:
    if not is_trained_here and not archive.detector.is_dir():
        raise UserError(
            f"Archive {name}: there is no detector at {archive.detector}. Name a detector's "
            "folder, or one that this study trains, such as results/main/detectors/default."
        )
    if not is_trained_here:
        check_threshold(archive.threshold, read_description(archive.detector).classes)
    if not archive.audio.is_dir():
        raise UserError(f"Archive {name}: there is no folder with audio at {archive.audio}.")


def archive_job(name: str, archive: Archive, trained: Inside | None = None) -> Job:
    """`trained` is the archive's detector, if this study makes it.

    Recordings are known by their stamps, as reading them all would delay the first job by hours.
    """
    paths, others = find_recordings([archive.audio])
    contents = {} if trained else checksums(archive.detector)
    detector = trained or Identified(archive.detector, {"detector": digest_of(contents)})
    shards = []
    for number, names in in_shards(paths, archive.shards).items():
        recordings = {each: paths[each] for each in names}
        stamps = {each: stamp(str(path)) for each, path in recordings.items()}
        arguments = {
            "detector": detector,
            "recordings": Identified(recordings, {"audio": digest_of(stamps)}),
        }
        size = sum(each.size for each in stamps.values() if each)
        shards.append(
            Job(
                "detect",
                f"detect events in {name} (shard {number})",
                arguments,
                watched=[*recordings.values(), *(archive.detector / file for file in contents)],
                uses=[] if trained else [ANY_FEATURES],
                memory_mb=1000,
                minutes=round(10 + size / BYTES_PER_MINUTE_OF_WORK),
            )
        )
    gathered = {
        "name": name,
        "shards": shards,
        "audio": archive.audio.absolute(),
        "survey": Survey(**archive.model_dump(include=set(Survey.model_fields))),
        "passed_over": _named(others, archive),
    }
    return Job("collect", f"collect and count the events of {name}", gathered, memory_mb=4000)


def _named(others: list[Path], archive: Archive) -> list[str]:
    """Hidden entries and folders are left out, since a run may itself add those."""
    files = (path for path in others if not is_hidden(path.name) and not path.is_dir())
    return [path.relative_to(archive.audio).as_posix() for path in files]

"""The jobs that turn a user's folder, or soundscapes, into a manifest."""

from pathlib import Path

from sedflow.core.digests import digest_of
from sedflow.datasets.index import fingerprint, list_audio, list_files, passed_over
from sedflow.datasets.settings import Folder, Soundscapes
from sedflow.engine.jobs import Identified, Job
from sedflow.labels.files import TEXT_SUFFIXES
from sedflow.plan.manifests import indexing_job


def manifest_job(settings: Folder | Soundscapes) -> Job:
    if isinstance(settings, Soundscapes):
        indexer = "sedflow.datasets.soundscapes.generate.soundscape_manifest"
        source = {"soundscapes": _soundscapes_job(settings)}
        return indexing_job("index the soundscapes", indexer, source)
    folders = settings.audio_folders
    identity = {
        "settings": settings.model_dump(mode="json", exclude={"shards"}),
        "audio": [fingerprint(folder, list_audio(folder)) for folder in folders],
        "labels": [fingerprint(table) for table in settings.tables],
        "start_from": settings.start_from and fingerprint(settings.start_from),
        "other_files": digest_of([passed_over(folder) for folder in folders]),
    }
    return indexing_job(
        f"check and index the recordings ({settings.audio.name})",
        "sedflow.datasets.folder.survey.folder_manifest",
        {"settings": Identified(settings, identity)},
        watched=[*folders, *(file for table in settings.tables for file in _label_files(table))],
    )


def _label_files(table: Path) -> list[Path]:
    if not table.is_dir():
        return [table]
    return [table / name for name in list_files(table) if name.lower().endswith(TEXT_SUFFIXES)]


def _soundscapes_job(settings: Soundscapes) -> Job:
    clips, rooms = settings.clips, settings.rooms
    identity = {
        "settings": settings.model_dump(mode="json", exclude={"shards", "clips", "rooms"}),
        "clips": clips and fingerprint(clips, list_audio(clips)),
        "rooms": rooms and fingerprint(rooms),
    }
    recordings = settings.strong + settings.tagged + settings.unlabelled + settings.test
    samples = settings.length_s * settings.sample_rate_hz
    return Job(
        "soundscapes",
        "generate soundscapes",
        {"settings": Identified(settings, identity)},
        watched=[path for path in (clips, rooms) if path],
        threads=2,
        memory_mb=round(1000 + 2500 * bool(clips) + samples / 5000),
        minutes=round(10 + recordings * samples / 5e7),
    )

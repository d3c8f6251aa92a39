"""The jobs that turn a user's folder, or soundscapes, into a manifest."""

from sedflow.datasets.index import fingerprint, list_audio
from sedflow.datasets.settings import Folder, Soundscapes
from sedflow.engine.jobs import Identified, Job


def manifest_job(settings: Folder | Soundscapes) -> Job:
    if isinstance(settings, Soundscapes):
        arguments = {"soundscapes": _soundscapes_job(settings)}
        return Job("manifest", "index the soundscapes", arguments, script="soundscape_manifest")
    identity = {
        "settings": settings.model_dump(mode="json", exclude={"shards"}),
        "audio": [fingerprint(folder, list_audio(folder)) for folder in settings.audio_folders],
        "labels": [fingerprint(table) for table in settings.tables],
    }
    title = f"check and index the recordings ({settings.audio.name})"
    return Job(
        "manifest", title, {"settings": Identified(settings, identity)}, script="folder_manifest"
    )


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
        threads=2,
        memory_mb=round(1000 + 2500 * bool(clips) + samples / 5000),
        minutes=round(10 + recordings * samples / 5e7),
    )

"""The jobs that lead from a public corpus to its manifest."""

from pathlib import Path
from typing import Any

from sedflow.datasets.corpora.catalogue import RemoteFile, desed_files, source_notes, tut_files
from sedflow.datasets.corpora.layout import clips_folder
from sedflow.datasets.corpora.settings import YOUTUBE_URL, Corpus, Desed, Tut, YouTube
from sedflow.datasets.index import fingerprint
from sedflow.engine.jobs import Identified, Job
from sedflow.plan.manifests import indexing_job

YOUTUBE_SHARDS = 4
CLIPS, CLIPS_MB = 17_158, 23_000
ARCHIVES_MB = {"TUT Sound Events 2016": 1500, "TUT Sound Events 2017": 1700, "DESED": 2100}
UNPACKED, MB_A_MINUTE = 2.5, 300  # archives are kept beside their files; a guess at the network


def manifest_job(settings: Tut | Desed) -> Job:
    return _tut(settings) if isinstance(settings, Tut) else _desed(settings)


def _tut(settings: Tut) -> Job:
    title, files = f"TUT Sound Events {settings.year}", tut_files(settings)
    arguments = {
        "corpus": _corpus(title, settings, files),
        "year": settings.year,
        "scene": settings.scene,
        "notes": source_notes(title, settings, files),
    }
    indexer = "sedflow.datasets.corpora.tut.make_manifest"
    return indexing_job(f"index ({title}, {settings.scene})", indexer, arguments)


def _desed(settings: Desed) -> Job:
    files = desed_files(settings)
    corpus, notes = _corpus("DESED", settings, files), source_notes("DESED", settings, files)
    clips: Identified | Path
    if copy := settings.clips or settings.unpacked:
        clips, fetched = _users(copy), []
        notes.append("The YouTube clips are the user's own copy, which is unverified.")
    else:
        clips = clips_folder(settings.youtube.video_url)
        fetched = [_youtube(corpus, settings.youtube, shard) for shard in range(YOUTUBE_SHARDS)]
        if settings.youtube.video_url != YOUTUBE_URL:
            notes.append("The YouTube clips were fetched from another site, and are unverified.")
    synthetic = settings.synthetic
    arguments = {
        "corpus": corpus,
        "clips": clips,
        "fetched": fetched,
        "synthetic": synthetic and {key: _users(path) for key, path in synthetic},
        "folds": settings.folds,
        "min_coverage": settings.min_coverage,
        "notes": notes,
    }
    indexer = "sedflow.datasets.corpora.desed.make_manifest"
    return indexing_job("index (DESED)", indexer, arguments, minutes=120)


def _corpus(title: str, settings: Corpus, files: list[RemoteFile]) -> Job | Identified:
    """The folder that holds the corpus, unpacked."""
    if settings.unpacked:
        return _users(settings.unpacked)
    # Checksums settle the content, so where it comes from is no part of the identity.
    arguments = {
        "files": Identified(files, {file.name: file.md5 for file in files}),
        "mirror": Identified(settings.mirror, None),
        "archives": Identified(settings.archives, None),
    }
    size_mb = ARCHIVES_MB[title]
    cost: dict[str, Any] = {"work_minutes": size_mb / MB_A_MINUTE, "disk_mb": UNPACKED * size_mb}
    return Job("download", f"download ({title})", arguments, is_waiting=True, **cost)


def _youtube(corpus: Job | Identified, settings: YouTube, shard: int) -> Job:
    identity = settings.model_dump(exclude={"pause_s", "cookies"})
    arguments = {
        "tables": corpus,
        "settings": Identified(settings, identity),
        "shard": shard,
        "shards": YOUTUBE_SHARDS,
    }
    title = f"YouTube clips (DESED, {shard + 1} of {YOUTUBE_SHARDS})"
    # The shards share one pace, so each lasts as long as them all.
    minutes, disk_mb = CLIPS * max(settings.pause_s, 1) / 60, CLIPS_MB / YOUTUBE_SHARDS
    return Job("youtube", title, arguments, work_minutes=minutes, is_waiting=True, disk_mb=disk_mb)


def _users(path: Path) -> Identified:
    """The manifest stores paths, so a copy's place counts as well as its content."""
    return Identified(path, [path, fingerprint(path)])

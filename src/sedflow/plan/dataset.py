"""One indexed dataset: its feature jobs, and views of it that are identified by content."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from statistics import median

from pydantic import ValidationError

from sedflow.config.schema import Dataset, Experiment
from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.datasets.index import fingerprint
from sedflow.datasets.manifest import TRAINING_PARTS, Manifest
from sedflow.datasets.settings import Folder, Soundscapes
from sedflow.engine.jobs import Identified, Job
from sedflow.features.settings import Features
from sedflow.plan import corpora, own_data
from sedflow.plan.shards import in_shards
from sedflow.scoring.measure import Measure, choose_measure


def manifest_job(settings: Dataset) -> Job:
    if isinstance(settings, Folder | Soundscapes):
        return own_data.manifest_job(settings)
    return corpora.manifest_job(settings)


def by_content(features: Features) -> Identified:
    """Make features a job's argument, whose digest doesn't depend on where an encoder lies."""
    return Identified(features, features.without_paths())


def by_files(path: Path) -> Identified:
    """The same for a user's file or folder."""
    return Identified(path, {"files": fingerprint(path)})


class DatasetPlan:
    def __init__(
        self, name: str, settings: Dataset, job: Job, manifest: Manifest | None = None
    ) -> None:
        self.name, self.settings, self.job = name, settings, job
        self.manifest = manifest or Manifest.load(job.output)
        self._stores: dict[tuple[Features, str], list[Job]] = {}

    @cached_property
    def test_sets(self) -> list[str]:
        return self.manifest.test_sets

    @cached_property
    def folds(self) -> list[int]:
        return self.manifest.folds

    @cached_property
    def sample_rate_hz(self) -> int:
        return self.manifest.sample_rate_hz

    @cached_property
    def _content(self) -> dict[str, dict[str, str]]:
        """By aspect and part. No path is in these, so moving the audio recomputes nothing."""
        manifest = self.manifest
        content: dict[str, dict[str, str]] = {"audio": {}, "folds": {}, "labels": {}}
        for part in (*TRAINING_PARTS, *self.test_sets):
            recordings = manifest.part(part)
            labels = [(manifest.events.get(r.name), manifest.tags.get(r.name)) for r in recordings]
            known = [asdict(manifest.known[r.name]) for r in recordings if r.name in manifest.known]
            content["audio"][part] = digest_of([(r.name, r.checksum) for r in recordings])
            content["folds"][part] = digest_of([(r.fold, r.group) for r in recordings])
            content["labels"][part] = digest_of([labels, known])
        return content

    @cached_property
    def _seconds(self) -> dict[str, float]:
        return {p: sum(r.duration_s for r in self.manifest.part(p)) for p in self._content["audio"]}

    def measure(self, experiment: Experiment) -> Measure:
        return choose_measure(experiment.match, experiment.collar_s, self._typical_length_s)

    @cached_property
    def _typical_length_s(self) -> float:
        return median(self.manifest.class_lengths_s)

    def view(self, parts: Sequence[str], labelled: Sequence[str] = ()) -> Identified:
        """The manifest, for a stage that reads these parts, and the labels of `labelled`."""
        read = {"audio": [*parts, *labelled], "folds": [*parts, *labelled], "labels": labelled}
        identity = {
            aspect: digest_of({part: self._content[aspect][part] for part in sorted(names)})
            for aspect, names in read.items()
        }
        if labelled:
            identity["classes"] = digest_of(self.manifest.classes)
        return Identified(self.job, identity)

    def minutes(self, parts: Sequence[str], times_real_time: float) -> int:
        """A generous time limit for a job that goes through the audio of these parts."""
        return round(10 + sum(self._seconds[part] for part in parts) / 60 / times_real_time)

    def at_own_rate(self, features: Features, system: str) -> Features:
        """Fill in what the settings leave to the training audio, or to an encoder's file."""
        try:
            return features.completed(self.sample_rate_hz)
        except ValidationError as error:
            rate = features.sample_rate_hz or self.sample_rate_hz
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UserError(
                f"The features of system {system} don't suit dataset {self.name}, "
                f"which is at {rate} Hz: {problem}"
            ) from None

    def stores(self, features: Features, parts: Sequence[str], user: str) -> list[Job]:
        """The feature shards of these parts. The first `user` to ask names them."""
        for part in parts:
            if (features, part) not in self._stores:
                self._stores[features, part] = self._shards(features, part, user)
        return [job for part in parts for job in self._stores[features, part]]

    def _shards(self, features: Features, part: str, user: str) -> list[Job]:
        recordings = {each.name: each for each in self.manifest.part(part)}
        jobs = []
        for number, names in in_shards(recordings, self.settings.shards).items():
            shard = [recordings[name] for name in names]
            audio = {"audio": digest_of([(each.name, each.checksum) for each in shard])}
            sources = {each.name: each.audio for each in shard}
            memory_mb, minutes = features.cost([each.duration_s for each in shard])
            seconds = sum(each.duration_s for each in shard)
            jobs.append(
                Job(
                    "features",
                    f"compute features for {user} ({self.name}, {part}, shard {number})",
                    {"recordings": Identified(sources, audio), "settings": by_content(features)},
                    # The jobs before the manifest hold the audio that was fetched or generated.
                    after={"manifest": self.job, "audio": self.job.upstream},
                    watched=[*dict.fromkeys(each.path for each in shard), *features.files],
                    memory_mb=round(memory_mb),
                    minutes=round(minutes),
                    disk_mb=features.grid.frames_in(seconds) * features.width * 4 / 1e6,
                )
            )
        return jobs

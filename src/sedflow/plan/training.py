"""The jobs that train and export one member of a system: a model on a set of features."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from sedflow.config.presets import mono_overrides, system_names
from sedflow.config.schema import Experiment, Resources, System
from sedflow.core.errors import UserError
from sedflow.datasets.manifest import STRONG
from sedflow.datasets.settings import Folder
from sedflow.datasets.splits import Split
from sedflow.engine.jobs import Identified, Job
from sedflow.features.settings import Features
from sedflow.inference.loading import read_description
from sedflow.models import Model
from sedflow.models.auto_features import auto_features
from sedflow.plan.dataset import DatasetPlan, by_files

START_MB, START_MINUTES = 2000, 10  # what any training job needs, before its model's own cost
THREADS_BESIDE_A_GPU = 2


class Start(NamedTuple):
    """The detector that a training starts from, and the number of its member."""

    detector: Identified
    member: int


@dataclass(frozen=True)
class MemberPlan:
    name: str
    features: Features
    model: Model
    start: Start | None = None


def members_of(name: str, system: System, trainer: "TrainingPlan") -> list[MemberPlan]:
    """With everything filled in that the settings leave to the data."""
    data = trainer.data
    if continued := _continued(name, system, data):
        return [continued]
    features = system.features or auto_features(data.manifest, trainer.measure.strictest)
    features = data.at_own_rate(features, name)
    if features.binaural:
        _require_stereo(name, data)
    try:
        system.model.require_features(features)
        model = system.model.adapted(features, data.manifest)
    except ValueError as error:
        raise UserError(f"System {name} can't train on dataset {data.name}: {error}.") from None
    if not system.per_channel or len(features.channels) == 1:
        return [MemberPlan(name, features, model)]
    return [
        MemberPlan(
            f"{name}, {channel}", features.model_copy(update={"channels": (channel,)}), model
        )
        for channel in features.channels
    ]


def _continued(name: str, system: System, data: DatasetPlan) -> MemberPlan | None:
    """The system keeps the earlier features, as the weights were learned on those."""
    folder = data.settings.start_from if isinstance(data.settings, Folder) else None
    if not (folder and system.model.can_continue) or system.per_channel:
        return None
    description = read_description(folder)
    earlier = zip(description.members, description.provenance.get("models", []), strict=False)
    for number, (member, settings) in enumerate(earlier):
        features = system.features and data.at_own_rate(system.features, name)
        if settings["kind"] == system.model.kind and features in (None, member.features):
            model = system.model.adapted(member.features, data.manifest).continuing(settings)
            if model:
                return MemberPlan(name, member.features, model, Start(by_files(folder), number))
    raise UserError(
        f"System {name} can't start from {folder}, whose network or features are different. "
        "Give it the settings that the detector was trained with, or remove `start_from`."
    )


def _require_stereo(name: str, data: DatasetPlan) -> None:
    if mono := [each for each in data.manifest.recordings if each.channels < 2]:
        cure = mono_overrides(name) if name in system_names() else {}
        cure = cure or {"features": {"channels": ["mean"]}}
        raise UserError(
            f"System {name} takes binaural features, but dataset {data.name} has {len(mono)} mono "
            f"recordings, such as {mono[0].path}. To give it mono features, put this under "
            f"`systems:` in config.yaml:\n  {name}: {json.dumps(cure).replace(chr(34), '')}"
        )


class TrainingPlan:
    """For one dataset and seed. Systems with equal members get the very same jobs."""

    def __init__(self, data: DatasetPlan, seed: int, experiment: Experiment, resources: Resources):
        self.data, self.seed, self.measure = data, seed, data.measure(experiment)
        self._folds_per_job, self._resources = experiment.folds_per_job, resources
        self._jobs: dict[tuple[Features, Model, tuple[Split, ...]], Job] = {}

    def where(self, *details: str) -> str:
        """The end of a job's title."""
        return f"({', '.join([self.data.name, *details, f'seed {self.seed}'])})"

    def folds(self, member: MemberPlan, stop_on_test_fold: bool = False) -> list[Job]:
        stop_on: Literal["held-out", "test-fold", "nothing"] = "nothing"
        if member.model.stops_early:
            stop_on = "test-fold" if stop_on_test_fold else "held-out"
        splits = tuple(Split(fold=fold, stop_on=stop_on) for fold in self.data.folds)
        starts = range(0, len(splits), self._folds_per_job)
        return [self._train(member, splits[i : i + self._folds_per_job]) for i in starts]

    def final(self, member: MemberPlan, how: str) -> list[Job]:
        """The jobs whose networks go into the detector."""
        if not self.data.folds:
            if member.model.learns_from == (STRONG,) and not self.data.manifest.part(STRONG):
                raise UserError(
                    f"System {member.name} learns only from events with times, and dataset "
                    f"{self.data.name} has only tags. Give it `labels`, or use the system default."
                )
            return [self._train(member, (Split(stop_on="nothing"),))]
        if how == "refit":
            return [self._train(member, (Split(stop_on="nothing"),))]
        if how == "single" and self.data.test_sets:
            split = Split(stop_on="held-out" if member.model.stops_early else "nothing")
            return [self._train(member, (split,))]
        return self.folds(member)

    def _train(self, member: MemberPlan, splits: tuple[Split, ...]) -> Job:
        key = (member.features, member.model, splits)
        if key not in self._jobs:
            self._jobs[key] = self._new_job(member, splits)
        return self._jobs[key]

    def _new_job(self, member: MemberPlan, splits: tuple[Split, ...]) -> Job:
        data, model = self.data, member.model
        details = [" ".join(split.name for split in splits)]
        details += ["stopped on the test fold"] * (splits[0].stop_on == "test-fold")
        arguments: dict[str, Any] = {
            "model": Identified(model, model.identity),
            "manifest": data.view([], labelled=member.model.learns_from),
            "stores": data.stores(member.features, member.model.learns_from, member.name),
            "splits": splits,
            "seed": self.seed,
        }
        title = f"train {member.name} {self.where(*details, *model.title_details)}"
        cost = model.cost(member.features, data.manifest)
        needs: dict[str, Any] = {
            "memory_mb": START_MB + math.ceil(cost.memory_mb),
            "minutes": START_MINUTES * len(splits),
            "work_minutes": cost.minutes * len(splits),
        }
        if model.stage == "train":
            earlier = model.previous_stage()
            is_refit = model.stops_early and splits[0].stop_on == "nothing"
            arguments |= {
                "previous": earlier and self._train(replace(member, model=earlier), splits),
                "start_from": member.start,
                "epochs_from": self.folds(member) if is_refit else [],
                "gpu": Identified(self._resources.gpu, None),
            }
            given, gpu = self._resources.training_threads, self._resources.gpu
            most = given or (THREADS_BESIDE_A_GPU if gpu else model.most_threads)
            needs |= {"threads": given or 1, "most_threads": most, "gpu": gpu}
        return Job(model.stage, title, arguments, watched=model.files, **needs)

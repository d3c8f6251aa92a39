"""The feature sets, datasets, systems and experiments that come with sedflow."""

from functools import cache
from typing import Any

from sedflow.bundle import PRESETS
from sedflow.config.entries import Entries
from sedflow.config.schema import Study
from sedflow.config.sources import Source
from sedflow.core.phrases import listed


@cache
def presets() -> Entries:
    return Entries([Source.read(path) for path in sorted(PRESETS.glob("*.yaml"))])


def system_names() -> list[str]:
    return presets().names("systems")


def mono_overrides(system: str) -> dict[str, Any]:
    """The entry that makes a preset system take mono features. Empty if it already does."""
    features = presets().settings("systems", system).features
    if features is None or not features.binaural:
        return {}
    names = presets().names("features")
    for name in names:
        mono = name.replace("binaural-", "mono-")
        if mono != name and mono in names and presets().settings("features", name) == features:
            return {"features": mono}
    no_delays = {"tdoa": False} if getattr(features, "tdoa", False) else {}
    return {"features": {"channels": ["mean"], **no_delays}}


def departures(study: Study, experiment: str) -> list[str]:
    """Notes for the tables of a paper's experiment, on what is not as the presets have it."""
    settings = study.experiments[experiment]
    if settings.reproduces is None:
        return []
    used = {"systems": study.systems_of(settings), "datasets": list(settings.datasets)}
    changed = [
        f"{section.removesuffix('s')} {name}"
        for section, names in used.items()
        for name in names
        if name not in presets().names(section)
        or _method(getattr(study, section)[name]) != _method(presets().settings(section, name))
    ]
    if experiment in presets().names("experiments"):
        paper = presets().settings("experiments", experiment)
        differ = [
            key for key in ("datasets", "tables") if getattr(settings, key) != getattr(paper, key)
        ]
        changed = [f"the experiment's {key}" for key in differ] + changed
    if not changed:
        return []
    return [f"Not the paper's settings ({settings.reproduces}). Changed: {listed(changed, 5)}."]


def _method(settings: Any) -> dict[str, Any]:
    """Less what only says where the data comes from, which the dataset's own notes report."""
    sourcing = {"shards", "mirror", "archives", "unpacked", "checksums", "clips", "youtube"}
    return settings.model_dump(exclude=sourcing if hasattr(settings, "mirror") else {"shards"})

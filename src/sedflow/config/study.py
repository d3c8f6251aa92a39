"""Loads and checks a whole study, before any job starts."""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from sedflow.config.entries import Entries, merge
from sedflow.config.mistakes import mistake, unknown
from sedflow.config.presets import presets
from sedflow.config.schema import FORMAT_VERSION, SECTIONS, Resources, Study
from sedflow.config.sources import Keys, Source
from sedflow.decoding.settings import SegmentDecoder

DEMO = "demo"
FOLDER_NAME = re.compile(r"[^./\x00-\x1f][^/\x00-\x1f]{0,59}")
TARGET_NAME = re.compile(r"\w[\w-]{0,59}")


def load_study(
    files: Sequence[Path] = (),
    overrides: dict[str, Any] | None = None,
    reserved: Collection[str] = (),
) -> Study:
    """The presets, then the files, then the overrides. No target may take a `reserved` name."""
    own = [Source.read(path) for path in files]
    if overrides:
        own.append(Source("the config given to Snakemake", overrides))
    for source in own:
        _check_outline(source)
    entries = Entries([*presets().sources, *own])
    sections = {
        section: {name: entries.settings(section, name) for name in entries.names(section)}
        for section in SECTIONS
    }
    resources: Any = reduce(merge, [source.data.get("resources") or {} for source in own], {})
    targets = [
        name
        for section in ("experiments", "archives")
        for source in reversed(own)
        for name in source.data.get(section) or {}
    ]
    study = Study(
        **sections,
        resources=entries.validate(["resources"], Resources, resources),
        default_target=targets[0] if targets else DEMO,
    )
    _check_references(study, entries)
    _check_targets(study, entries.sources, {*reserved, "cache"})
    return study


def _check_outline(source: Source) -> None:
    version = source.data.get("version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        problem = f"this sedflow reads version {FORMAT_VERSION}, not {version}. Upgrade sedflow."
        raise mistake([source], ["version"], problem)
    known = ["version", *SECTIONS, "resources"]
    for key, section in source.data.items():
        if key not in known:
            raise mistake([source], [key], unknown("section", key, known))
        if key not in SECTIONS or section is None:
            continue
        if not isinstance(section, dict):
            raise mistake([source], [key], "expected named entries, as in `name: {key: value}`.")
        for name in section:
            if not FOLDER_NAME.fullmatch(str(name)):
                problem = "a name has 1 to 60 characters, no `/`, and no `.` at its start."
                raise mistake([source], [key, name], problem)


def _check_references(study: Study, entries: Entries) -> None:
    # A system that only inherits a mistake comes after the one that states it.
    fusing = [name for name, system in study.systems.items() if system.fuse_with]
    fusing.sort(key=lambda name: not entries.states(["systems", name, "fuse_with"]))
    for name in fusing:
        for index, other in enumerate(study.systems[name].fuse_with):
            entries.require("systems", other, ["systems", name, "fuse_with", index])
    for name in fusing:
        system = study.systems[name]
        whole = [each for each in study.fused(name) if study.systems[each].model.labels_segments]
        if whole and not isinstance(system.decoder, SegmentDecoder):
            problem = f"{whole[0]} labels whole segments: use `decoder: {{kind: segments}}`."
            raise mistake(entries.sources, ["systems", name, "fuse_with"], problem)
    for name, experiment in study.experiments.items():
        for section in ("datasets", "systems"):
            for index, other in enumerate(getattr(experiment, section)):
                entries.require(section, other, ["experiments", name, section, index])
        for title, table in experiment.tables.items():
            for index, row in enumerate(table.rows):
                at: Keys = ["experiments", name, "tables", title, "rows", index, "system"]
                entries.require("systems", row.system, at)


def _check_targets(study: Study, sources: Sequence[Source], taken: set[str]) -> None:
    targets = [(name, ["experiments", name]) for name in study.experiments]
    targets += [(name, ["archives", name]) for name in study.archives]
    for name, experiment in study.experiments.items():
        targets += [(f"{name}-{t}", ["experiments", name, "tables", t]) for t in experiment.tables]
    for target, keys in targets:
        if not TARGET_NAME.fullmatch(keys[-1]):
            raise mistake(sources, keys, "a target's name has only letters, digits, `_` and `-`.")
        if target in taken:
            raise mistake(sources, keys, f"the name `{target}` is taken. Choose another.")
        taken.add(target)

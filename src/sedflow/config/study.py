"""Loads and checks a whole study, before any job starts."""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from sedflow.config.checks import check_features, check_references, check_targets
from sedflow.config.entries import Entries, merge
from sedflow.config.mistakes import mistake, unknown_key
from sedflow.config.presets import presets
from sedflow.config.schema import FORMAT_VERSION, SECTIONS, Resources, Study
from sedflow.config.sources import Source
from sedflow.core.errors import UserError

DEMO = "demo"
FOLDER_NAME = re.compile(r"[^./\x00-\x1f][^/\x00-\x1f]{0,59}")
NO_TARGET = """config.yaml names no experiment. What should be run?
- For your own recordings, use `sedflow init`, or add an experiment to config.yaml, as in
  `experiments: {main: {datasets: [NAME], systems: [default]}}`.
- For the demo on synthetic audio, use `sedflow run demo`."""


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
        section: {name: _settings(entries, own, section, name) for name in entries.names(section)}
        for section in SECTIONS
    }
    resources: Any = reduce(merge, [source.data.get("resources") or {} for source in own], {})
    study = Study(
        **sections,
        resources=entries.validate(["resources"], Resources, resources),
        default_target=_default_target(own),
    )
    check_references(study, entries)
    check_features(study, entries, own)
    check_targets(study, entries.sources, {*reserved, "cache"})
    return study


def _settings(entries: Entries, own: Sequence[Source], section: str, name: str) -> Any:
    """A preset stays as it was if it extends an entry that the user has changed beyond fitting."""
    try:
        return entries.settings(section, name)
    except UserError:
        if any(name in (source.data.get(section) or {}) for source in own):
            raise
        return presets().settings(section, name)


def _default_target(own: Sequence[Source]) -> str | None:
    """The first target; or the demo, unless the configuration is empty or meant for another."""

    def names(section: str) -> list[str]:
        return [name for source in reversed(own) for name in source.data.get(section) or {}]

    if targets := names("experiments") + names("archives"):
        return targets[0]
    is_empty = bool(own) and not any(map(names, [*SECTIONS, "resources"]))
    adds_entries = any(set(names(each)) - set(presets().names(each)) for each in SECTIONS)
    return None if is_empty or adds_entries else DEMO


def _check_outline(source: Source) -> None:
    version = source.data.get("version", FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        problem = f"this sedflow reads version {FORMAT_VERSION}, not {version}. Upgrade sedflow."
        raise mistake([source], ["version"], problem)
    known = ["version", *SECTIONS, "resources"]
    for key, section in source.data.items():
        if key not in known:
            raise mistake([source], [key], unknown_key("section", key, known))
        if key not in SECTIONS or section is None:
            continue
        if not isinstance(section, dict):
            raise mistake([source], [key], "expected named entries, as in `name: {key: value}`.")
        for name in section:
            if not FOLDER_NAME.fullmatch(str(name)):
                problem = "a name has 1 to 60 characters, no `/`, and no `.` at its start."
                raise mistake([source], [key, name], problem)

"""The checks of a study that span several of its entries."""

import re
from collections.abc import Sequence

from sedflow.config.entries import Entries
from sedflow.config.mistakes import mistake
from sedflow.config.schema import Study
from sedflow.config.sources import Keys, Source
from sedflow.decoding.settings import SegmentDecoder

TARGET_NAME = re.compile(r"\w[\w-]{0,59}")


def check_features(study: Study, entries: Entries, own: Sequence[Source]) -> None:
    """Each model must suit its features, in the systems that the user's files run or change.

    The planner checks the others, so a changed feature set may leave an unused preset unfit.
    """
    stated = [pair for each in own for pair in (each.data.get("systems") or {}).items()]
    bases = {
        entry["extends"] for name, entry in stated if (entry or {}).get("extends", name) != name
    }
    changed = [name for name, _ in stated if name not in bases]
    experiments = [name for each in own for name in each.data.get("experiments") or {}]
    run = [name for each in experiments for name in study.systems_of(study.experiments[each])]
    for name in (*changed, *run):
        system = study.systems[name]
        try:
            if system.features:
                system.model.require_features(system.features)
        except ValueError as error:
            raise mistake(entries.sources, ["systems", name, "features"], f"{error}.") from None


def check_references(study: Study, entries: Entries) -> None:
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


def check_targets(study: Study, sources: Sequence[Source], taken: set[str]) -> None:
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

"""`sedflow init`: check a user's data, and write the configuration of a study."""

import argparse
import contextlib
import difflib
import math
import os
import shlex
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from sedflow.cli.label_options import add_label_arguments
from sedflow.cli.matching_options import add_matching_arguments, given_matching
from sedflow.config.encoder import FUSED, HEAD, add_encoder_arguments, encoder_systems
from sedflow.config.presets import mono_overrides, system_names
from sedflow.config.schema import FORMAT_VERSION
from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.core.places import CACHE
from sedflow.datasets.folder.findings import Findings, describe
from sedflow.datasets.folder.summary import summarise
from sedflow.datasets.folder.survey import NO_SCORES, require_paths, survey
from sedflow.datasets.index import list_audio
from sedflow.datasets.manifest import Manifest
from sedflow.datasets.settings import Folder, Unlisted
from sedflow.io.files import atomic, write_text
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_tags
from sedflow.plan.own_data import manifest_job

DATASET, PREVIOUS = "recordings", "previous"
HOURS_PER_SHARD, MOST_SHARDS = 2, 64
COMMENTS = {
    "datasets": "Your data. A relative path starts at the folder of this file.",
    "mono": "Some of the audio is mono, so the systems for stereo take mono features.",
    "encoder": f"{FUSED} fuses default with a head on the encoder's embeddings.",
    "experiments": "Add systems to compare them: what has already run is kept.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def path(option: str, metavar: str, purpose: str, **options: Any) -> None:
        parser.add_argument(option, type=_absolute, metavar=metavar, help=purpose, **options)

    add = parser.add_argument
    add("study", type=Path, metavar="STUDY", help="the folder for config.yaml and the results")
    path("--audio", "DIR", "the recordings, at any depth", required=True)
    path("--labels", "TABLE_OR_DIR", "their events or verdicts; may be repeated", action="append")
    path("--partial", "TABLE_OR_DIR", "only some of their events; may be repeated", action="append")
    path("--clips", "DIR", "a folder of clips for each class, and one called background")
    path("--tags", "TABLE", "the classes in other recordings, without times")
    path("--tagged-audio", "DIR", "those recordings (default: in --audio, or beside the table)")
    path("--unlabelled", "DIR", "more recordings to learn from")
    path("--test-audio", "DIR", "recordings to score on (default: cross-validate)")
    path("--test-labels", "TABLE_OR_DIR", "their events")
    add("--system", action="append", metavar="NAME", help="may be repeated (default: default)")
    add("--only-class", action="append", metavar="NAME", help="a class to keep; may be repeated")
    add("--rename", action="append", type=_renaming, metavar="OLD=NEW", help="may be repeated")
    path("--start-from", "DETECTOR", "continue from its weights, and compare with it")
    add("--folds", type=int, metavar="N", help="unless the labels give them (default: 4)")
    add("--group-column", metavar="NAME", help="the column, such as site, that folds keep whole")
    add("--group-pattern", metavar="REGEX", help="finds that group in a recording's path instead")
    add(
        "--max-overlap-s",
        type=float,
        metavar="SECONDS",
        help="cuts that share no more sound may be split (default: 0)",
    )
    add("--unlisted", choices=get_args(Unlisted), help="recordings that no label names")
    add("--skip-bad-audio", action="store_true", help="leave out missing and unreadable files")
    add("--seed", type=int, metavar="N", help="of the folds (default: 0)")
    add_label_arguments(parser)
    add_matching_arguments(parser)
    add_encoder_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    study: Path = arguments.study
    config = study / "config.yaml"
    if os.path.lexists(config):
        raise UserError(f"{config} exists, and is never overwritten. Edit it, or name a new study.")
    if study.exists() and not study.is_dir():
        raise UserError(f"{study} is a file. Name a folder for the study.")
    systems = list(dict.fromkeys(arguments.system or ["default"]))
    _check_systems(systems)
    settings, matching = _settings(arguments), given_matching(arguments)
    require_paths(settings)
    if any(study.resolve().is_relative_to(table) for table in settings.tables):
        raise UserError(f"results in {study} would be read as labels. Put it outside their folder.")
    if settings.start_from and os.path.lexists(study / PREVIOUS):
        raise UserError(f"{study / PREVIOUS} exists, and is never overwritten. Name a new study.")
    encoder = encoder_systems(arguments, study)

    study.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(study):  # so that what is learned of the files serves the first run
        settings = _find_tagged_audio(settings)
        manifest, findings = survey(settings)
        _tell(findings, study)
        manifest_job(settings)  # takes the checksums that planning needs, and refuses what it would
    print(summarise(manifest))

    mono = [each.filename for each in manifest.recordings if each.channels == 1]
    overrides = {name: entry for name in systems if mono and (entry := mono_overrides(name))}
    for name in overrides:
        which = "The audio is" if len(mono) == len(manifest.recordings) else f"{listed(mono, 2)}:"
        print(f"{which} mono, so {name} takes mono features.")
    systems = [FUSED, HEAD, *systems] if encoder else systems
    experiment = {"datasets": [DATASET], "systems": systems, **matching}
    if settings.start_from:  # a copy, as the earlier study may be run again
        copy = study.resolve() / PREVIOUS
        with atomic(copy) as partial:
            shutil.copytree(settings.start_from, partial)
        settings = settings.model_copy(update={"start_from": copy})
        experiment["detectors"] = {PREVIOUS: PREVIOUS}
    dataset = _entry(settings, manifest, study)
    write_text(config, _config_text(dataset, experiment, overrides, encoder))
    if manifest.test_sets:
        scoring = " and score on the test set"
    elif manifest.folds:
        scoring = " and score by cross-validation"
    else:
        scoring = ""
        print(f"\n{NO_SCORES}")
    print(f"\nWrote {config}. To train {', '.join(systems)}{scoring}:\n")
    print(f"    sedflow run --directory {shlex.quote(os.path.join('.', study))}")  # noqa: PTH118
    return 0


def _absolute(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = (each.strip() for each in text.rpartition("="))
    if not (old and new):
        raise argparse.ArgumentTypeError(f"{text!r} is not OLD=NEW")
    return old, new


def _check_systems(systems: list[str]) -> None:
    known = system_names()
    for name in systems:
        if name not in known:
            hint = "".join(f" Did you mean {c}?" for c in difflib.get_close_matches(name, known, 1))
            raise UserError(f"there is no system {name!r}.{hint} There are: {', '.join(known)}.")


def _settings(arguments: argparse.Namespace) -> Folder:
    given = {key: getattr(arguments, key, None) for key in Folder.model_fields}
    given["rename"] = dict(arguments.rename or {}) or None
    # An option that was given once is written as a value, not as a list.
    given |= {key: each[0] for key, each in given.items() if type(each) is list and len(each) == 1}
    try:
        return Folder(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        mistakes = (
            "".join(f"--{key}: ".replace("_", "-") for key in mistake["loc"])
            + mistake["msg"].removeprefix("Value error, ")
            for mistake in error.errors()
        )
        raise UserError(f"{'; '.join(mistakes)}. See `sedflow init --help`.") from None


def _find_tagged_audio(settings: Folder) -> Folder:
    """Look in the audio folder, the folder named like the table, and then all around the table."""
    if settings.tags is None or settings.tagged_audio:
        return settings
    names, most, best = read_tags(settings.tags, answers=settings.answers).tags, 0, settings.audio
    for folder in (settings.audio, settings.tags.with_suffix(""), settings.tags.parent):
        if most < len(names) and folder.is_dir():
            found = pair(names, list_audio(folder))
            if (count := len(names) - len(found.unknown)) > most:
                most, best = count, folder
    if best == settings.audio:
        return settings
    best = _narrowed(best, names)
    print(f"The tagged recordings are in {best}.\n")
    return settings.model_copy(update={"tagged_audio": best})


def _narrowed(folder: Path, names: Collection[str]) -> Path:
    """The innermost folder that serves as well, or `--unlisted` would take in all around it."""
    found = pair(names, list_audio(folder)).matched
    inner = folder / os.path.commonpath([Path(each).parent for each in found.values()] or [Path()])
    return inner if pair(names, list_audio(inner)).matched.keys() == found.keys() else folder


def _tell(findings: Findings, study: Path) -> None:
    if notes := findings.describe_notes():
        print(f"{notes}\n", flush=True)
    listing = CACHE / "checks.txt"
    listing.unlink(missing_ok=True)
    if findings.abridged:
        write_text(listing, describe(findings.errors | findings.notes, shown=None) + "\n")
        print(f"Every case is listed in {study / listing}.\n", file=sys.stderr)
    findings.require_no_errors()


def _entry(settings: Folder, manifest: Manifest, study: Path) -> dict[str, Any]:
    """Data inside the study moves with it, and other data stays where it is."""
    entry = {"kind": settings.kind, **settings.model_dump(exclude_defaults=True)}
    home = study.resolve()

    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return str(value.relative_to(home) if value.is_relative_to(home) else value)
        return list(map(plain, value)) if isinstance(value, tuple) else value

    entry = {key: plain(value) for key, value in entry.items()}
    hours = sum(each.duration_s for each in manifest.recordings) / 3600
    if (shards := min(MOST_SHARDS, math.ceil(hours / HOURS_PER_SHARD))) > settings.shards:
        entry["shards"] = shards
    return entry


def _config_text(
    dataset: dict[str, Any],
    experiment: dict[str, Any],
    mono: dict[str, Any],
    encoder: dict[str, Any],
) -> str:
    about_systems = [COMMENTS["mono"]] * bool(mono) + [COMMENTS["encoder"]] * bool(encoder)
    comments = COMMENTS | {"systems": "\n# ".join(about_systems)}
    sections = {
        "datasets": {DATASET: dataset},
        "systems": mono | encoder,
        "experiments": {"main": experiment},
    }
    blocks = [f"version: {FORMAT_VERSION}\n"]
    for name, section in sections.items():
        if section:
            flow = None if name == "experiments" else False
            text = yaml.safe_dump(
                {name: section},
                sort_keys=False,
                allow_unicode=True,
                default_flow_style=flow,
                width=math.inf,
            )
            blocks.append(f"# {comments[name]}\n{text}")
    return "\n".join(blocks)

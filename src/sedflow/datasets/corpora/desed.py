"""The manifest of DESED, less the clips that could not be had."""

from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.events import EventTable
from sedflow.core.phrases import first_lines
from sedflow.datasets.corpora.coverage import account_for
from sedflow.datasets.corpora.desed_tables import PUBLIC, VALIDATION, YOUTUBE_PARTS, read_tables
from sedflow.datasets.corpora.layout import find, require
from sedflow.datasets.corpora.settings import Rendered
from sedflow.datasets.corpora.video import VideoClip
from sedflow.datasets.folds import make_folds
from sedflow.datasets.index import index_audio, list_audio
from sedflow.datasets.manifest import STRONG, TAGGED, TRAINING_PARTS, Manifest, Recording
from sedflow.io.files import read_json
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_labels

SUBSTITUTE = (
    "The strong labels are those of DESED's synthetic set of 2019. The challenge of 2020 used "
    "synthetic20, which is not published as audio."
)
RENDERED = "The strong labels are those of the user's own synthetic clips, which are unverified."


def make_manifest(
    corpus: Path,
    clips: Path,
    fetched: list[Path],
    synthetic: Rendered | None,
    folds: int,
    min_coverage: float,
    notes: list[str],
    output: Path,
) -> None:
    """`corpus` holds the tables and archives, and `clips` the audio from YouTube.

    `fetched` are the jobs that filled `clips`, which know why a clip is not there.
    """
    tables = read_tables(corpus)
    wanted = tables.wanted
    strong, events = _synthetic(synthetic or _set_of_2019(corpus))
    recordings = make_folds(strong, events, folds, seed=0)

    folders = {part: _clip_folder(clips, part) for part in YOUTUBE_PARTS}
    folders[PUBLIC] = require(corpus, "audio/eval/public")
    reasons = {n: why for job in fetched for n, why in read_json(job / "missing.json").items()}
    missing: dict[str, dict[str, str]] = {}
    for part, folder in folders.items():
        found, absent = _real_clips(folder, part, wanted[part])
        recordings += found
        if absent:
            missing[part] = {name: reasons.get(name, why) for name, why in absent.items()}

    notes = [*notes, RENDERED if synthetic else SUBSTITUTE]
    notes += account_for(missing, {part: len(wanted[part]) for part in folders}, min_coverage)
    if leaks := tables.leaks:
        notes.append(f"Training clips left out for sharing a video with a test clip: {len(leaks)}.")

    tested = [each for each in recordings if each.part not in TRAINING_PARTS]
    tags = {each.name: tables.tags[each.filename] for each in recordings if each.part == TAGGED}
    classes = {event.label for rows in events.values() for event in rows}.union(*tags.values())
    events |= {each.name: tables.events[each.part][each.filename] for each in tested}
    names = {part: list(absent) for part, absent in missing.items()}
    Manifest(recordings, sorted(classes), events, tags, names, notes).save(output)


def _set_of_2019(corpus: Path) -> Rendered:
    cure = "Unpack Synthetic_dataset.zip there, or name your own clips in `synthetic`."
    return Rendered(
        audio=require(corpus, "audio/train/synthetic", cure),
        labels=require(corpus, "synthetic_dataset.csv", cure),
    )


def _synthetic(source: Rendered) -> tuple[list[Recording], EventTable]:
    table = read_labels(source.labels).checked().events
    # Some tables name the recipe that a clip was rendered from.
    table = {name.removesuffix(".jams"): events for name, events in table.items()}
    pairing = pair(list(table), list_audio(source.audio))
    recordings, problems = index_audio(source.audio, STRONG, sorted(set(pairing.matched.values())))
    unpaired = [name for name in table if name not in pairing.matched]
    problems += [
        f"{source.labels}: {name} is no single file in {source.audio}" for name in unpaired
    ]
    if problems or not recordings:
        cause = first_lines(problems) or f"{source.labels} lists no clips"
        raise UserError(f"The synthetic set is incomplete. Restore it:\n{cause}")
    return recordings, {f"{STRONG}/{file}": table[name] for name, file in pairing.matched.items()}


def _clip_folder(clips: Path, part: str) -> Path:
    folder = find(clips, YOUTUBE_PARTS[part]) or clips / YOUTUBE_PARTS[part]
    # DESED's later tools put the validation clips one level further down.
    return folder / VALIDATION if (folder / VALIDATION).is_dir() else folder


def _real_clips(
    folder: Path, part: str, names: list[str]
) -> tuple[list[Recording], dict[str, str]]:
    """The readable clips, and what is wrong with each of the others."""
    found, _ = index_audio(folder, part, names)
    absent = {
        name: f"{'unreadable' if (folder / name).exists() else 'not'} in {folder}"
        for name in sorted(set(names) - {each.filename for each in found})
    }
    return [each._replace(group=VideoClip.named(each.filename).video) for each in found], absent

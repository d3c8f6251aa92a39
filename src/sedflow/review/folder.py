"""Writes the folder of a review: the clips, the table of verdicts, and the page."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np

from sedflow.core.digests import digest_of
from sedflow.core.errors import UserError
from sedflow.core.places import REVIEW_CLIPS, REVIEW_PAGE
from sedflow.inference.description import Description
from sedflow.inference.detector import Detector
from sedflow.io.audio import Excerpt
from sedflow.io.files import read_json, write_json, write_text
from sedflow.io.sources import Source
from sedflow.io.tsv import first_cell
from sedflow.labels.write import format_verdicts
from sedflow.reporting.media import Clip, around
from sedflow.reporting.pages import fill_page
from sedflow.review.picking import Item

Purpose = Literal["learning", "calibration"]
TABLE, ABOUT = "verdicts.tsv", ".review.json"
CONTENTS = (REVIEW_CLIPS, REVIEW_PAGE, ABOUT, TABLE)
LONGEST_CLIP_S, PICTURE_ROWS = 60, 200
SKETCH_STEPS, SKETCH_BANDS, SKETCH_RANGE_DB = 4, 16, 50


def require_unused(folder: Path) -> None:
    """Even an untouched table is kept, since a browser may hold verdicts on its items."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give -o a folder.")
    if taken := [name for name in (TABLE, *CONTENTS) if os.path.lexists(folder / name)]:
        raise UserError(
            f"{folder / taken[0]} exists, and a review is never overwritten. For another round, "
            f"name a new folder with -o, and add `--known {folder / TABLE}`."
        )


def sketch(item: Item, sources: Mapping[str, Source]) -> np.ndarray:
    """A coarse spectrogram of the event alone, to tell how alike two candidates sound."""
    source, (onset, offset, *_) = sources[item.filename], item.event
    excerpt = Excerpt(source.path, onset, min(offset - onset, LONGEST_CLIP_S))
    decibels = Clip(excerpt, source.sample_rate_hz, SKETCH_BANDS, 8 * SKETCH_STEPS).decibels
    levels = decibels.reshape(SKETCH_STEPS, -1, SKETCH_BANDS).max(axis=1)
    return np.maximum(levels - levels.max(), -SKETCH_RANGE_DB).ravel()


def write_review(
    folder: Path,
    items: Sequence[Item],
    sources: Mapping[str, Source],
    detector: Detector,
    purpose: Purpose,
) -> None:
    table = format_verdicts((item.filename, item.event) for item in items)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        partial = Path(temporary)
        (partial / REVIEW_CLIPS).mkdir()

        def write_clip(number: int) -> dict[str, Any]:
            name = f"{REVIEW_CLIPS}/{number + 1:0{len(str(len(items)))}}"
            return _write_clip(items[number], sources[items[number].filename], partial, name)

        review = {
            "id": digest_of([table, str(folder.resolve())]),
            "isBlind": purpose == "calibration",  # a confidence in sight would sway the verdict
            "classes": detector.classes,
            "items": list(detector.cores.map_recordings(write_clip, range(len(items)))),
        }
        write_text(partial / REVIEW_PAGE, fill_page("review.html", name=folder.name, review=review))
        write_json(partial / ABOUT, {"for": purpose, "scale": _scale(detector.description)})
        write_text(partial / TABLE, table)
        require_unused(folder)
        for name in CONTENTS:
            (partial / name).rename(folder / name)


def require_fair_sample(verdicts: Path, description: Description) -> None:
    """As far as can be told: a table that has left its folder no longer says where it is from."""
    path = (verdicts if verdicts.is_dir() else verdicts.parent) / ABOUT
    if not path.is_file():
        return
    about, cure = read_json(path), "Make one with `sedflow review --for calibration`."
    if about["for"] != "calibration":
        raise UserError(
            f"{verdicts} is from a review for learning, which is no fair sample. {cure}"
        )
    if about["scale"] != _scale(description):
        raise UserError(f"{verdicts} is from a review of another detector's confidences. {cure}")


def _scale(description: Description) -> str:
    """Equal for detectors that give every event the same confidence."""
    return digest_of(description.model_dump(mode="json", include={"members", "decoder"}))


def _write_clip(item: Item, source: Source, folder: Path, name: str) -> dict[str, Any]:
    """Returns what the page needs to know of it."""
    excerpt = around(source, item.event, LONGEST_CLIP_S)
    clip = Clip(excerpt, source.sample_rate_hz, PICTURE_ROWS)
    (folder / f"{name}.png").write_bytes(clip.picture())
    (folder / f"{name}.wav").write_bytes(clip.sound("WAV"))
    return item.event._asdict() | {
        "filename": item.filename,
        "cell": first_cell(item.filename),
        "reason": item.reason,
        "clip": name,
        "start": excerpt.start_s,
        "length": excerpt.length_s,
        "slower": clip.slower,
        "frequencies": clip.frequencies,
    }

"""The stages that bring a finished detector, or another system's output, into an experiment."""

from functools import cache
from pathlib import Path

from sedflow.core.candidates import Candidates
from sedflow.core.errors import UserError
from sedflow.core.events import Event, cut_out
from sedflow.core.phrases import listed
from sedflow.datasets.manifest import STRONG, Manifest, Recording
from sedflow.datasets.seen import Seen
from sedflow.inference.description import Description
from sedflow.inference.detector import Detector
from sedflow.io.events import save_candidates
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_labels


def apply_detector(detector: Path, manifest: Path, part: str, threads: int, output: Path) -> None:
    """In cross-validation a fold gets the one network that held it out, as for the other rows."""
    whole, seen = Detector.load(detector, threads), Seen(detector)

    @cache
    def without(fold: int | None) -> Detector:
        if fold is None:
            return whole
        members = [
            each.model_copy(update={"networks": each.trained_without(fold)})
            for each in whole.description.members
        ]
        changes = {"members": members, "decoder": seen.decoders[str(fold)], "thresholds": {}}
        return Detector(detector, Description(**dict(whole.description) | changes), whole.cores)

    def fold_of(recording: Recording) -> int | None:
        folds = seen.folds_of(recording)
        if folds and (part != STRONG or len(folds) > 1 or not folds <= set(seen.folds)):
            raise UserError(
                f"{detector} was trained on {recording.audio}, so it can't be scored there. "
                "Compare on a test set that it has not seen."
            )
        return min(folds, default=recording.fold if recording.fold in seen.folds else None)

    folds = {each: fold_of(each) for each in Manifest.load(manifest).scored(part)}
    found: dict[str, Candidates] = {
        each.name: without(fold).candidates(each.audio) for each, fold in folds.items()
    }
    save_candidates(output, found)


def import_estimate(estimate: Path, manifest: Path, part: str, output: Path) -> None:
    """A recording that the table doesn't name has no detections."""
    table = read_labels(estimate, detections=True).checked().events
    recordings = Manifest.load(manifest).scored(part)
    pairing = pair(table, (each.filename for each in recordings))
    if pairing.ambiguous or not pairing.matched:
        raise UserError(
            f"{estimate}: cannot tell which scored recordings are meant by "
            f"{listed(pairing.ambiguous or table)}. Name them as in {recordings[0].filename}."
        )
    by_file = {filename: table[name] for name, filename in pairing.matched.items()}
    events = {each.name: _inside(by_file.get(each.filename, []), each) for each in recordings}
    save_candidates(output, {name: Candidates(own, []) for name, own in events.items()})


def _inside(events: list[Event], recording: Recording) -> list[Event]:
    start_s = recording.start_s or 0.0
    return cut_out(events, start_s, start_s + recording.duration_s)

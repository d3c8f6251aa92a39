"""What audio a detector was trained on, so that it is never scored on that."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from sedflow.core.errors import UserError
from sedflow.datasets.manifest import TRAINING_PARTS, Manifest, Recording
from sedflow.io.files import read_json, write_json

FILENAME = "training.json"
CHECKSUM_LENGTH = 16
EVERY_NETWORK = 0  # the fold of audio that no network held out
SLACK_S = 0.001


class Seen:
    """Files are known by their content. A fold names the one network that did not train on them."""

    def __init__(self, detector: Path) -> None:
        try:
            saved = read_json(detector / FILENAME)
        except (OSError, ValueError):
            raise UserError(
                f"{detector} is not a detector with a readable {FILENAME}, which says what it was "
                "trained on. Those of sedflow 0.1 have none: run its study again to get one."
            ) from None
        self.folds: list[int] = saved["folds"]
        self.decoders: dict[str, Any] = saved["decoders"]  # of each fold, tuned on the others
        self._audio = saved["audio"]
        self._spans = defaultdict(list)
        for checksum, *span in saved["audio"]:
            self._spans[checksum].append(span)

    @staticmethod
    def save(
        manifest: Manifest, decoders: dict[int, Any], earlier: "Seen | None", detector: Path
    ) -> None:
        """`decoders` are those of the folds. It has also seen all that an `earlier` one has."""
        own = [(*_place(each), each.fold) for each in manifest.part(*TRAINING_PARTS)]
        audio = {
            (*place, fold if fold in decoders else EVERY_NETWORK)
            for *place, fold in own + (earlier._audio if earlier else [])
        }
        saved = {"folds": list(decoders), "decoders": decoders, "audio": sorted(audio)}
        write_json(detector / FILENAME, saved)

    def folds_of(self, recording: Recording) -> set[int]:
        """Those of the training audio that it overlaps. Empty if it is new to the detector."""
        checksum, start_s, end_s = _place(recording)
        spans = self._spans.get(checksum, [])
        return {fold for a, b, fold in spans if min(b, end_s) - max(a, start_s) > SLACK_S}

    def folds_of_file(self, recording: Recording) -> set[int]:
        return {fold for *_, fold in self._spans.get(_place(recording)[0], [])}


def _place(recording: Recording) -> tuple[str, float, float]:
    start_s = recording.start_s or 0.0
    return recording.checksum[:CHECKSUM_LENGTH], start_s, start_s + recording.duration_s

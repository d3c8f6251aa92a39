"""A trained detector, ready for recordings of any length."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from sedflow.audio import probe
from sedflow.detection.cores import Cores
from sedflow.detection.description import FILENAME, FORMAT_VERSION, Description, NetworkFile
from sedflow.detection.fusion import fuse, fused_scores
from sedflow.detection.network import Network
from sedflow.detection.rules import Scores, SegmentRule
from sedflow.detection.vad import frames_of
from sedflow.errors import UserError
from sedflow.events import Event
from sedflow.features.extract import extract
from sedflow.files import read_json

OnScores = Callable[[np.ndarray, np.ndarray], None]
COPY_AGAIN = "Copy the whole detector folder again from the study's results."


class Detector:
    """`Detector.load(folder).detect("recording.wav")` gives the events in a recording."""

    def __init__(self, description: Description, networks: list[list[Network]]) -> None:
        self.description, self.networks = description, networks
        self.classes, self.cores = description.classes, networks[0][0].cores
        self.top_hz = max(each.features.rate for each in description.members) / 2
        self.grid = description.members[0].features.grid.pooled(networks[0][0].windowing.pooling)

    @classmethod
    def load(cls, folder: Path | str, cores: int | None = None) -> "Detector":
        """Reads JSON and ONNX only, so a stranger's detector can run no code.

        It uses all the cores, or at most `cores`.
        """
        if cores is not None and cores < 1:
            raise UserError(f"The number of cores must be at least 1, not {cores}.")
        shared = Cores(cores)
        description = _read_description(Path(folder) / FILENAME)
        networks = [
            [_read_network(Path(folder), each, shared) for each in member.networks]
            for member in description.members
        ]
        return cls(description, networks)

    def detect(
        self,
        path: Path | str,
        threshold: float | None = None,
        on_scores: OnScores | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> list[Event]:
        """The events by onset; with `threshold`, those of at least that confidence.

        `on_scores` gets each block of frames: their (onset, offset) in seconds, and their scores
        as (frames, classes). `on_progress` gets the share of the recording that is done.
        """
        path, rule = Path(path), self.description.decoder
        duration_s = probe(path).duration_s
        segments = None
        if isinstance(rule, SegmentRule):
            curve = np.concatenate(list(extract(path, rule.vad.curve)))
            segments = rule.vad.segments(curve, duration_s)
        heads = self.networks[0][0].heads

        def blocks() -> Iterable[np.ndarray]:
            active = None if segments is None else frames_of(segments, self.grid)
            members = zip(self.description.members, self.networks, strict=True)
            position = 0
            for block in fuse(
                [fused_scores(own, extract(path, each.features), active) for each, own in members]
            ):
                edges = np.arange(position, position + len(block))[:, None] + [0, 1]
                times = self.grid.seconds(edges, sys.maxsize, duration_s)
                position += len(block)
                if on_scores:
                    on_scores(times, block[:, heads.index("frames")])
                if on_progress:
                    on_progress(times[-1, 1] / duration_s)
                yield block

        scores = Scores(blocks(), self.grid, heads, self.classes, duration_s)
        return (rule if threshold is None else rule.at(threshold)).events(scores, segments)


def _read_description(path: Path) -> Description:
    if not path.is_file():
        raise UserError(
            f"{path.parent} is not a detector: it has no {FILENAME}. "
            "Name a folder such as results/main/detectors/default."
        )
    try:
        saved = read_json(path)
        if saved["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{path} has format {saved['format_version']}, and this sedflow reads up to "
                f"{FORMAT_VERSION}. Upgrade sedflow."
            )
        return Description.model_validate(saved)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise UserError(f"{path} is damaged: {where}: {first['msg']}. {COPY_AGAIN}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}. {COPY_AGAIN}") from error


def _read_network(folder: Path, entry: NetworkFile, cores: Cores) -> Network:
    path = folder / entry.file
    onnx = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(onnx).hexdigest() != entry.sha256:
        raise UserError(f"{path} is missing or damaged. {COPY_AGAIN}")
    return Network(onnx, entry.windowing, cores)

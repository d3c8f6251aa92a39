"""A trained detector, ready for recordings of any length."""

import logging
import math
import sys
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sedflow.core.candidates import Candidates, Thresholds, check_threshold
from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.decoding.decoders import Scores, SegmentRule
from sedflow.features.extract import extract
from sedflow.inference.cores import Cores
from sedflow.inference.description import Description
from sedflow.inference.familiarity import MeanSpectrum
from sedflow.inference.fusion import ScoreStream, fuse, fused_scores
from sedflow.inference.loading import read_description, read_networks
from sedflow.io.audio import Audio, Samples, probe

OnScores = Callable[[np.ndarray, np.ndarray], None]
UNFAMILIAR_NAMED = 3


class Detector:
    """`Detector.load(folder).detect("recording.wav")` gives the events in a recording."""

    def __init__(self, folder: Path, description: Description, cores: Cores) -> None:
        self.description, self.cores = description, cores
        self.networks = read_networks(folder, description, cores)
        self.classes, self.grid = description.classes, description.grid
        self.top_hz = max(each.features.top_hz for each in description.members)
        self._extractors = [
            each.features.extractor(folder, self.cores.map_windows) for each in description.members
        ]
        self.unfamiliar: dict[str, str] = {}  # how each such recording differs from the training
        self._noted_rates_hz: set[int] = set()

    @classmethod
    def load(cls, folder: Path | str, cores: int | None = None) -> "Detector":
        """Open and check a detector. It holds only JSON and models, so it can run no code.

        It uses all the cores, or at most `cores`.
        """
        if cores is not None and cores < 1:
            raise UserError(f"The number of cores must be at least 1, not {cores}.")
        return cls(Path(folder), read_description(Path(folder)), Cores(cores))

    def detect(
        self,
        path: Path | str | ArrayLike,
        threshold: Thresholds = None,
        on_scores: OnScores | None = None,
        on_progress: Callable[[float], None] | None = None,
        *,
        sample_rate_hz: int | None = None,
    ) -> list[Event]:
        """Return the events by onset, or with `threshold` those of at least that confidence.

        `threshold` is one number, or a number for each of some classes.
        `path` is a file, or an array of (samples,) or (samples, channels) at `sample_rate_hz`.
        `on_scores` gets each block of frames: their (onset, offset) in seconds, and their scores
        as (frames, classes). `on_progress` gets the share of the recording that is done.
        """
        audio = _audio(path, sample_rate_hz)
        check_threshold(threshold, self.classes)
        found = self.candidates(audio, on_scores, on_progress, threshold is not None)
        return found.at(threshold).accepted

    def candidates(
        self,
        audio: Audio,
        on_scores: OnScores | None = None,
        on_progress: Callable[[float], None] | None = None,
        with_rejected: bool = True,
    ) -> Candidates:
        rule, own_thresholds = self.description.decoder, self.description.thresholds
        info = probe(audio)
        duration_s = info.duration_s
        self._note_low_rate(audio, info.sample_rate_hz)
        segments = None
        if isinstance(rule, SegmentRule):
            curve = np.concatenate(list(extract(audio, rule.vad.curve)))
            segments = rule.vad.segments(curve, duration_s)
        spectrum = MeanSpectrum()
        blocks, grid, heads = self._scores(audio, segments, spectrum)

        def reported(blocks: Iterable[np.ndarray]) -> Iterable[np.ndarray]:
            position = 0
            for block in blocks:
                edges = np.arange(position, position + len(block))[:, None] + [0, 1]
                times = grid.seconds(edges, sys.maxsize, duration_s)
                position += len(block)
                if on_scores:
                    on_scores(times, block[:, heads.index("frames")])
                if on_progress:
                    on_progress(times[-1, 1] / duration_s)
                yield block

        scores = Scores(reported(blocks), grid, heads, self.classes, duration_s)
        found = rule.candidates(scores, segments, with_rejected or bool(own_thresholds))
        self._note_unfamiliar(audio, spectrum)
        return found.at(own_thresholds)

    def _scores(
        self, audio: Audio, segments: np.ndarray | None, spectrum: MeanSpectrum
    ) -> ScoreStream:
        streams: list[ScoreStream] = []
        members = zip(self.description.members, self._extractors, self.networks, strict=True)
        for member, extractor, networks in members:
            features = extract(audio, member.features, extractor)
            if self.description.training_audio and not streams:
                features = spectrum.passing(features)
            streams.append(fused_scores(networks, features, member.features.grid, segments))
        return fuse(streams)

    def _note_unfamiliar(self, audio: Audio, spectrum: MeanSpectrum) -> None:
        known = self.description.training_audio
        if known and (departure := known.departure(spectrum)):
            self.unfamiliar[str(audio)] = departure
            if len(self.unfamiliar) <= UNFAMILIAR_NAMED:
                logging.getLogger("sedflow").warning(
                    f"Note: {audio} is far outside the detector's training audio: it {departure}. "
                    "Check its detections, or train on some audio like it."
                )

    def _note_low_rate(self, audio: Audio, rate_hz: int) -> None:
        """Warn once for each rate. The margin lets 44.1 kHz pass for 48 kHz."""
        known = self.description.training_audio
        needed_hz = min(2 * self.top_hz, known.lowest_rate_hz if known else math.inf)
        if rate_hz < 0.9 * needed_hz and rate_hz not in self._noted_rates_hz:
            self._noted_rates_hz.add(rate_hz)
            example = f", such as {audio}," if isinstance(audio, Path) else ""
            logging.getLogger("sedflow").warning(
                f"Note: recordings at {rate_hz} Hz{example} hold nothing above "
                f"{rate_hz / 2:g} Hz, but this detector listens up to {self.top_hz:g} Hz. "
                "It may do worse on them than one trained at their rate."
            )


def _audio(given: Path | str | ArrayLike, sample_rate_hz: int | None) -> Audio:
    if isinstance(given, str | PathLike):
        if sample_rate_hz is not None:
            raise UserError(f"{given} states its own sample rate. Leave out `sample_rate_hz`.")
        return Path(given)
    if sample_rate_hz is None:
        raise UserError("An array needs its rate, as in `detect(samples, sample_rate_hz=16000)`.")
    return Samples(given, sample_rate_hz)

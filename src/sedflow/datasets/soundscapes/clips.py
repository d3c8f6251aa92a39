"""Isolated clips, a folder for each class, cut into events and dealt into pools."""

import hashlib
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sedflow.core.errors import UserError
from sedflow.datasets.folds import deal
from sedflow.datasets.groups import connect, group_in
from sedflow.datasets.index import index_audio
from sedflow.datasets.settings import MAX_CLASSES, Soundscapes
from sedflow.datasets.soundscapes.sounds import Pool, fade, rms
from sedflow.datasets.soundscapes.synthesis import Synthesiser
from sedflow.io.audio import read_audio

MAX_CLIP_SAMPLES = 500_000_000  # all are held in memory: 2 GB, or 8.7 hours at 16 kHz
FRAME_S = 0.01
FAINT_DB = 12  # a stretch that peaks further below its clip is a breath or a rustle, not an event
SILENCE = 1e-7  # a smaller amplitude is digital silence
CROSSFADE_S = 0.1
STOPPING_POOLS = 5  # wanted in a fold's training data, so that early stopping can spare one


class Clip(NamedTuple):
    filename: str
    label: str
    checksum: str
    pieces: list[np.ndarray]


@dataclass
class Clips:
    by_label: dict[str, list[Clip]]
    scenes: list[list[Clip]]
    rate: int

    @property
    def classes(self) -> list[str]:
        return sorted(self.by_label)

    def event(self, label: str, random: Generator) -> np.ndarray:
        return fade(_piece(self.by_label[label], random), self.rate // 500)

    def distractors(self, length_s: float, random: Generator) -> list[np.ndarray]:
        return []

    def backgrounds(self, samples: int, random: Generator) -> list[np.ndarray]:
        if not self.scenes:
            return Synthesiser(self.rate).backgrounds(samples, random)
        scene = self.scenes[random.integers(len(self.scenes))]
        return [self._chain(scene, samples, random) for _ in range(2)]

    def _chain(self, scene: list[Clip], samples: int, random: Generator) -> np.ndarray:
        """Pieces at one level, crossfaded, starting anywhere in the first."""
        chain, start = np.zeros(samples, np.float32), 0
        while start < samples:
            piece = _piece(scene, random)
            level, overlap = rms(piece), min(round(CROSSFADE_S * self.rate), len(piece) // 4)
            if start == 0:
                piece = piece[random.integers(len(piece) // 2 + 1) :]
            piece = piece[: samples - start + overlap]
            ramp = np.sqrt(fade(np.ones_like(piece), overlap))  # noises add in power
            chain[start : start + len(piece)] += (piece * ramp / level)[: samples - start]
            start += len(piece) - overlap
        return chain


def make_pools(folder: Path, settings: Soundscapes) -> tuple[list[Pool], Pool]:
    """The training pools, in turn of each fold, and the test pool. No two share a source."""
    sources = _by_source(_read_clips(folder, settings), settings.source_pattern)
    classes_of = {name: Counter({c.label: 1 for c in clips}) for name, clips in sources.items()}
    label, fewest = sum(classes_of.values(), Counter[str]()).most_common()[-1]
    sides = settings.folds + bool(settings.test)
    if fewest < sides:
        raise UserError(
            f"{folder / label} has clips from {fewest} source(s), but needs {sides}: one for each "
            "fold and for any test set. Add clips, or lower `folds`."
        )
    wanted = math.ceil(STOPPING_POOLS / (settings.folds - 1))
    per_side = min(wanted, fewest // sides, settings.strong // settings.folds)
    dealt: list[list[Clip]] = [[] for _ in range(sides * per_side)]
    for name, place in deal(classes_of, [1.0] * len(dealt), settings.seed).items():
        dealt[place] += sources[name]
    training = settings.folds * per_side
    pools = [
        Pool(_sounds(clips, settings), place % settings.folds + 1, f"pool{place + 1}")
        for place, clips in enumerate(dealt[:training])
    ]
    return pools, Pool(_sounds([clip for clips in dealt[training:] for clip in clips], settings))


def active_spans(
    samples: np.ndarray, rate: int, range_db: float, max_gap_s: float
) -> list[tuple[int, int]]:
    """The first and the past-the-last sample of each sound, split at long silences."""
    frame = round(FRAME_S * rate)
    power = np.square(np.pad(samples, (0, -len(samples) % frame))).reshape(-1, frame).mean(axis=1)
    active = np.flatnonzero(power > max(power.max() * 10 ** (-range_db / 10), SILENCE**2))
    runs = np.split(active, np.flatnonzero(np.diff(active) - 1 > max_gap_s / FRAME_S) + 1)
    return [
        (int(run[0]) * frame, min(len(samples), int(run[-1] + 1) * frame))
        for run in runs
        if len(run) and power[run].max() >= power.max() * 10 ** (-FAINT_DB / 10)
    ]


def _read_clips(folder: Path, settings: Soundscapes) -> list[Clip]:
    rate = settings.sample_rate_hz
    found, problems = index_audio(folder, "clips")
    labels = {each.filename.partition("/")[0] for each in found if "/" in each.filename}
    if sum(each.duration_s for each in found) * rate > MAX_CLIP_SAMPLES:
        hours = MAX_CLIP_SAMPLES / rate / 3600
        raise UserError(f"{folder} holds over {hours:.1f} hours of clips: use fewer")
    if not 0 < len(labels - set(settings.background_classes)) <= MAX_CLASSES:
        problems.append(f"{folder} needs a folder of clips for each of 1 to {MAX_CLASSES} classes")
    for label in sorted(set(settings.background_classes) - labels):
        problems.append(f"background class {label!r} is not one of {', '.join(sorted(labels))}")
    clips = []
    for each in found:
        label, inside, _ = each.filename.partition("/")
        samples = read_audio(Path(each.path), rate, mono=True).ravel()
        pieces = _pieces(samples, label in settings.background_classes, settings)
        if not inside:
            problems.append(f"{each.path} has no class: move it into the folder of one")
        elif not pieces:
            problems.append(f"{each.path} is silent: remove it")
        digest = hashlib.sha256(samples.tobytes()).hexdigest()
        clips.append(Clip(each.filename, label, digest, pieces))
    if problems:
        raise UserError("\n".join(problems))
    return clips


def _pieces(samples: np.ndarray, is_background: bool, settings: Soundscapes) -> list[np.ndarray]:
    """A clip's events, or its one stretch of background."""
    from scipy.ndimage import maximum_filter1d

    rate = settings.sample_rate_hz
    if is_background:  # a take that fell wholly in digital silence would have no level to set
        samples = samples[maximum_filter1d(np.abs(samples) > SILENCE, round(FRAME_S * rate))]
    if not len(samples):
        return []
    samples = samples - samples.mean()  # an offset is inaudible, but would count as level
    spans = active_spans(samples, rate, settings.active_range_db, settings.max_gap_s)
    if is_background and spans:
        spans = [(spans[0][0], spans[-1][1])]
    return [samples[start:stop] for start, stop in spans]


def _by_source(clips: list[Clip], pattern: str | None) -> dict[str, list[Clip]]:
    named = {clip.filename: group_in(clip.filename, pattern) for clip in clips}
    if pattern and (unmatched := [name for name, source in named.items() if not source]):
        raise UserError(f"source_pattern {pattern!r} finds no source in the name {unmatched[0]}")
    first = connect({c.filename: [c.checksum, named[c.filename]] for c in clips})
    sources = defaultdict(list)
    for clip in clips:
        sources[first[clip.filename]].append(clip)
    return sources


def _sounds(clips: list[Clip], settings: Soundscapes) -> Clips:
    by_label = defaultdict(list)
    for clip in clips:
        by_label[clip.label].append(clip)
    scenes = [by_label.pop(label) for label in settings.background_classes if label in by_label]
    return Clips(dict(by_label), scenes, settings.sample_rate_hz)


def _piece(clips: list[Clip], random: Generator) -> np.ndarray:
    pieces = clips[random.integers(len(clips))].pieces
    return pieces[random.integers(len(pieces))]

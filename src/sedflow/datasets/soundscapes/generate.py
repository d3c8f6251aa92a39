"""Generating is a stage of its own, so that the manifest can point at where the audio stays."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.datasets.manifest import STRONG, TAGGED, UNLABELLED, Manifest, Recording
from sedflow.datasets.settings import TEST, Soundscapes
from sedflow.datasets.soundscapes.clips import make_pools
from sedflow.datasets.soundscapes.mix import mix
from sedflow.datasets.soundscapes.sounds import Pool
from sedflow.datasets.soundscapes.space import Panner, Room
from sedflow.datasets.soundscapes.synthesis import Synthesiser
from sedflow.io.files import checksum

PARTS = (STRONG, TAGGED, UNLABELLED, TEST)


def generate_soundscapes(settings: Soundscapes, threads: int, output: Path) -> None:
    """A folder of WAV files for each part, and a manifest whose paths are below `output`."""
    rate = settings.sample_rate_hz
    space = Room(settings.rooms, rate) if settings.rooms else Panner(rate)
    pools = _pools(settings)
    manifest = Manifest([], [], {}, notes=[_describe(settings)])

    def generate(part: str, number: int) -> tuple[Recording, list[Event]]:
        # A recording's seed is its own, so it doesn't depend on the threads or on the other parts.
        random = np.random.default_rng([settings.seed, PARTS.index(part), number])
        pool = pools[part][number % len(pools[part])]
        classes = [c for c in pool.sounds.classes if part != TEST or c in manifest.classes]
        count = random.poisson(settings.events_per_minute * settings.length_s / 60)
        draws = random.integers(len(classes), size=count) if classes else np.array([], int)
        if len(draws) and number < 2 * len(classes):  # so that a small set has every class
            draws[0] = number % len(classes)
        audio, events = mix([classes[each] for each in draws], pool.sounds, space, settings, random)
        filename = f"{part}_{number + 1:06}.wav"
        path = output / part / filename
        soundfile.write(path, np.rint(audio * 32767).astype(np.int16, order="C"), rate)
        about = (checksum(path), len(audio) / rate, rate, 2, pool.fold, pool.group)
        return Recording(part, filename, f"{part}/{filename}", *about), events

    with ThreadPoolExecutor(threads) as workers:
        for part in PARTS:
            if count := getattr(settings, part):
                print(f"Mixing {count} {part} soundscapes", file=sys.stderr)
                (output / part).mkdir()
                for recording, events in workers.map(generate, [part] * count, range(count)):
                    _add(manifest, recording, events)
    if not manifest.classes:
        raise UserError("the soundscapes hold no events: raise `strong` or `events_per_minute`")
    manifest.save(output)


def soundscape_manifest(soundscapes: Path, output: Path) -> None:
    manifest = Manifest.load(soundscapes)
    manifest.recordings = [r._replace(path=str(soundscapes / r.path)) for r in manifest.recordings]
    manifest.save(output)


def _pools(settings: Soundscapes) -> dict[str, list[Pool]]:
    if settings.clips:
        training, test = make_pools(settings.clips, settings)
        return {STRONG: training, TAGGED: training, UNLABELLED: training, TEST: [test]}
    sounds = Synthesiser(settings.sample_rate_hz)
    folds = [Pool(sounds, fold + 1) for fold in range(settings.folds)]
    return {part: folds if part == STRONG else [Pool(sounds)] for part in PARTS}


def _add(manifest: Manifest, recording: Recording, events: list[Event]) -> None:
    if recording.part == UNLABELLED:
        events = []
    labels = {event.label for event in events}
    manifest.recordings.append(recording)
    manifest.classes = sorted(labels.union(manifest.classes))
    if recording.part == TAGGED:
        manifest.tags[recording.name] = sorted(labels)
    elif recording.part != UNLABELLED:
        manifest.events[recording.name] = events


def _describe(settings: Soundscapes) -> str:
    sounds = "isolated clips" if settings.clips else "sounds synthesised in code"
    space = "through binaural room responses" if settings.rooms else "panned in stereo"
    return f"The data is synthetic: soundscapes mixed from {sounds}, {space}."

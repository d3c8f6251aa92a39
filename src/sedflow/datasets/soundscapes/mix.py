"""One soundscape: events at random times, levels and directions over a background."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from sedflow.core.events import Event
from sedflow.datasets.settings import Soundscapes
from sedflow.datasets.soundscapes.sounds import Sounds, fade, rms
from sedflow.datasets.soundscapes.space import Panner, Room

BACKGROUND_DB = (-42.0, -30.0)  # below full scale
PLACES_TRIED = 20


def mix(
    labels: Sequence[str],
    sounds: Sounds,
    space: Panner | Room,
    settings: Soundscapes,
    random: Generator,
) -> tuple[np.ndarray, list[Event]]:
    """Audio of shape (samples, 2), and its events.

    Two events of one class keep a gap that can be heard; one that finds no such place is left out.
    """
    rate = settings.sample_rate_hz
    length = round(settings.length_s * rate)
    takes = sounds.backgrounds(length, random)
    scene = np.sum([space.place(take / rms(take), random)[:, :length] for take in takes], axis=0)
    scene /= rms(scene)

    def add(sound: np.ndarray, start: int) -> None:
        placed = space.place(sound, random)
        gain = 10 ** (random.uniform(*settings.snr_db) / 20) / rms(placed[:, : len(sound)])
        scene[:, start : start + placed.shape[1]] += gain * placed[:, : length - start]

    def fitted(sound: np.ndarray) -> np.ndarray:
        return sound if len(sound) <= length else fade(sound[:length], rate // 200)

    events: list[Event] = []
    for label in labels:
        sound = fitted(sounds.event(label, random))
        others, gap = [each for each in events if each.label == label], settings.max_gap_s
        for start in random.integers(length - len(sound) + 1, size=PLACES_TRIED).tolist():
            onset, offset = start / rate, (start + len(sound)) / rate
            if all(onset > each.offset + gap or offset < each.onset - gap for each in others):
                add(sound, start)
                events.append(Event(onset, offset, label))
                break
    for sound in map(fitted, sounds.distractors(settings.length_s, random)):
        add(sound, int(random.integers(length - len(sound) + 1)))
    scene *= min(10 ** (random.uniform(*BACKGROUND_DB) / 20), 0.99 / np.abs(scene).max())
    return scene.T, sorted(events)

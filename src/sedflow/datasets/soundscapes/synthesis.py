"""Sounds made in code. The classes share their bands, and differ mostly in how they move."""

import numpy as np
from numpy.random import Generator

from sedflow.datasets.soundscapes.sounds import fade, rms

DISTRACTORS_PER_SECOND = 0.2


class Synthesiser:
    """Every sound is drawn anew, so none is ever on both sides of a split."""

    classes = ("beeps", "hiss", "hum", "rattle", "sweep", "warble")

    def __init__(self, sample_rate_hz: int) -> None:
        self.rate = sample_rate_hz

    def event(self, label: str, random: Generator) -> np.ndarray:
        """Each class has a method of its own name."""
        return self._finish(getattr(self, f"_{label}")(random))

    def distractors(self, length_s: float, random: Generator) -> list[np.ndarray]:
        kinds = (self._falling_sweep, self._steady_tone, self._knock)
        drawn = random.integers(len(kinds), size=random.poisson(DISTRACTORS_PER_SECOND * length_s))
        return [self._finish(kinds[kind](random)) for kind in drawn]

    def backgrounds(self, samples: int, random: Generator) -> list[np.ndarray]:
        """Noise that drifts between two colours, each with swells of its own."""
        # The FFT is quick for a round number of samples, and else takes the next power of two.
        size = 1 << (samples - 1).bit_length() if samples % 1000 else samples
        octaves = self._octaves(size)
        takes = np.zeros((2, samples), np.float32)
        for _ in range(2):
            knots = np.linspace(octaves[0], octaves[-1], 10)
            colour_db = random.uniform(-6, 0) * knots + random.normal(0, 4, len(knots))
            colour = _amplitude(np.interp(octaves, knots, colour_db))
            swells_db = random.normal(0, 4, 2 + samples // self.rate // 2)
            where = np.linspace(0, len(swells_db) - 1, samples)
            swells = _amplitude(np.interp(where, np.arange(len(swells_db)), swells_db))
            for take in takes:
                take += swells * _coloured(size, colour, random)[:samples]
        return list(takes)

    def _beeps(self, random: Generator) -> np.ndarray:
        period_s, duty = random.uniform(0.1, 0.22), random.uniform(0.5, 0.75)
        time = self._time(period_s * (random.integers(2, 9) + duty))
        gate = np.clip(8 * np.minimum(time / period_s % 1, duty - time / period_s % 1), 0, 1)
        return gate * self._tone(np.full_like(time, _between(700, 2600, random)), random)

    def _warble(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(0.4, 1.8))
        wobble = random.uniform(0.03, 0.14) * np.sin(2 * np.pi * random.uniform(4, 10) * time)
        return self._tone(_between(700, 2600, random) * (1 + wobble), random)

    def _sweep(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(0.2, 0.7))
        octaves = random.uniform(0.4, 1.1) * (time / time[-1]) ** _between(0.6, 1.7, random)
        return self._tone(_between(600, 1700, random) * 2**octaves, random)

    def _hum(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(1.2, 4))
        drift = 1 + random.uniform(-0.04, 0.04) * time
        return self._tone(_between(90, 260, random) * drift, random, partials=10)

    def _hiss(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(0.5, 2.5))
        return self._band(len(time), random) * (1 + random.uniform(-0.6, 0.6) * time / time[-1])

    def _rattle(self, random: Generator) -> np.ndarray:
        period_s = 1 / random.uniform(8, 24)
        time = self._time(period_s * (round(random.uniform(0.4, 2) / period_s) + 0.4))
        return self._band(len(time), random) * np.exp(-random.uniform(2, 6) * (time / period_s % 1))

    def _falling_sweep(self, random: Generator) -> np.ndarray:
        return self._sweep(random)[::-1]

    def _steady_tone(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(0.2, 1.2))
        return self._tone(np.full_like(time, _between(500, 2600, random)), random)

    def _knock(self, random: Generator) -> np.ndarray:
        time = self._time(random.uniform(0.08, 0.3))
        return self._band(len(time), random) * np.exp(-5 * time / time[-1])

    def _tone(self, pitch_hz: np.ndarray, random: Generator, partials: int = 3) -> np.ndarray:
        phase = (2 * np.pi * (np.cumsum(pitch_hz / self.rate) % 1)).astype(np.float32)
        numbers = np.arange(1, partials + 1, dtype=np.float32)
        levels = numbers ** -random.uniform(0.5, 2) * random.uniform(0.4, 1, partials)
        heard = numbers * pitch_hz.max() < self.rate / 2
        return levels[heard].astype(np.float32) @ np.sin(numbers[heard, None] * phase)

    def _band(self, samples: int, random: Generator) -> np.ndarray:
        size = 1 << (samples - 1).bit_length()
        away = (self._octaves(size) - np.log2(_between(700, 3400, random))) / random.uniform(0.3, 1)
        return _coloured(size, _amplitude(-6 * away**2), random)[:samples]

    def _octaves(self, size: int) -> np.ndarray:
        return np.log2(np.maximum(np.fft.rfftfreq(size, 1 / self.rate), 60))

    def _time(self, length_s: float) -> np.ndarray:
        return np.arange(round(length_s * self.rate)) / self.rate

    def _finish(self, samples: np.ndarray) -> np.ndarray:
        return fade(samples.astype(np.float32), self.rate // 200)


def _coloured(size: int, colour: np.ndarray, random: Generator) -> np.ndarray:
    spectrum = random.standard_normal(2 * len(colour), np.float32).view(np.complex64)
    noise = np.fft.irfft(spectrum * colour, size)
    return noise / rms(noise)


def _amplitude(level_db: np.ndarray) -> np.ndarray:
    return np.exp(level_db.astype(np.float32) * np.float32(np.log(10) / 20))


def _between(low: float, high: float, random: Generator) -> float:
    """Uniform on a logarithmic scale."""
    return float(low * (high / low) ** random.random())

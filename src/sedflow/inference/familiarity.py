"""Tells when a recording is far outside the audio that a detector was trained on."""

from collections.abc import Iterable, Iterator

import numpy as np
from pydantic import Field, PositiveInt

from sedflow.core.blocks import Blocks
from sedflow.core.settings import Settings

PARTS = 8  # of the spectrum
PIECE_FRAMES = 512
MAX_PIECES = 4000
SILENCE_DB = -140.0  # a frame whose bands are all under this is digital silence
LEVEL_MARGIN_DB, BALANCE_MARGIN_DB = 20, 12
Range = tuple[float, float]


class MeanSpectrum:
    """The mean levels of a stream of frames in decibels, without its digital silence."""

    def __init__(self) -> None:
        self.total, self.frames = np.zeros(()), 0

    def add(self, block: np.ndarray) -> None:
        some = block[::4]
        heard = some[some.max(axis=1) > SILENCE_DB]
        self.total, self.frames = self.total + heard.sum(axis=0), self.frames + len(heard)

    def passing(self, blocks: Blocks) -> Iterator[np.ndarray]:
        for block in blocks:
            self.add(block)
            yield block

    def level_and_balance(self) -> np.ndarray:
        """The level, and then each part of the spectrum against it."""
        parts = np.array_split(self.total / self.frames, min(PARTS, len(self.total)))
        levels = np.array([each.mean() for each in parts])
        return np.append(np.median(levels), levels - np.median(levels))


class TrainingAudio(Settings):
    """The range of the training audio, over pieces of a few seconds."""

    lowest_rate_hz: PositiveInt
    level_db: Range
    balance_db: list[Range] = Field(min_length=1, max_length=PARTS)  # from low to high bands

    @classmethod
    def of(cls, recordings: Iterable[np.ndarray], lowest_rate_hz: int) -> "TrainingAudio | None":
        pieces = [
            frames[start : start + PIECE_FRAMES]
            for frames in recordings
            for start in range(0, max(1, len(frames) - PIECE_FRAMES // 2), PIECE_FRAMES)
        ]
        rows = []
        for piece in pieces[:: 1 + len(pieces) // MAX_PIECES]:
            (spectrum := MeanSpectrum()).add(piece)
            rows += [spectrum.level_and_balance()] if spectrum.frames else []
        if not rows:
            return None
        level, *balance = np.percentile(rows, [1, 99], axis=0).T.round(1).tolist()
        return cls(lowest_rate_hz=lowest_rate_hz, level_db=level, balance_db=balance)

    def departure(self, spectrum: MeanSpectrum) -> str | None:
        """Say how a recording lies far outside that range, in words that follow its name."""
        if not spectrum.frames:
            return "holds only digital silence"
        level, *balance = (
            value - np.clip(value, *limits)
            for value, limits in zip(
                spectrum.level_and_balance(), [self.level_db, *self.balance_db], strict=False
            )
        )
        part = int(np.abs(balance).argmax())
        if abs(balance[part]) > BALANCE_MARGIN_DB:
            where = ("low", "middle", "high")[3 * part // len(balance)]
            more = "more" if balance[part] > 0 else "less"
            return f"has {abs(balance[part]):.0f} dB {more} in its {where} frequencies"
        if abs(level) > LEVEL_MARGIN_DB:
            return f"is {abs(level):.0f} dB {'louder' if level > 0 else 'quieter'}"
        return None

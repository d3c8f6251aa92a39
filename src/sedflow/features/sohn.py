"""The probability of activity by Sohn et al. 1999, over Martin's (2001) noise tracker."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from sedflow.core.blocks import Blocks
from sedflow.features.base import Channel
from sedflow.features.framing import MIN_HOP_S, FrameLength, Framing
from sedflow.features.spectra import Transform, batches, cosine_window

POWER_FLOOR = 1e-20  # so that digital silence is a steady noise


class SohnCurve(Framing):
    """One value a frame: the probability of activity, from 0 to 1."""

    kind: Literal["sohn"] = "sohn"
    channels: tuple[Channel] = ("mean",)
    frame_s: FrameLength = 0.02
    hop_s: float = Field(0.01, ge=MIN_HOP_S, le=0.04)  # the hang-over assumes pauses of 50 ms

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        # These import Numba, which is slow to load.
        from sedflow.features.likelihood import hang_over, log_likelihood_ratios
        from sedflow.features.noise import NoiseTracker

        window = cosine_window(self.frame_samples, "hamming", periodic=True)
        transform = Transform(self, window, self.channels)
        hop_s = self.grid.hop_s
        tracker, clean_snr, log_odds = None, np.ones(self.fft_samples // 2 + 1), 0.0
        for batch in batches(audio, self):
            power = np.square(np.abs(transform(batch)[0]), dtype=float) + POWER_FLOOR
            tracker = tracker or NoiseTracker(power[0], hop_s)
            ratios = log_likelihood_ratios(power / tracker(power), clean_snr, hop_s)
            odds = hang_over(ratios, log_odds, hop_s)
            log_odds = odds[-1]
            yield (0.5 + 0.5 * np.tanh(odds / 2)).astype(np.float32)[:, None]

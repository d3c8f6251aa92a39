"""The frame energy, on which the energy VAD puts its thresholds."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from sedflow.core.blocks import Blocks
from sedflow.features.base import Channel
from sedflow.features.framing import Framing
from sedflow.features.spectra import batches, frame_energies

POWER_FLOOR = 1e-14  # 140 dB below full scale, so that digital silence has a logarithm


class EnergyCurve(Framing):
    """One value a frame: the natural logarithm of the mean square."""

    kind: Literal["energy"] = "energy"
    channels: tuple[Channel] = ("mean",)

    def compute(self, audio: Blocks) -> Iterator[np.ndarray]:
        for batch in batches(audio, self):
            power = frame_energies(batch, self) / self.frame_samples
            yield np.log(np.maximum(power, POWER_FLOOR))

"""A recording that is held in memory."""

import numpy as np
from numpy.typing import ArrayLike

from sedflow.core.errors import UserError
from sedflow.io.audio.track import AudioError, RatedBlocks, check_format, check_peak, to_float


class Samples:
    """An array of (samples,) or (samples, channels), with its sample rate.

    Floats have a full scale of 1. Integers of up to 32 bits are PCM, as in a WAV file.
    """

    def __init__(self, array: ArrayLike, sample_rate_hz: float) -> None:
        array = np.asarray(array)
        if not (array.dtype.kind == "f" or (array.dtype.kind in "iu" and array.itemsize <= 4)):
            raise UserError(f"{self} holds {array.dtype}. Give floats from -1 to 1, or int16.")
        if array.ndim not in (1, 2) or not array.size or array.shape[-1] > len(array):
            raise UserError(
                f"{self} has the shape {array.shape}. Give (samples,) or (samples, channels)."
            )
        self.array = array.reshape(len(array), -1)
        try:
            check_format(sample_rate_hz, self.array.shape[1])
            if sample_rate_hz % 1:
                raise AudioError(f"has a rate of {sample_rate_hz} Hz. Give a whole number.")
            self.sample_rate_hz = int(sample_rate_hz)
            for _ in self.blocks(1 << 16):  # to refuse NaN now
                pass
        except AudioError as error:
            raise UserError(f"{self} {error}") from None

    def __str__(self) -> str:
        return "The array"

    def blocks(self, samples: int) -> RatedBlocks:
        for start in range(0, len(self.array), samples):
            block = to_float(np.asfortranarray(self.array[start : start + samples]))
            yield self.sample_rate_hz, check_peak(block)

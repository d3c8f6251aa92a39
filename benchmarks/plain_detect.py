"""`python -m benchmarks.plain_detect AUDIO TABLE`: detection as users write it today.

librosa makes the features and PyTorch runs the DCASE 2020 baseline, with random weights.
"""

import sys
from pathlib import Path

import librosa
import numpy as np
import torch
from scipy.ndimage import median_filter

from benchmarks.torch_networks import BANDS, FRAMES, POOLING, baseline

RATE, FFT, HOP = 16_000, 2048, 255
BATCH = 2  # its fastest on a CPU: twice as fast as the usual 24


def main(audio: str, table: str) -> None:
    network = baseline().eval()
    wave, _ = librosa.load(audio, sr=RATE)
    mel = librosa.feature.melspectrogram(
        y=wave, sr=RATE, n_fft=FFT, hop_length=HOP, window="hamming", power=1, n_mels=BANDS
    )
    levels = librosa.amplitude_to_db(mel).T
    padded = np.pad(levels, ((0, -len(levels) % FRAMES), (0, 0)), "wrap")
    windows = torch.from_numpy(padded.reshape(-1, FRAMES, BANDS))
    with torch.inference_mode():
        scores = torch.cat([network(batch)[0] for batch in windows.split(BATCH)]).flatten(0, 1)
    active = median_filter(scores[: len(levels) // POOLING].numpy() > 0.5, (7, 1))
    with Path(table).open("w") as file:
        for label, column in enumerate(active.T):
            edges = np.flatnonzero(np.diff(column, prepend=False, append=False))
            for onset, offset in edges.reshape(-1, 2) * POOLING * HOP / RATE:
                print(audio, onset, offset, label, sep="\t", file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])

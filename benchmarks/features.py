"""Features from WAV files of noise, on one thread, against openSMILE and librosa.

`python -m benchmarks.features TOOL FEATURES FILE...` is the whole process that some rows time.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.harness import ONE_THREAD, ROOT, Row, Usage, time_call, time_command, write_noise
from sedflow.features.extract import extract
from sedflow.features.settings import HtkFeatures, MelFeatures, SohnCurve

RATE = 44100
FOUR = ("left", "right", "mean", "difference")
FEATURES = {
    "4-channel log-mel": HtkFeatures(sample_rate_hz=RATE, channels=FOUR),
    "4-channel MFCC": HtkFeatures(sample_rate_hz=RATE, channels=FOUR, bands=40, cepstra=20),
    "128-band log-mel": MelFeatures(sample_rate_hz=16000, frame_s=0.128, hop_s=255 / 16000),
    "Sohn's VAD": SohnCurve(sample_rate_hz=RATE),
}
Extractor = Callable[[Path], np.ndarray]


def ours(settings, folder: Path) -> Extractor:
    return lambda path: np.concatenate(list(extract(path, settings)))


def with_opensmile(settings, folder: Path) -> Extractor:
    from support.peers import smile_features, smile_for

    smile = smile_for(settings, folder)
    return lambda path: smile_features(smile, soundfile.read(path, dtype="float32")[0], settings)


def with_librosa(settings, folder: Path) -> Extractor:
    import librosa
    from support.peers import librosa_features, named_channels

    def htk_like(wave: np.ndarray) -> np.ndarray:
        mel = librosa.feature.melspectrogram(
            y=wave,
            sr=RATE,
            n_fft=settings.fft_samples,
            win_length=settings.frame_samples,
            hop_length=settings.hop_samples,
            window="hamming",
            center=False,
            n_mels=settings.bands,
            htk=True,
            norm=None,
        )
        logs = np.log(np.maximum(mel, 1e-9))
        return (
            librosa.feature.mfcc(S=logs, n_mfcc=settings.cepstra + 1) if settings.cepstra else logs
        )

    def four_channels(path: Path) -> np.ndarray:
        audio = librosa.load(path, sr=None, mono=False)[0].T
        return np.vstack([htk_like(wave) for wave in named_channels(audio, FOUR)]).T

    if isinstance(settings, HtkFeatures):
        return four_channels
    return lambda path: librosa_features(librosa.load(path, sr=settings.rate)[0], settings)


TOOLS = {"sedflow": ours, "openSMILE": with_opensmile, "librosa": with_librosa}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short = write_noise(folder / "short.wav", 10, RATE, 2, "PCM_24")
        long = write_noise(folder / "long.wav", 240, RATE, 2, "PCM_24")
        clip = write_noise(folder / "clip.wav", 10, RATE, 2, "PCM_16")
        for features in ("4-channel log-mel", "4-channel MFCC"):
            targets = {"openSMILE": 30, "librosa": 6}
            yield from compare(features, "10 s", [short], targets, in_process)
            yield from compare(features, "4 min", [long], targets, in_process)
            yield from compare(
                features, "20 min, whole process", [long] * 5, targets, whole_process
            )
        features, targets = "128-band log-mel", {"librosa": 3}
        yield from compare(features, "one 10 s file", [clip], targets, in_process)
        yield from compare(features, "50 files", [clip] * 50, targets, in_process)
        yield from compare(
            features, "300 files, whole process", [clip] * 300, targets, whole_process
        )
        for size, path, seconds in (("10 s", short, 10), ("4 min", long, 240)):
            usage = in_process("sedflow", "Sohn's VAD", [path])
            yield Row(
                f"Sohn's VAD, {size}", "real time", usage.seconds, seconds, 500, usage.peak_mb
            )


def compare(
    features: str, size: str, paths: list[Path], targets: dict[str, int], measure: Callable
) -> Iterator[Row]:
    usage = measure("sedflow", features, paths)
    for peer, target in targets.items():
        yield Row.of(f"{features}, {size}", peer, usage, measure(peer, features, paths), target)


def in_process(tool: str, features: str, paths: list[Path]) -> Usage:
    """Processor time, after the imports and set-up that the first repeat pays for."""
    extractor = TOOLS[tool](FEATURES[features], paths[0].parent)
    with threadpool_limits(1):
        return time_call(lambda: [len(extractor(path)) for path in paths], 3, time.process_time)


def whole_process(tool: str, features: str, paths: list[Path]) -> Usage:
    command = [sys.executable, "-m", "benchmarks.features", tool, features, *paths]
    return time_command(command, cwd=ROOT, env=ONE_THREAD)


def main(tool: str, features: str, *names: str) -> None:
    extractor = TOOLS[tool](FEATURES[features], Path(names[0]).parent)
    for name in names:
        extractor(Path(name))


if __name__ == "__main__":
    main(*sys.argv[1:])

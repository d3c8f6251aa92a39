"""What the `default` system chooses from the training audio and labels.

Each choice is one of a few steps, so that correcting some labels seldom changes the features.
"""

import math

from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest
from sedflow.features.settings import Features, MelFeatures
from sedflow.training.settings import Compact

# The hop for a shortest class of up to this many seconds.
HOPS_S = {0.03: 0.0025, 0.15: 0.005, 3.0: 0.01, math.inf: 0.02}
FEWEST_FRAME_SAMPLES = 256  # fewer would leave the lowest bands without a bin
FLOOR_DB = -160.0  # under the noise of 24-bit audio, so that quiet recordings lose nothing
WINDOWS_FRAMES = (32, 64, 128, 256, 512, 1024)
USUAL_WINDOW_FRAMES = 512
USUAL_HOURS, USUAL_EPOCH_STEPS = 0.4, 60


def typical_lengths_s(manifest: Manifest) -> list[float]:
    """Each class's median event length; with tags alone, a second."""
    return list(manifest.median_lengths_s(manifest.part(STRONG)).values()) or [1.0]


def adapt_features(manifest: Manifest) -> MelFeatures:
    """The audio's own rate, so that no band is lost, and frames that resolve the shortest class."""
    shortest_s, rate = min(typical_lengths_s(manifest)), manifest.sample_rate_hz
    hop_s = next(hop for length_s, hop in HOPS_S.items() if shortest_s <= length_s)
    frame_s = max(2.5 * hop_s, FEWEST_FRAME_SAMPLES / rate)
    return MelFeatures(
        sample_rate_hz=rate, frame_s=frame_s, hop_s=hop_s, bands=64, floor_db=FLOOR_DB
    )


def adapt_model(model: Compact, features: Features, manifest: Manifest) -> Compact:
    """Fill in the context and the training length, unless the user has set them."""
    durations_s = [each.duration_s for each in manifest.part(*TRAINING_PARTS)]
    frames_in = features.grid.frames_in
    # Room for the longest class, but no more than the recordings hold.
    wanted = max(USUAL_WINDOW_FRAMES, frames_in(max(typical_lengths_s(manifest))))
    wanted = min(wanted, frames_in(max(durations_s)))
    window = next((each for each in WINDOWS_FRAMES if each >= wanted), WINDOWS_FRAMES[-1])
    # Steps grow with the root of the audio's length.
    doublings = max(-1, round(math.log2(sum(durations_s) / 3600 / USUAL_HOURS)))
    steps = round(USUAL_EPOCH_STEPS * 2 ** (doublings / 2))
    chosen = {
        "window_frames": model.window_frames or window,
        "epoch_steps": model.epoch_steps or steps,
    }
    return model.model_copy(update=chosen)

"""What the `default` system chooses from the training audio and labels.

Each choice is one of a few steps, so that correcting some labels seldom changes the features.
"""

import math
from collections import defaultdict
from statistics import median

from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest
from sedflow.features.settings import Features, MelFeatures
from sedflow.training.settings import Compact

HOPS_S = (0.0025, 0.005, 0.01, 0.02, 0.04)
FRAMES_IN_SHORTEST_CLASS = 12
UNTIMED_HOP_S = 0.02  # with tags alone
FLOOR_DB = -160.0  # under the noise of 24-bit audio, so that quiet recordings lose nothing


def typical_lengths_s(manifest: Manifest) -> list[float]:
    """Each class's median event length."""
    lengths = defaultdict(list)
    for recording in manifest.part(STRONG):
        for event in manifest.events[recording.name]:
            lengths[event.label].append(event.offset - event.onset)
    return [median(each) for each in lengths.values()]


def adapt_features(manifest: Manifest) -> MelFeatures:
    """The audio's own rate, so that no band is lost, and frames that resolve the shortest class."""
    lengths_s = typical_lengths_s(manifest)
    wanted_s = min(lengths_s) / FRAMES_IN_SHORTEST_CLASS if lengths_s else UNTIMED_HOP_S
    hop_s = max((hop for hop in HOPS_S if hop <= wanted_s), default=HOPS_S[0])
    rate = manifest.sample_rate_hz
    # At least 512 samples, as fewer would leave the lowest bands without a bin.
    frame_s = max(2.5 * hop_s, 512 / rate)
    return MelFeatures(
        sample_rate_hz=rate, frame_s=frame_s, hop_s=hop_s, bands=64, floor_db=FLOOR_DB
    )


def adapt_model(model: Compact, features: Features, manifest: Manifest) -> Compact:
    """Fill in the context and the training length, unless the user has set them."""
    window = model.window_frames or 256
    hours = sum(each.duration_s for each in manifest.part(*TRAINING_PARTS)) / 3600
    steps = model.epoch_steps or round(100 * 2 ** max(0, round(math.log2(hours / 0.4) / 2)))
    return model.model_copy(update={"window_frames": window, "epoch_steps": steps})

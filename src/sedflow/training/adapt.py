"""What the `default` system chooses from the training audio and labels.

Each choice is one of a few steps, so that correcting some labels seldom changes the features.
"""

import math
from collections import defaultdict
from statistics import median

from sedflow.datasets.manifest import STRONG, TRAINING_PARTS, Manifest
from sedflow.features.settings import Features, MelFeatures
from sedflow.training.settings import Compact

# The hop for a shortest class of up to this many seconds.
HOPS_S = {0.03: 0.005, 0.15: 0.01, 3.0: 0.02, math.inf: 0.04}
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
    shortest_s = min(typical_lengths_s(manifest), default=1.0)
    hop_s = next(hop for length_s, hop in HOPS_S.items() if shortest_s <= length_s)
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

"""The features that `features: auto` chooses from the training audio and labels.

Each choice is one of a few steps, so that correcting some labels seldom changes the features.
"""

import math

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.features.settings import MelFeatures

# The hop for a shortest class of up to this many seconds.
HOPS_S = {0.03: 0.0025, 0.15: 0.005, 3.0: 0.01, math.inf: 0.02}
FEWEST_FRAME_SAMPLES = 256  # fewer would leave the lowest bands without a bin
FLOOR_DB = -160.0  # under the noise of 24-bit audio, so that quiet recordings lose nothing


def typical_lengths_s(manifest: Manifest) -> list[float]:
    """Each class's median event length; with tags alone, a second."""
    return list(manifest.median_lengths_s(manifest.part(STRONG)).values()) or [1.0]


def auto_features(manifest: Manifest) -> MelFeatures:
    """The audio's own rate, so that no band is lost, and frames that resolve the shortest class."""
    shortest_s, rate = min(typical_lengths_s(manifest)), manifest.sample_rate_hz
    hop_s = next(hop for length_s, hop in HOPS_S.items() if shortest_s <= length_s)
    frame_s = max(2.5 * hop_s, FEWEST_FRAME_SAMPLES / rate)
    return MelFeatures(
        sample_rate_hz=rate, frame_s=frame_s, hop_s=hop_s, bands=64, floor_db=FLOOR_DB
    )

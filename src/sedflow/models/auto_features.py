"""The features that `features: auto` chooses from the training audio and labels.

Each choice is one of a few steps, so that correcting some labels seldom changes the features.
"""

from statistics import median

from sedflow.core.events import USUAL_MATCHING, Matching
from sedflow.datasets.manifest import Manifest
from sedflow.features.filters import slaney_filters
from sedflow.features.settings import MelFeatures

# Each hop, and the shortest typical event that it suits.
HOPS_S = {0.04: 2.0, 0.02: 2.0, 0.01: 0.1, 0.005: 0.03, 0.0025: 0.0}
HOPS_IN_SHORTEST_CLASS = 4  # so that the class fills at least one frame of scores
HOPS_IN_COLLAR = 2
HOPS_IN_FRAME = 2.3  # at 22.05 and 44.1 kHz, a frame then just fits an FFT
FEWEST_FRAME_SAMPLES, BANDS = 256, 64
FLOOR_DB = -160.0  # under the noise of 24-bit audio, so that quiet recordings lose nothing


def auto_features(manifest: Manifest, matching: Matching = USUAL_MATCHING) -> MelFeatures:
    """The audio's own rate, so that no band is lost, and frames that suit the typical class.

    Finer frames give the network less context, so one short class gets only as many as it needs.
    """
    lengths_s, rate = manifest.class_lengths_s, manifest.sample_rate_hz
    longest_s = min(min(lengths_s) / HOPS_IN_SHORTEST_CLASS, matching.collar_s / HOPS_IN_COLLAR)
    suited = (hop for hop, typical_s in HOPS_S.items() if median(lengths_s) >= typical_s)
    hop_s = next((hop for hop in suited if hop <= longest_s), min(HOPS_S))
    samples = max(round(HOPS_IN_FRAME * hop_s * rate), FEWEST_FRAME_SAMPLES)
    while (
        not slaney_filters(rate, fft := _fft_size(samples), BANDS, 0, rate / 2, False).any(0).all()
    ):
        samples = fft + 1  # the shortest frame with twice the bins, so that no band is empty
    return MelFeatures(
        sample_rate_hz=rate, frame_s=samples / rate, hop_s=hop_s, bands=BANDS, floor_db=FLOOR_DB
    )


def _fft_size(samples: int) -> int:
    return 1 << (samples - 1).bit_length()

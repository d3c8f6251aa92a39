"""The probability of activity by Sohn et al. 1999, over Martin's (2001) noise tracker."""

import math
from collections.abc import Iterator

import numpy as np

from sedflow.core.blocks import Blocks
from sedflow.features.compiled import compiled
from sedflow.features.noise import NoiseTracker
from sedflow.features.settings import SohnCurve
from sedflow.features.spectra import Transform, batches, cosine_window

# VOICEBOX's defaults.
MIN_SNR, MAX_SNR = 1e-4, 1e3
PRIOR_SNR_S = 0.396
MEAN_ACTIVITY_S, MEAN_PAUSE_S = 0.1, 0.05
POWER_FLOOR = 1e-20  # so that digital silence is a steady noise


def sohn_curve(audio: Blocks, settings: SohnCurve) -> Iterator[np.ndarray]:
    """Blocks of (frames, 1), between 0 and 1."""
    window = cosine_window(settings.frame_samples, "hamming", periodic=True)
    transform = Transform(settings, window, settings.channels)
    hop_s = settings.grid.hop_s
    tracker, clean_snr, log_odds = None, np.ones(settings.fft_samples // 2 + 1), 0.0
    for batch in batches(audio, settings):
        power = np.square(np.abs(transform(batch)[0]), dtype=float) + POWER_FLOOR
        tracker = tracker or NoiseTracker(power[0], hop_s)
        ratios = log_likelihood_ratios(power / tracker(power), clean_snr, hop_s)
        odds = hang_over(ratios, log_odds, hop_s)
        log_odds = odds[-1]
        yield (0.5 + 0.5 * np.tanh(odds / 2)).astype(np.float32)[:, None]


def log_likelihood_ratios(snrs: np.ndarray, clean_snr: np.ndarray, hop_s: float) -> np.ndarray:
    """For each frame of posterior SNRs, the mean over its bins but DC."""
    posterior = np.clip(snrs, MIN_SNR, MAX_SNR)
    prior = _prior_snrs(posterior, clean_snr, math.exp(-hop_s / PRIOR_SNR_S))
    return (posterior * prior / (1 + prior) - np.log(1 + prior))[:, 1:].mean(axis=1)


@compiled
def _prior_snrs(posterior: np.ndarray, clean_snr: np.ndarray, keep: float) -> np.ndarray:
    """Decision-directed. Updates `clean_snr`, the SNR that Ephraim and Malah's gain leaves."""
    prior = np.empty_like(posterior)
    for t in range(len(posterior)):
        for k in range(len(clean_snr)):
            snr = posterior[t, k]
            prior[t, k] = x = keep * clean_snr[k] + (1 - keep) * max(snr - 1, 0.0)
            wiener = x / (1 + x)
            v = snr * wiener
            weak, strong = math.pi / 4 * wiener * _bessel_term(v) ** 2, (0.277 + v) ** 2 / snr
            clean_snr[k] = weak if v < 1 else strong
    return prior


@compiled
def _bessel_term(v: float) -> float:
    """exp(-v/2) ((1 + v) I0(v/2) + v I1(v/2)), by its series: within 1e-7 for v under 1."""
    term = total = 1.0
    for n in range(8):
        term *= v * ((0.5 - n) / (n + 1) ** 2)
        total += term
    return total


@compiled
def hang_over(ratios: np.ndarray, log_odds: float, hop_s: float) -> np.ndarray:
    """Log odds of activity under a two-state Markov chain, given those of the frame before."""
    starts, ends = hop_s / MEAN_PAUSE_S, hop_s / MEAN_ACTIVITY_S
    odds = np.empty(len(ratios))
    for t, ratio in enumerate(ratios):
        active = 0.5 + 0.5 * math.tanh(log_odds / 2)
        predicted = starts * (1 - active) + (1 - ends) * active
        odds[t] = log_odds = ratio + math.log(ends / starts * predicted / (1 - predicted))
    return odds

"""The likelihood ratio test and the hang-over of Sohn et al. 1999."""

import math

import numpy as np

from sedflow.features.compiled import compiled

# These are VOICEBOX's defaults.
MIN_SNR, MAX_SNR = 1e-4, 1e3
PRIOR_SNR_S = 0.396
MEAN_ACTIVITY_S, MEAN_PAUSE_S = 0.1, 0.05


def log_likelihood_ratios(snrs: np.ndarray, clean_snr: np.ndarray, hop_s: float) -> np.ndarray:
    """Average each frame's log likelihood ratios over its bins, leaving out DC."""
    posterior = np.clip(snrs, MIN_SNR, MAX_SNR)
    prior = _prior_snrs(posterior, clean_snr, math.exp(-hop_s / PRIOR_SNR_S))
    return (posterior * prior / (1 + prior) - np.log(1 + prior))[:, 1:].mean(axis=1)


@compiled
def _prior_snrs(posterior: np.ndarray, clean_snr: np.ndarray, keep: float) -> np.ndarray:
    """Make decision-directed estimates, and update `clean_snr` with Ephraim and Malah's gain."""
    prior = np.empty_like(posterior)
    for t in range(len(posterior)):
        for k in range(len(clean_snr)):
            snr = posterior[t, k]
            prior[t, k] = keep * clean_snr[k] + (1 - keep) * max(snr - 1, 0.0)
            wiener = prior[t, k] / (1 + prior[t, k])
            v = snr * wiener  # their name for it; from 1 on, the gain has a simple approximation
            weak, strong = math.pi / 4 * wiener * _bessel_term(v) ** 2, (0.277 + v) ** 2 / snr
            clean_snr[k] = weak if v < 1 else strong
    return prior


@compiled
def _bessel_term(v: float) -> float:
    """Sum the series of exp(-v/2) ((1 + v) I0(v/2) + v I1(v/2)), within 1e-7 for v under 1."""
    term = total = 1.0
    for n in range(8):
        term *= v * ((0.5 - n) / (n + 1) ** 2)
        total += term
    return total


@compiled
def hang_over(ratios: np.ndarray, log_odds: float, hop_s: float) -> np.ndarray:
    """Follow the log odds of activity under a two-state Markov chain, from `log_odds` on."""
    starts, ends = hop_s / MEAN_PAUSE_S, hop_s / MEAN_ACTIVITY_S
    odds = np.empty(len(ratios))
    for t, ratio in enumerate(ratios):
        active = 0.5 + 0.5 * math.tanh(log_odds / 2)
        predicted = starts * (1 - active) + (1 - ends) * active
        odds[t] = log_odds = ratio + math.log(ends / starts * predicted / (1 - predicted))
    return odds

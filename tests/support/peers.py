"""The same features from openSMILE and librosa, for tests and benchmarks to compare with."""

import librosa
import numpy as np


def named_channels(audio, names):
    """From (samples, channels) to one waveform for each name."""
    mixes = {
        "left": lambda: audio[:, 0],
        "right": lambda: audio[:, 1],
        "mean": lambda: (audio[:, 0] + audio[:, -1]) / 2,
        "difference": lambda: audio[:, 0] - audio[:, 1],
    }
    return [np.ascontiguousarray(mixes[name]()) for name in names]


def smile_for(settings, folder):
    """An openSMILE extractor for HtkFeatures, with its configuration saved in the folder."""
    import opensmile  # here, so that librosa's benchmark doesn't pay for it

    frames = {"frameSize": settings.frame_s, "frameStep": settings.hop_s}
    mel = {"nBands": settings.bands, "lofreq": 0, "hifreq": settings.top_hz, "usePower": 1}
    steps = [
        ("frames", "cFramer", "wave", frames | {"frameCenterSpecial": "left"}),
        ("windowed", "cWindower", "frames", {"winFunc": "ham"}),
        ("spectra", "cTransformFFT", "windowed", {}),
        ("magnitudes", "cFFTmagphase", "spectra", {}),
        ("mel", "cMelspec", "magnitudes", mel | {"htkcompatible": 1}),
    ]
    if settings.cepstra:
        cepstra = {"firstMfcc": 1, "lastMfcc": settings.cepstra, "htkcompatible": 1}
        steps.append(("static", "cMfcc", "mel", cepstra))
    else:
        steps.append(("static", "cVectorOperation", "mel", {"operation": "log", "logfloor": 1}))
    levels = ["static"]
    if settings.energy:
        steps.append(("energy", "cEnergy", "frames", {"htkcompatible": 1, "rms": 0, "log": 1}))
        levels = ["static;energy"]
    for order in range(settings.deltas):
        width = {"deltawin": settings.delta_side_frames}
        steps.append((f"delta{order}", "cDeltaRegression", levels[-1], width))
        levels.append(f"delta{order}")
    steps.append(("features", "cVectorConcat", ";".join(levels), {"includeSingleElementFields": 1}))

    lines = ["[componentInstances:cComponentManager]", "instance[dataMemory].type=cDataMemory"]
    lines += [f"instance[{name}].type={kind}" for name, kind, _, _ in steps]
    for name, kind, source, options in steps:
        lines += [f"[{name}:{kind}]", f"reader.dmLevel={source}", f"writer.dmLevel={name}"]
        lines += [f"{key}={value}" for key, value in options.items()]
    lines += [r"\{\cm[source{?}:source]}", r"\{\cm[sink{?}:sink]}"]
    path = folder / "features.conf"
    path.write_text("\n".join(lines) + "\n")
    return opensmile.Smile(feature_set=str(path), feature_level="features")


def smile_features(smile, audio, settings):
    """openSMILE takes 16-bit samples, so each channel must fit them exactly to compare."""
    waves = named_channels(audio, settings.channels)
    return np.hstack([smile(wave, settings.rate)[0].T for wave in waves])


def librosa_features(wave, settings):
    """MelFeatures of one waveform."""
    mel = librosa.feature.melspectrogram(
        y=wave,
        sr=settings.rate,
        n_fft=settings.fft_samples,
        win_length=settings.frame_samples,
        hop_length=settings.hop_samples,
        window=settings.window,
        pad_mode="reflect",
        power=2 if settings.spectrum == "power" else 1,
        n_mels=settings.bands,
        fmin=settings.min_hz,
        fmax=settings.max_hz,
        norm="slaney" if settings.area_normalised else None,
    )
    power = mel if settings.spectrum == "power" else mel**2
    values = librosa.power_to_db(
        power, amin=10 ** (settings.floor_db / 10), top_db=settings.range_db
    )
    if settings.cepstra:
        values = librosa.feature.mfcc(S=values, n_mfcc=settings.cepstra)
    width = 2 * settings.delta_side_frames + 1
    orders = range(1, settings.deltas + 1)
    deltas = [librosa.feature.delta(values, width=width, order=order) for order in orders]
    if settings.second_delta == "slope":
        deltas[1] = librosa.feature.delta(deltas[0], width=width)
    return np.vstack([values[1:] if settings.cepstra else values, *deltas]).T

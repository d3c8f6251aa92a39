"""A folder of clips for each class, as recordings that train but are never scored."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedflow.core.events import Event
from sedflow.core.known import COMPLETE, Known
from sedflow.datasets.folder.classes import new_name
from sedflow.datasets.folder.findings import Findings
from sedflow.datasets.folder.marks import Marked
from sedflow.datasets.manifest import STRONG, Recording
from sedflow.datasets.settings import Folder
from sedflow.io.audio import probe, read_audio
from sedflow.io.memo import remembered

BACKGROUND = "background"
PREFIX = "[clips]/"  # of their filenames, so that no other recording has the same
MAX_CLIP_S = 120
FRAME_S, BANDS = 0.02, 32
SOUND_SHARE = 0.9


def mark_clips(clips: list[Recording], settings: Folder, findings: Findings) -> list[Marked]:
    """A clip holds its class somewhere. What stands out is taught, and the rest is unknown."""
    if not settings.clips:
        return []
    folders = {each: each.filename.partition("/")[0] for each in clips if "/" in each.filename}
    findings.error(
        "Clips outside any class's folder. Move each into a folder named after its class.",
        *(each.path for each in clips if each not in folders),
    )
    sounds = [each for each, folder in folders.items() if folder.casefold() != BACKGROUND]
    findings.error(
        f"Clips of over {MAX_CLIP_S} s. Cut them down, or label their events in a table.",
        *(each.path for each in sounds if each.duration_s > MAX_CLIP_S),
    )
    names = [each.filename for each in sounds if each.duration_s <= MAX_CLIP_S]
    spans, problems = remembered(settings.clips, names, "prominent", prominent_span)
    findings.error("Unreadable clips. Mend them, or remove them.", *problems)
    marked = []
    for clip, folder in folders.items():
        recording = clip._replace(part=STRONG, filename=PREFIX + clip.filename)
        if folder.casefold() == BACKGROUND:
            marked.append(Marked(recording, [], COMPLETE.unscored([])))
        elif clip.filename in spans and (label := new_name(folder, settings)):
            events = [Event(spans[clip.filename][0], spans[clip.filename][1], label)]
            marked.append(Marked(recording, events, Known([], picked=events, is_clip=True)))
    return marked


def prominent_span(path: Path) -> list[float]:
    """The shortest stretch that holds most of what rises above each band's own background."""
    duration_s, rate, _ = probe(path)
    size = max(2 * BANDS, round(FRAME_S * rate))
    samples = np.pad(read_audio(path, rate, mono=True)[:, 0], size // 2, "reflect")
    frames = sliding_window_view(samples, size)[:: size // 2] * np.hanning(size)
    power = np.abs(np.fft.rfft(frames)) ** 2
    edges = np.unique(np.geomspace(1, power.shape[1] - 1, BANDS).astype(int))
    bands = np.add.reduceat(power, edges, axis=1) + 1e-9 * power.max() + 1e-30
    rise_db = 10 * np.log10(bands / np.percentile(bands, 25, axis=0))
    prominence = np.maximum(rise_db - 10, 0).max(axis=1) ** 2
    if not prominence.any():
        return [0.0, duration_s]
    totals = np.append(0, np.cumsum(prominence))
    ends = np.searchsorted(totals, totals + SOUND_SHARE * totals[-1])
    start = int(np.where(ends < len(totals), ends - np.arange(len(totals)), len(totals)).argmin())
    times_s = (np.array([start - 1, ends[start]]) * (size // 2) / rate).clip(0, duration_s)
    return times_s.round(4).tolist()

"""A detector over many recordings, with a progress bar. A bad file is named, and stops no other."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sedflow.core.errors import UserError
from sedflow.core.events import Event, EventTable
from sedflow.inference.detector import Detector, OnScores
from sedflow.io.files import atomic
from sedflow.io.tsv import format_tsv

BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


def detect_all(
    detector: Detector,
    recordings: dict[str, Path],
    threshold: float | None = None,
    scores_folder: Path | None = None,
    quiet: bool = False,
) -> tuple[EventTable, list[str]]:
    """The events of each good recording, and what is wrong with each of the others."""
    sizes = {name: _size(path) for name, path in recordings.items()}
    interval_s = 0.1 if sys.stderr.isatty() else 30
    bar = tqdm(total=sum(sizes.values()), bar_format=BAR, mininterval=interval_s, disable=quiet)
    ended = threading.Event()

    def detect(name: str) -> list[Event] | UserError:
        shown = 0

        def advance(share: float) -> None:
            nonlocal shown
            if ended.is_set():  # only the main thread hears Ctrl-C
                raise KeyboardInterrupt
            done = round(share * sizes[name])
            with bar.get_lock():
                bar.update(done - shown)
            shown = done

        table = scores_folder / f"{name}.scores.tsv" if scores_folder else None
        try:
            with _score_table(table, detector.classes) if table else nullcontext() as save:
                return detector.detect(recordings[name], threshold, save, advance)
        except UserError as error:
            tqdm.write(f"Left out: {error}", file=sys.stderr)
            return error.with_traceback(None)
        finally:
            advance(1)

    events: EventTable = {}
    problems = []
    with bar, threadpool_limits(1):
        try:
            outcomes = detector.cores.map_recordings(detect, recordings)
            for count, (name, outcome) in enumerate(zip(recordings, outcomes, strict=True), 1):
                bar.set_description_str(f"{count:,}/{len(recordings):,} files", refresh=False)
                if isinstance(outcome, UserError):
                    problems.append(str(outcome))
                else:
                    events[name] = outcome
        finally:
            ended.set()
    return events, problems


def _size(path: Path) -> int:
    """As a measure of the work. A missing file is reported when its turn comes."""
    return 1 + (path.stat().st_size if os.path.exists(path) else 0)  # noqa: PTH110 (never raises)


@contextmanager
def _score_table(path: Path, classes: list[str]) -> Iterator[OnScores]:
    """A row for each frame, in the columns that sed_scores_eval reads."""
    row = "\t".join(["%.6f"] * 2 + ["%.6g"] * len(classes)) + "\n"
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:

        def save(times: np.ndarray, scores: np.ndarray) -> None:
            file.write(row * len(times) % tuple(np.hstack([times, scores]).ravel().tolist()))

        file.write(format_tsv(["onset", "offset", *classes], []))
        yield save

"""A detector over many recordings, with a progress bar. A bad file is named, and stops no other."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sedflow.core.candidates import Candidates
from sedflow.core.errors import UserError
from sedflow.inference.detector import Detector, OnScores
from sedflow.io.audio import notes_on
from sedflow.io.outputs import Outputs
from sedflow.io.sources import Source, describe
from sedflow.io.tsv import format_tsv

BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


class Batch(NamedTuple):
    found: dict[str, Candidates]  # of each good recording
    sources: dict[str, Source]
    problems: list[str]  # what is wrong with each of the others


def detect_all(
    detector: Detector,
    recordings: dict[str, Path],
    with_rejected: bool = True,
    scores_folder: Path | None = None,
    quiet: bool = False,
    outputs: Outputs | None = None,
) -> Batch:
    """Frame scores are written through `outputs`."""
    writer = outputs or Outputs()
    sizes = {name: _size(path) for name, path in recordings.items()}
    interval_s = 0.1 if sys.stderr.isatty() else 30
    bar = tqdm(total=sum(sizes.values()), bar_format=BAR, mininterval=interval_s, disable=quiet)
    ended = threading.Event()

    def detect(name: str) -> tuple[Candidates, Source] | UserError:
        shown = 0

        def advance(share: float) -> None:
            nonlocal shown
            if ended.is_set():  # only the main thread hears Ctrl-C
                raise KeyboardInterrupt
            done = round(share * sizes[name])
            with bar.get_lock():
                bar.update(done - shown)
            shown = done

        path, table = recordings[name], scores_folder and score_file(scores_folder, name)
        try:
            with _score_table(writer, table, detector.classes) if table else nullcontext() as save:
                found = detector.candidates(path, save, advance, with_rejected)
            for note in notes_on(path):
                tqdm.write(f"Note: {path} {note}", file=sys.stderr)
            return found, describe(path)
        except UserError as error:
            tqdm.write(f"Left out: {error}", file=sys.stderr)
            return error.with_traceback(None)
        finally:
            advance(1)

    batch = Batch({}, {}, [])
    with bar, threadpool_limits(1):
        try:
            outcomes = detector.cores.map_recordings(detect, recordings)
            for count, (name, outcome) in enumerate(zip(recordings, outcomes, strict=True), 1):
                bar.set_description_str(f"{count:,}/{len(recordings):,} files", refresh=False)
                if isinstance(outcome, UserError):
                    batch.problems.append(str(outcome))
                else:
                    batch.found[name], batch.sources[name] = outcome
        finally:
            ended.set()
    return batch


def score_file(folder: Path, recording: str) -> Path:
    return folder / f"{recording}.scores.tsv"


def _size(path: Path) -> int:
    """The file's size, as a measure of the work. A missing file is reported when its turn comes."""
    return 1 + (path.stat().st_size if os.path.exists(path) else 0)  # noqa: PTH110 (never raises)


@contextmanager
def _score_table(outputs: Outputs, path: Path, classes: list[str]) -> Iterator[OnScores]:
    """A row for each frame, in the columns that sed_scores_eval reads."""
    row = "\t".join(["%.6f"] * 2 + ["%.6g"] * len(classes)) + "\n"
    with outputs.building(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:

        def save(times: np.ndarray, scores: np.ndarray) -> None:
            file.write(row * len(times) % tuple(np.hstack([times, scores]).ravel().tolist()))

        file.write(format_tsv(["onset", "offset", *classes], []))
        yield save

"""Find events in recordings with a trained detector."""

import argparse
import os
import sys
from collections.abc import Collection
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.inference.batch import detect_all
from sedflow.inference.detector import Detector, check_threshold
from sedflow.io.folders import AUDIO_SUFFIX, name_recordings
from sedflow.labels.write import FORMATS, check_destination, write_events


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "detector", type=Path, help="a folder such as results/main/detectors/default"
    )
    parser.add_argument("audio", type=Path, nargs="+", help="recordings, or folders of them")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="the table, or a folder for Raven's or Audacity's files (default: standard output)",
    )
    parser.add_argument("--format", choices=FORMATS, default="dcase", help="default: dcase")
    parser.add_argument(
        "--threshold",
        type=float,
        help="the least confidence of an event, from 0 to 1: lower finds more, higher errs less "
        "(default: the detector's own)",
    )
    parser.add_argument(
        "--save-scores",
        type=Path,
        nargs="?",
        const=True,
        metavar="DIR",
        help="keep each recording's frame scores there (default: `scores`, beside the output)",
    )
    parser.add_argument("--cores", type=int, metavar="N", help="use at most N (default: all)")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only events and errors")


def main(arguments: argparse.Namespace) -> int:
    output = None if arguments.output == Path("-") else arguments.output
    scores = arguments.save_scores
    if scores is True:
        scores = (output.parent if output else Path()) / "scores"
    check_threshold(arguments.threshold)
    detector = Detector.load(arguments.detector, arguments.cores)
    recordings = name_recordings(arguments.audio)

    check_destination(len(recordings), output, arguments.format)
    for path in filter(None, (output, scores)):
        _check_writable(path, arguments.detector, recordings.values())
    if scores and (scores.is_file() or scores == output):
        raise UserError(f"{scores} cannot hold the scores. Give --save-scores a folder.")
    if output and arguments.format != "dcase" and len(recordings) > 1:
        output.mkdir(parents=True, exist_ok=True)  # even if only one of them can be read

    events, problems = detect_all(
        detector, recordings, arguments.threshold, scores, arguments.quiet
    )
    if events:
        write_events(events, output and output.resolve(), arguments.format, detector.top_hz)
        if not arguments.quiet:
            count = sum(map(len, events.values()))
            place = f", written to {output}" if output else ""
            print(f"{count:,} events in {len(events):,} recordings{place}.", file=sys.stderr)
    if problems:
        raise UserError(f"{len(problems):,} of {len(recordings):,} files were left out, as above.")
    return 0


def _check_writable(path: Path, detector: Path, recordings: Collection[Path]) -> None:
    """Before the work, which may take hours."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is not a file or a folder. For standard output, leave out -o.")
    is_input = path.is_file() and any(each.exists() and path.samefile(each) for each in recordings)
    if is_input or AUDIO_SUFFIX.search(path.name):
        raise UserError(f"{path} is the name of a recording. Write the results elsewhere.")
    if path.resolve().is_relative_to(detector.resolve()):
        raise UserError(f"{path} is in the detector's folder. Write the results elsewhere.")
    start = path.resolve().parent if path.is_file() else path.resolve()
    folder = next(each for each in (start, *start.parents) if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"{path} cannot be written: {folder} is not a writable folder.")

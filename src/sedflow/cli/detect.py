"""Find events in recordings with a trained detector."""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from sedflow.cli.clock_options import add_clock_arguments
from sedflow.cli.destinations import check_apart_from_inputs, check_writable
from sedflow.core.candidates import Thresholds, check_threshold
from sedflow.core.clock import Clock
from sedflow.core.errors import UserError
from sedflow.core.events import EventTable
from sedflow.core.phrases import first_lines
from sedflow.inference.batch import detect_all, score_file
from sedflow.inference.detector import Detector
from sedflow.io.folders import describe_files, find_recordings, is_hidden
from sedflow.io.outputs import SPARE_SUFFIX, Outputs, is_replaceable
from sedflow.io.sources import untimed, with_starts
from sedflow.labels.write import FORMATS, Format, Sources, format_events, output_files

_TABLE_SUFFIX = re.compile(rf"\.(txt|tsv|csv)({re.escape(SPARE_SUFFIX)}\d*)?$", re.IGNORECASE)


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
        type=_threshold,
        action="append",
        metavar="[CLASS=]T",
        help="the least confidence of an event, from 0 to 1: lower finds more, higher errs less; "
        "may be repeated (default: the detector's own)",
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
    parser.add_argument(
        "-q", "--quiet", action="store_true", help="show no progress and no summary"
    )
    add_clock_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    output = None if arguments.output == Path("-") else arguments.output
    scores = arguments.save_scores
    if scores is True:
        scores = (output.parent if output else Path()) / "scores"
    detector = Detector.load(arguments.detector, arguments.cores)
    threshold = _thresholds(dict(arguments.threshold or []), detector.classes)
    check_threshold(threshold, detector.classes)
    recordings, passed_over = find_recordings(arguments.audio)

    for path in filter(None, (output, scores)):
        check_apart_from_inputs(path, arguments.detector, recordings.values())
    if scores and (scores.is_file() or scores == output):
        raise UserError(f"{scores} cannot hold the scores. Give --save-scores a folder.")
    target = output and output.resolve()
    files = output_files(list(recordings), target, arguments.format)
    tables = [score_file(scores, name) for name in recordings] if scores else []
    check_writable([*filter(None, files), *tables])
    if target and target in files and not is_replaceable(target):
        raise UserError(
            f"{output} is kept, as it has been edited or sedflow has no record of writing it. "
            "Give -o another name, or delete the file if you don't need it."
        )
    _report_passed_over(passed_over, recordings.values(), arguments.quiet)

    outputs = Outputs()
    found, sources, problems = detect_all(
        detector, recordings, threshold is not None, scores, arguments.quiet, outputs
    )
    events = {name: each.at(threshold).accepted for name, each in found.items()}
    sources = with_starts(sources, Clock(arguments.time_pattern, arguments.timezone))
    if note := untimed(sources, is_expected=bool(arguments.time_pattern or arguments.timezone)):
        _say(note)
    failures = _write(events, files, outputs, arguments.format, detector.top_hz, sources)
    if events and not arguments.quiet:
        count = sum(map(len, events.values()))
        place = f", written to {outputs.diverted.get(target, output)}" if target else ""
        _say(f"{count:,} events in {len(events):,} recordings{place}.")
    if detector.unfamiliar:
        count = len(detector.unfamiliar)
        _say(f"Far outside the training audio: {count:,} of {len(events):,} recordings.")
    _report_kept(outputs.diverted)
    if problems:
        failures.append(f"{len(problems):,} of {len(recordings):,} files were left out, as above.")
    if failures:
        raise UserError("\n".join(failures))
    return 0


def _threshold(text: str) -> tuple[str, float]:
    label, _, number = text.rpartition("=")
    try:
        return label.strip(), float(number.replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither 0.7 nor owl=0.7 in form") from None


def _thresholds(given: dict[str, float], classes: list[str]) -> Thresholds:
    """One without a class serves the classes that have none of their own."""
    others = dict.fromkeys(classes, given.pop("")) if "" in given else {}
    return others | given or None


def _write(
    events: EventTable,
    files: dict[Path | None, list[str]],
    outputs: Outputs,
    format: Format,
    high_hz: float,
    sources: Sources,
) -> list[str]:
    """Write each file that has a readable recording, and return the failures."""
    failures = []
    for file, names in files.items():
        if table := {name: events[name] for name in names if name in events}:
            text = format_events(table, format, high_hz, sources)
            try:
                if file:
                    outputs.write(file, text)
                else:
                    sys.stdout.write(text)
            except UserError as error:
                failures.append(str(error))
    return [first_lines(failures)] if failures else []


def _report_passed_over(paths: list[Path], recordings: Iterable[Path], quiet: bool) -> None:
    """All are counted. Those that are expected beside recordings are not named."""
    stems = {_stem(path) for path in recordings}

    def is_expected(path: Path) -> bool:
        is_table = _TABLE_SUFFIX.search(path.name) and _stem(path) in stems
        return bool(is_table) or is_hidden(path.name)

    others = [str(path) for path in paths if not is_expected(path)]
    kinds = [describe_files(others)] if others else []
    if expected := len(paths) - len(others):
        kinds.append(f"{expected:,} hidden, or labels and results beside the audio")
    if others or (paths and not quiet):
        _say(f"Passed over, as not audio ({len(paths):,}): {'; '.join(kinds)}.")


def _stem(path: Path) -> tuple[Path, str]:
    return path.parent, path.name.partition(".")[0]


def _report_kept(diverted: dict[Path, Path]) -> None:
    if diverted:
        _say(
            "These files are kept, as they have been edited or sedflow has no record of writing "
            "them. To have one replaced, delete it and run again."
        )
        _say(
            first_lines(
                [
                    f"{old}: the new results are in {new.name}"
                    for old, new in sorted(diverted.items())
                ]
            )
        )


def _say(message: str) -> None:
    print(message, file=sys.stderr)

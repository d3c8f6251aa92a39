"""`sedflow review`: pick the detections that are most worth a person's verdict."""

import argparse
import shlex
import sys
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from sedflow.cli.destinations import check_apart_from_inputs, check_writable
from sedflow.cli.label_options import add_label_arguments, given_answers
from sedflow.core.errors import UserError
from sedflow.core.phrases import listed
from sedflow.core.places import REVIEW_PAGE
from sedflow.inference.batch import detect_all
from sedflow.inference.detector import Detector
from sedflow.io.folders import describe_files, find_recordings
from sedflow.labels.answers import Answers
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_labels
from sedflow.labels.reading import Labels
from sedflow.review.folder import TABLE, Purpose, require_unused, sketch, write_review
from sedflow.review.picking import for_calibration, for_learning
from sedflow.review.settled import unsettled

USUAL_COUNT, MOST_ITEMS = 100, 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("detector", type=Path, help="a folder such as results/main/detectors/default")
    add("audio", type=Path, nargs="+", help="recordings, or folders of them")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add("--count", type=int, metavar="N", help="default: 100, or for calibration 100 a class")
    add("--for", dest="purpose", choices=get_args(Purpose), default="learning")
    for option, purpose in (("--known", "labels or verdicts"), ("--partial", "partial labels")):
        purpose += " whose spans are not asked about again; may be repeated"
        add(option, type=Path, action="append", default=[], metavar="TABLE_OR_DIR", help=purpose)
    add("--cores", type=int, metavar="N", help="use at most N (default: all)")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add_label_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    folder, count = arguments.output, arguments.count
    if count is not None and not 1 <= count <= MOST_ITEMS:
        raise UserError(f"--count must be from 1 to {MOST_ITEMS:,}, not {count}.")
    require_unused(folder)
    detector = Detector.load(arguments.detector, arguments.cores)
    recordings, passed_over = find_recordings(arguments.audio)
    check_apart_from_inputs(folder, arguments.detector, recordings.values())
    check_writable([folder / TABLE])
    if passed_over:
        others = describe_files([str(each) for each in passed_over])
        print(f"Passed over, as not audio ({len(passed_over):,}): {others}.", file=sys.stderr)
    answers = given_answers(arguments)
    known = [_read(path, replace(answers, use="training"), recordings) for path in arguments.known]
    known += [
        _read(path, replace(answers, use="partial"), recordings) for path in arguments.partial
    ]
    for labels, names in known:
        for name in labels.complete & names.keys():  # nothing is left to ask there
            recordings.pop(names[name], None)

    found, sources, problems = detect_all(detector, recordings, quiet=arguments.quiet)
    for labels, names in known:
        found = unsettled(found, labels, {n: each for n, each in names.items() if each in found})
    if arguments.purpose == "calibration":
        items = for_calibration(
            found, count or min(MOST_ITEMS, USUAL_COUNT * len(detector.classes))
        )
    else:
        items = for_learning(found, count or USUAL_COUNT, partial(sketch, sources=sources))
    write_review(folder, items, sources, detector, arguments.purpose)
    print(_advice(len(items), arguments))
    if problems:
        raise UserError(f"{len(problems):,} of {len(recordings):,} files were left out, as above.")
    return 0


def _read(path: Path, answers: Answers, names: Collection[str]) -> tuple[Labels, dict[str, str]]:
    labels = read_labels(path, answers=answers).checked()
    pairing = pair(labels.names, names)
    if pairing.ambiguous:
        raise UserError(
            f"{path}: cannot tell which recordings are meant by {listed(pairing.ambiguous)}. "
            "Name them by their paths below the audio folder."
        )
    if pairing.unknown:
        count, examples = len(pairing.unknown), listed(pairing.unknown, 2)
        print(f"{path}: {count:,} recording(s) are not in this audio: {examples}.", file=sys.stderr)
    return labels, pairing.matched


def _advice(count: int, arguments: argparse.Namespace) -> str:
    if not count:
        return "The detector finds nothing here that is not yet settled, so the review is empty."
    folder = arguments.output
    detector, table = (shlex.quote(str(each)) for each in (arguments.detector, folder / TABLE))
    then = {
        "learning": f"give that table to `sedflow init` too, with `--labels {table}`",
        "calibration": f"run `sedflow calibrate {detector} {table} --precision 0.9 -o NEW`",
    }
    return (
        f"{count:,} items. Open {folder / REVIEW_PAGE} in a browser, and save your verdicts as "
        f"{folder / TABLE}.\nThen {then[arguments.purpose]}."
    )

"""`sedflow calibrate`: from verdicts to a copy of a detector with thresholds for a precision."""

import argparse
import os
import shutil
import stat
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from sedflow.cli.destinations import check_apart_from_inputs, check_writable
from sedflow.core.candidates import confidence
from sedflow.core.errors import UserError
from sedflow.core.events import Event
from sedflow.core.phrases import listed
from sedflow.inference.description import FILENAME, NEWEST_FORMAT, Description
from sedflow.inference.detector import Detector
from sedflow.io.files import atomic, write_json
from sedflow.io.tsv import write_tsv
from sedflow.labels.answers import Answers
from sedflow.labels.read import read_labels
from sedflow.review.folder import require_fair_sample
from sedflow.review.precision import RISK, Finding, lowest_threshold, verdicts_needed

RECORD = "calibration.tsv"
Sample = tuple[np.ndarray, np.ndarray]  # confidences, and whether each detection was right


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("detector", type=Path, help="the detector that was reviewed")
    add("verdicts", type=Path, nargs="+", help="the tables of `review --for calibration`")
    add("--precision", type=_share, required=True, metavar="P", help="such as 0.9")
    add("-o", "--output", type=Path, required=True, metavar="NEW_DETECTOR", help="a new folder")


def main(arguments: argparse.Namespace) -> int:
    output, wanted = arguments.output, arguments.precision
    description = Detector.load(arguments.detector, cores=1).description
    if os.path.lexists(output):
        raise UserError(f"{output} exists, and is never overwritten. Give -o a new folder.")
    check_apart_from_inputs(output, arguments.detector, [])
    check_writable([output])
    samples = _read_samples(arguments.verdicts, description)
    findings = {label: lowest_threshold(*sample, wanted) for label, sample in samples.items()}
    for label, finding in findings.items():
        print(f"{label}: {_proven(finding) if finding else _lacking(samples[label], wanted)}")
    proven = {label: finding for label, finding in findings.items() if finding}
    if not proven:
        raise UserError(
            f"These verdicts prove a precision of {wanted:g} for no class, so no detector is "
            "written. Review more with `--known`, or ask for a lower precision."
        )
    _write_copy(arguments.detector, output, description, proven, wanted)
    print(
        f"\nWrote {output}. On audio like the reviewed, each new threshold gives a precision of "
        f"{wanted:g} or more, with {1 - RISK:.0%} confidence."
    )
    if others := [label for label in findings if label not in proven]:
        print(f"These keep their thresholds, and have no such promise: {listed(others, 20)}.")
    return 0


def _share(text: str) -> float:
    try:
        share = float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1, as 0.9 is")
    return share


def _read_samples(paths: list[Path], description: Description) -> dict[str, Sample]:
    """A row without a confidence was added by the reviewer, and is no detection."""
    verdicts: dict[tuple[str, Event], bool] = {}
    open_rows = 0
    for path in paths:
        require_fair_sample(path, description)
        labels = read_labels(path, answers=Answers(use="partial")).checked()
        if not labels.has_verdicts:
            raise UserError(f"{path} has no verdicts. Give it a column `verdict` of yes and no.")
        open_rows += sum(map(len, labels.unsure.values()))
        # A right detection is among the `events` if it lies in a span marked `[checked]`.
        for table, is_right in (
            (labels.events, True),
            (labels.picked, True),
            (labels.absent, False),
        ):
            verdicts |= {(name, e): is_right for name in table for e in table[name]}
    by_class = defaultdict(list)
    for (_, event), is_right in verdicts.items():
        if event.confidence is not None:
            by_class[event.label].append((confidence(event), is_right))
    if strays := sorted(by_class.keys() - set(description.classes)):
        raise UserError(
            f"The verdicts are on {listed(map(repr, strays))}, which the detector doesn't know. "
            "For a wrong class, keep the row's label and say no."
        )
    if any(not 0 <= value <= 1 for rows in by_class.values() for value, _ in rows):
        raise UserError("A confidence is not from 0 to 1. Leave that column as `review` wrote it.")
    if open_rows:
        print(
            f"{open_rows:,} rows are unsure or have no verdict, and are left out.", file=sys.stderr
        )
    columns = {label: np.reshape(by_class[label], (-1, 2)).T for label in description.classes}
    return {label: (values, right) for label, (values, right) in columns.items()}


def _proven(found: Finding) -> str:
    return (
        f"threshold {found.threshold:.4f}. Of {found.verdicts:,} verdicts from there up, "
        f"{found.precision:.1%} are right [{found.low:.1%}, {found.high:.1%}]. "
        f"It keeps {found.kept:.0%} of the right detections."
    )


def _lacking(sample: Sample, wanted: float) -> str:
    start, more = f"no threshold from {len(sample[0]):,} verdicts", verdicts_needed(*sample, wanted)
    if more is None:
        return f"{start}. Too few of even the most confident are right: train on these verdicts."
    return f"{start}. It needs about {more:,} more."


def _write_copy(
    folder: Path, output: Path, description: Description, proven: dict[str, Finding], wanted: float
) -> None:
    thresholds = description.thresholds | {label: proven[label].threshold for label in proven}
    changes = {"format_version": NEWEST_FORMAT, "thresholds": thresholds}
    with atomic(output) as partial:
        # The study's scores were taken at the old thresholds.
        shutil.copytree(folder, partial, ignore=shutil.ignore_patterns("scores.json", ".*"))
        partial.chmod(partial.stat().st_mode | stat.S_IWUSR)  # the original may be read-only
        write_json(partial / FILENAME, description.model_dump(mode="json") | changes, indent=2)
        rows = ([label, wanted, *(round(x, 4) for x in each)] for label, each in proven.items())
        write_tsv(partial / RECORD, ["class", "wanted", *Finding._fields], rows)

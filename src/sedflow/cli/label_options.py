"""The options of `init` and `score` that answer questions about label tables."""

import argparse
import math

from sedflow.labels.answers import Answers


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    about = "For tables that could be read in several ways. Each applies where it fits."
    add = parser.add_argument_group("reading the labels", about).add_argument
    add(
        "--label-column",
        action="append",
        type=_name,
        metavar="NAME",
        help="the column of the labels; if repeated, a table takes the first that it has",
    )
    add("--class", dest="class_name", type=_name, metavar="NAME", help="of rows without a label")
    add(
        "--ignore-column",
        action="append",
        type=_name,
        metavar="NAME",
        help="a column to take no notice of; may be repeated",
    )
    add("--min-confidence", type=_finite, metavar="P", help="true events have at least this")
    add("--complete", action="store_true", help="the accepted rows of a review are all the events")


def given_answers(arguments: argparse.Namespace) -> Answers:
    return Answers(
        tuple(arguments.label_column or ()),
        arguments.class_name,
        tuple(arguments.ignore_column or ()),
        arguments.min_confidence,
        arguments.complete,
    )


def _name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the name is empty")
    return text.strip()


def _finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 0.5")
    return value

"""The last two stages of an experiment: its tables, and its page."""

import math
import textwrap
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sedflow.files import read_json, write_json, write_text
from sedflow.labels.spreadsheet import write_tsv
from sedflow.reporting.formats import plain_text, write_formats
from sedflow.reporting.metrics import SHOWN
from sedflow.reporting.scoreboard import Scoreboard
from sedflow.reporting.settings import CLASSES, RANKING, Outcome, Table
from sedflow.reporting.sheet import Sheet
from sedflow.reporting.tables import classes, fill, ranking


@dataclass
class _Made:
    """What the page takes over from the tables."""

    metric: str
    sheets: dict[str, Sheet]


def make_tables(
    name: str,
    tables: dict[str, Table],
    outcomes: list[Outcome],
    manifests: dict[str, Path],
    notes: list[str],
    output: Path,
) -> None:
    """Systems are ranked by the first metric of the first table of scores, or by event F1."""
    board = Scoreboard(outcomes, manifests, notes)
    metric = next((t.metrics[0] for t in tables.values() if t.kind == "scores"), "event_f1")
    sheets = {key: fill(key, table, board) for key, table in tables.items()}
    if outcomes:
        sheets |= {RANKING: ranking(board, metric), CLASSES: classes(board, metric)}
    for key, sheet in sheets.items():
        write_formats(output / "tables", key, sheet)
    _write_scores(output / "scores.tsv", board)
    write_text(output / "summary.txt", _summary(name, sheets, board.notes))
    write_json(output / "sheets.json", asdict(_Made(metric, sheets)))


def make_report(
    name: str,
    tables_folder: Path,
    outcomes: list[Outcome],
    manifests: dict[str, Path],
    notes: list[str],
    settings: dict[str, Any],
    jobs: list[Path],
    output: Path,
) -> None:
    """`tables_folder` is the output of `make_tables`."""
    from sedflow.reporting.report import render  # the tables need none of its libraries

    made = TypeAdapter(_Made).validate_python(read_json(tables_folder / "sheets.json"))
    board = Scoreboard(outcomes, manifests, notes)
    page = render(name, board, made.metric, made.sheets, settings, jobs)
    write_text(output / "report.html", page)


def _write_scores(path: Path, board: Scoreboard) -> None:
    rows = []
    for whole in board.clean:
        for dataset, entry in whole.by("dataset").items():
            values = (entry.value(metric) for metric in SHOWN)
            scores = [None if math.isnan(value) else round(value, 6) for value in values]
            scope = [len(entry.outcomes), *board.coverage(entry)]
            rows.append([entry.system, dataset, entry.scored_on, *scores, *scope])
    header = ["system", "dataset", "scored_on", *SHOWN, "seeds", "recordings", "recordings_listed"]
    write_tsv(path, header, rows)


def _summary(name: str, sheets: dict[str, Sheet], notes: list[str]) -> str:
    if RANKING in sheets:
        sheet = sheets[RANKING]
        shown = [sheet.keeping(i for i, each in enumerate(sheet.headings) if not each.detail)]
    else:
        shown = list(sheets.values())
    wrapped = (textwrap.fill(f"Note: {note}", 100) + "\n" for note in notes)
    return f"{name}: " + "\n".join(map(plain_text, shown)) + "".join(wrapped)

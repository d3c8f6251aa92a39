"""The last two stages of an experiment: its tables, and its page."""

import math
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sedflow.io.files import read_json, write_json, write_text
from sedflow.io.tsv import write_tsv
from sedflow.reporting.formats import plain_text, write_formats
from sedflow.reporting.metrics import SHOWN
from sedflow.reporting.scoreboard import Scoreboard
from sedflow.reporting.settings import Outcome, TableSettings
from sedflow.reporting.tables import RANKING, Sheets, fill_all

FIRST_METRICS = 6


def make_tables(
    name: str,
    metric: str,
    tables: dict[str, TableSettings],
    outcomes: list[Outcome],
    manifests: dict[str, Path],
    notes: list[str],
    output: Path,
) -> None:
    board = Scoreboard(outcomes, manifests, notes)
    sheets = fill_all(tables, board, metric)
    for key, sheet in (sheets.standard | sheets.configured).items():
        write_formats(output / "tables", key, sheet)
    _write_scores(output / "scores.tsv", board)
    write_text(output / "summary.txt", _summary(name, sheets, board.notes))
    write_json(output / "sheets.json", asdict(sheets))  # for the page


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

    sheets = TypeAdapter(Sheets).validate_python(read_json(tables_folder / "sheets.json"))
    board = Scoreboard(outcomes, manifests, notes)
    write_text(output / "report.html", render(name, board, sheets, settings, jobs))


def _write_scores(path: Path, board: Scoreboard) -> None:
    """The columns of version 0.1 keep their places, and later metrics follow them."""
    first, last = list(SHOWN)[:FIRST_METRICS], list(SHOWN)[FIRST_METRICS:]
    rows = []
    for whole in board.clean:
        for dataset, entry in whole.by("dataset").items():
            values = (entry.value(metric) for metric in SHOWN)
            scores = [None if math.isnan(value) else round(value, 6) for value in values]
            scope = [len(entry.outcomes), *board.coverage(entry)]
            scores[FIRST_METRICS:FIRST_METRICS] = scope
            rows.append([entry.system, dataset, entry.scored_on, *scores])
    scope_header = ["seeds", "recordings", "recordings_listed"]
    write_tsv(path, ["system", "dataset", "scored_on", *first, *scope_header, *last], rows)


def _summary(name: str, sheets: Sheets, notes: list[str]) -> str:
    if sheet := sheets.standard.get(RANKING):
        shown = [sheet.keeping(i for i, each in enumerate(sheet.headings) if not each.detail)]
    else:
        shown = list(sheets.configured.values())
    wrapped = (textwrap.fill(f"Note: {note}", 100) + "\n" for note in notes)
    return f"{name}: " + "\n".join(map(plain_text, shown)) + "".join(wrapped)

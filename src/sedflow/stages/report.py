"""The last two stages of an experiment: its tables, and its page."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sedflow.io.files import read_json, write_json, write_text
from sedflow.labels.write import format_verdicts
from sedflow.reporting import records
from sedflow.reporting.formats import plain_text, write_formats
from sedflow.reporting.missed import possibly_missed
from sedflow.reporting.scoreboard import Scoreboard
from sedflow.reporting.settings import MISSED, Outcome, TableSettings
from sedflow.reporting.tables import RANKING, Sheets, fill_all


def make_tables(
    name: str,
    metric: str,
    tables: dict[str, TableSettings],
    outcomes: list[Outcome],
    manifests: dict[str, Path],
    notes: list[str],
    detectors: list[tuple[str, str]],
    output: Path,
) -> None:
    """`detectors` are the dataset and the system of each."""
    board = Scoreboard(outcomes, manifests, notes)
    sheets = fill_all(tables, board, metric)
    for key, sheet in (sheets.standard | sheets.configured).items():
        write_formats(output / "tables", key, sheet)
    records.write_scores(output / "scores.tsv", board)
    records.write_seeds(output / "seeds.tsv", board)
    records.write_thresholds(output / "thresholds.tsv", board)
    for dataset, system in detectors:
        path = output / "detectors" / system / f"{dataset}.json"
        records.write_detector_scores(path, board, dataset, system)
    write_text(output / "summary.txt", _summary(name, sheets, board.notes))
    write_json(output / "sheets.json", asdict(sheets))  # for the page


def make_report(
    name: str,
    tables_folder: Path,
    outcomes: list[Outcome],
    manifests: dict[str, Path],
    notes: list[str],
    settings: dict[str, Any],
    out_of_fold: dict[str, Path],
    jobs: list[Path],
    output: Path,
) -> None:
    """`tables_folder` is the output of `make_tables`."""
    from sedflow.reporting.report import render  # the tables need none of its libraries

    sheets = TypeAdapter(Sheets).validate_python(read_json(tables_folder / "sheets.json"))
    board = Scoreboard(outcomes, manifests, notes)
    missed = [p for d, job in out_of_fold.items() for p in possibly_missed(board.manifests[d], job)]
    write_text(output / MISSED, format_verdicts(missed))
    write_text(output / "report.html", render(name, board, sheets, settings, missed, jobs))


def _summary(name: str, sheets: Sheets, notes: list[str]) -> str:
    if sheet := sheets.standard.get(RANKING):
        shown = [sheet.keeping(i for i, each in enumerate(sheet.headings) if not each.detail)]
    else:
        shown = list(sheets.configured.values())
    wrapped = (textwrap.fill(f"Note: {note}", 100) + "\n" for note in notes)
    return f"{name}: " + "\n".join(map(plain_text, shown)) + "".join(wrapped)

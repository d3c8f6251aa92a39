"""Puts together report.html, a page that needs no other file and runs no script."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sedflow.core.events import Event
from sedflow.io.events import load_events
from sedflow.reporting import excerpts, plots, provenance
from sedflow.reporting.charts import Axis
from sedflow.reporting.metrics import SHOWN
from sedflow.reporting.pages import fill_page
from sedflow.reporting.scoreboard import Entry, Scoreboard
from sedflow.reporting.sheet import NO_VALUE, Figure, Heading, Sheet
from sedflow.reporting.tables import CLASSES, RANKING, SCORED_ON, Sheets

MAX_LINES, MAX_COLUMNS = 120, 30  # of a table on the page; its files hold all of it
MAX_PARTS = 3


class Ranking(NamedTuple):
    """The systems of one group, with an axis to draw their leading metric on."""

    group: list[Entry]
    sheet: Sheet
    axis: Axis
    figures: list[Figure]

    @property
    def headline(self) -> list[tuple[str, Figure]]:
        """The leader's first three scores."""
        titles = {Heading(each.title) for each in SHOWN.values()}
        cells = zip(self.sheet.headings, self.sheet.cells[0], strict=True)
        return [(h.name, cell) for h, cell in cells if h in titles and isinstance(cell, Figure)][:3]


def render(
    name: str,
    board: Scoreboard,
    sheets: Sheets,
    settings: dict[str, Any],
    missed: list[tuple[str, Event]],
    jobs: list[Path],
) -> str:
    metric, groups = sheets.metric, board.ranked(sheets.metric)
    rankings: list[Ranking] = []
    classes: list[tuple[str, Sheet]] = []
    method: list[str] = []
    if groups:
        ranking = sheets.standard[RANKING]
        method = [note for note in ranking.notes if note not in board.notes]
        rankings = list(_rankings(groups, _unless_said(ranking, board.notes), metric))
        classes = list(_by_part(_unless_said(sheets.standard[CLASSES], ranking.notes)))
    return fill_page(
        "report.html",
        name=name,
        board=board,
        rankings=rankings,
        tables={
            key: _one_part(_cut(key, _unless_said(sheet, method)))
            for key, sheet in sheets.configured.items()
        },
        classes=classes,
        details=[(g, plots.confusions(g), plots.precision_recall(g)) for g in groups[:MAX_PARTS]],
        by_threshold=plots.by_threshold(groups[0][0]) if groups else [],
        missed=missed,
        training=plots.training([entry for group in groups for entry in group]),
        excerpts=excerpts.best_and_worst(_judged(groups[0][0], board) if groups else []),
        excerpt_s=excerpts.EXCERPT_S,
        limits=plots,
        seeds=sorted({outcome.run.seed for entry in board.clean for outcome in entry.outcomes}),
        versions={"sedflow": settings.get("sedflow")} | provenance.versions(),
        records=[provenance.data_sheet(board.manifests), provenance.usage_sheet(jobs)],
        settings=yaml.dump(
            settings,
            Dumper=yaml.CSafeDumper,
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
        ),
    )


def _unless_said(sheet: Sheet, said: list[str]) -> Sheet:
    """Without the notes that stand higher up on the page."""
    return replace(sheet, notes=[note for note in sheet.notes if note not in said])


def _one_part(sheet: Sheet) -> tuple[str | None, Sheet]:
    """If all lines were scored on one part, its name leaves the table, which is then narrower."""
    columns = [i for i, each in enumerate(sheet.headings) if each.name == SCORED_ON]
    parts = {str(line[column]) for line in sheet.cells for column in columns}
    if len(parts) != 1:
        return None, sheet
    return parts.pop(), sheet.keeping(i for i in range(len(sheet.headings)) if i not in columns)


def _rankings(groups: list[list[Entry]], sheet: Sheet, metric: str) -> Iterator[Ranking]:
    """The sheet has a line for each entry of each group, in order."""
    sheet = sheet.keeping(i for i, each in enumerate(sheet.headings) if each.name != SCORED_ON)
    column, start = sheet.headings.index(Heading(SHOWN[metric].title)), 0
    for group in groups:
        part = _cut(RANKING, replace(sheet, cells=sheet.cells[start : start + len(group)]))
        start += len(group)
        figures = [cell for line in part.cells if isinstance(cell := line[column], Figure)]
        ends = (end for figure in figures for end in (figure.value, *(figure.interval or ())))
        yield Ranking(group, part, Axis.over(SHOWN[metric].title, ends), figures)


def _by_part(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    """The classes of each part apart, without the systems that weren't scored on it."""
    column = sheet.headings.index(Heading(SCORED_ON))
    for part in dict.fromkeys(str(line[column]) for line in sheet.cells):
        lines = [line for line in sheet.cells if line[column] == part]
        filled = (
            i
            for i, cells in enumerate(zip(*lines, strict=True))
            if set(map(str, cells)) != {NO_VALUE}
        )
        yield (
            part,
            _cut(CLASSES, replace(sheet, cells=lines).keeping(i for i in filled if i != column)),
        )


def _cut(name: str, sheet: Sheet) -> Sheet:
    if len(sheet.cells) <= MAX_LINES and len(sheet.headings) <= MAX_COLUMNS:
        return sheet
    note = f"This is only the start of the table. All of it is in tables/{name}.tsv."
    short = replace(sheet, cells=sheet.cells[:MAX_LINES], notes=[note, *sheet.notes])
    return short.keeping(range(min(MAX_COLUMNS, len(sheet.headings))))


def _judged(whole: Entry, board: Scoreboard) -> Iterator[excerpts.Judged]:
    for dataset, entry in whole.by("dataset").items():
        manifest = board.manifests[dataset]
        detected = load_events(entry.outcomes[0].decoded / "events.json")
        for each in manifest.part(entry.part):
            if each.name in detected:
                found = manifest.knowledge(each.name).scored(detected[each.name])
                yield excerpts.Judged(dataset, each, manifest.reference(each.name), found)

"""Fills each kind of table from the scoreboard."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sedflow.datasets.manifest import STRONG
from sedflow.datasets.splits import FINAL
from sedflow.io.files import read_json
from sedflow.reporting.metrics import SHOWN
from sedflow.reporting.scoreboard import Entry, Scoreboard
from sedflow.reporting.settings import RowSettings, TableSettings
from sedflow.reporting.sheet import BLANK, Figure, Heading, Line, Sheet
from sedflow.scoring import bootstrap

RANKING, CLASSES = "ranking", "classes"
SCORED_ON = "Scored on"
_COUNTING = ("event_precision", "event_recall", "false_alarms_per_hour")
_INTERVALS = f"In brackets: 95 % intervals from {bootstrap.RESAMPLES} resamples of the recordings."
_OPTIMISTIC = (
    "† Optimistic: training was stopped on each fold's test recordings. "
    "The clean figure is from training stopped on held-out training recordings."
)


@dataclass
class Sheets:
    """All of an experiment's tables."""

    metric: str  # what systems are ranked by
    configured: dict[str, Sheet]
    standard: dict[str, Sheet]  # the ranking and the classes; none without any runs


def fill_all(tables: dict[str, TableSettings], board: Scoreboard, metric: str) -> Sheets:
    """Systems are ranked by the first metric of the first table of scores, or else by `metric`."""
    metric = next((t.metrics[0] for t in tables.values() if t.kind == "scores"), metric)
    sheets = Sheets(metric, {name: _fill(name, t, board) for name, t in tables.items()}, {})
    if entries := [(entry.system, entry) for group in board.ranked(metric) for entry in group]:
        f1s = sorted(("event_f1", "segment_f1"), key=lambda f1: f1 != metric.replace("_er", "_f1"))
        metrics = ["fine_event_f1"] * (metric == "fine_event_f1") + [*f1s, *_COUNTING]
        classes = _classes("Scores of each class", entries, metrics, board, [])
        sheets.standard = {RANKING: _ranking(board, metric), CLASSES: classes}
    return sheets


def _fill(name: str, table: TableSettings, board: Scoreboard) -> Sheet:
    title = table.title or name
    if table.kind == "counts":
        return _counts(title, table, board)
    rows = [(row, part) for row in table.rows for part in board.parts(table.part(row))]
    entries = [board.entry(row.system, part, table.stop_on_test_fold) for row, part in rows]
    notes = [*table.notes, *([_OPTIMISTIC] if table.stop_on_test_fold else [])]
    if table.kind == "classes":
        mark = "†" if table.stop_on_test_fold else ""
        names = [(", ".join(row.labels) or row.system) + mark for row, _ in rows]
        return _classes(title, zip(names, entries, strict=True), table.metrics, board, notes)

    lines: list[Line] = []
    for (row, _), entry in zip(rows, entries, strict=True):
        line: Line = {} if table.columns else {"System": row.system}
        line.update(zip(table.columns, row.labels, strict=True))
        line |= _scope(entry, board)
        for metric in table.metrics:
            line |= _scores(entry, metric, table, row, board)
        if len(_sources(table)) > 1:
            line["Published figure"] = row.source if row.published else ""
        lines.append(line)
    if _sources(table):
        notes.append("A difference is ours less the published figure.")
    notes += _refit_epochs(entries)
    notes += [_INTERVALS, *_method(entries, table.metrics, board)]
    return Sheet.of(title, lines, [*board.notes, *notes])


def _ranking(board: Scoreboard, metric: str) -> Sheet:
    has_psds = any(result.psds for entry in board.clean for result in entry.results)
    usual = ("event_f1", "segment_f1", "segment_er", *(("psds1", "psds2") if has_psds else ()))
    metrics, lead = list(dict.fromkeys((metric, *usual, *_COUNTING))), SHOWN[metric]
    lines: list[Line] = []
    for group in board.ranked(metric):
        for rank, entry in enumerate(group, 1):
            line: Line = {"Rank": Figure(rank), "System": entry.system}
            line |= _scope(entry, board)
            for each in metrics:
                line[Heading(SHOWN[each].title)] = SHOWN[each].figure(entry.estimate(each))
                line |= _spread(entry, each)
            if rank > 1:
                behind = bootstrap.difference(entry.results, group[0].results, metric)
                line[Heading(lead.title, "minus the best")] = lead.figure(behind, signed=True)
            lines.append(line)
    notes = [*board.notes, _INTERVALS]
    if len(lines) > len(board.ranked(metric)):
        notes.append(
            "A difference from the best is paired: both systems get the same resamples. "
            "If its interval includes 0, these recordings don't tell the two apart."
        )
    title = f"Systems ranked by {lead.title.removesuffix(' (%)')}"
    return Sheet.of(title, lines, notes + _method(board.clean, metrics, board))


def _scope(entry: Entry, board: Scoreboard) -> Line:
    line: Line = {SCORED_ON: entry.scored_on}
    if any(len(each.by("dataset")) < len(board.manifests) for each in board.clean):
        line["Datasets"] = ", ".join(entry.by("dataset"))
    if any(manifest.missing for manifest in board.manifests.values()):
        line["Coverage"] = "{} of {}".format(*board.coverage(entry))
    return line


def _scores(
    entry: Entry, metric: str, table: TableSettings, row: RowSettings, board: Scoreboard
) -> Line:
    shown, sources = SHOWN[metric], _sources(table)
    mark = "†" if table.stop_on_test_fold else ""
    compared = any(metric in each.published for each in table.rows)
    figures = {f"ours{mark}" if compared or mark else "": shown.figure(entry.estimate(metric))}
    if compared:
        published = {str(key): value for key, value in row.published.items()}.get(metric, math.nan)
        figures["published" if sources[1:] else sources[0]] = shown.figure(published)
        figures[f"difference{mark}"] = shown.figure(entry.value(metric) - published, signed=True)
    if entry.part == STRONG and not math.isnan(mean := entry.mean_of_folds(metric)):
        figures[f"mean of folds{mark}"] = shown.figure(mean)
    line: Line = {Heading(shown.title, detail): figure for detail, figure in figures.items()}
    line |= _spread(entry, metric, mark)
    if table.stop_on_test_fold:
        clean = board.entry(entry.system, entry.part)
        line[Heading(shown.title, "clean")] = shown.figure(clean.estimate(metric))
    return line


def _spread(entry: Entry, metric: str, mark: str = "") -> Line:
    if len(entry.by("seed")) == 1:
        return {}
    shown = SHOWN[metric]
    return {Heading(shown.title, f"SD over seeds{mark}"): shown.figure(entry.spread(metric))}


def _sources(table: TableSettings) -> list[str]:
    return list(dict.fromkeys(row.source for row in table.rows if row.published))


def _refit_epochs(entries: list[Entry]) -> list[str]:
    """A refit takes its length from the folds, and a very short one would explain a poor score."""
    refits = []
    for entry in entries:
        files = (job / FINAL / "summary.json" for each in entry.outcomes for job in each.trained)
        summaries = [read_json(file) for file in files if file.exists()]
        if epochs := [str(each["epochs"]) for each in summaries if each["is_refit"]]:
            refits.append(f"{entry.system} {', '.join(epochs)}")
    start = "Epochs of each refit, which are the mean of its folds' best epochs"
    return [f"{start}: {'; '.join(dict.fromkeys(refits))}."] if refits else []


def _method(entries: list[Entry], metrics: Iterable[str], board: Scoreboard) -> list[str]:
    """Notes on how the figures came about."""
    notes = [note for entry in entries for result in entry.results for note in result.notes]
    if any(scored < listed for scored, listed in map(board.coverage, entries)):
        notes.append(
            "Recordings without audio are left out of the reference too. "
            "A score below full coverage is not comparable with a published one."
        )
    if any(entry.part == STRONG for entry in entries):
        notes.append(
            "Where cross-validated, each recording is scored by networks that didn't train on it, "
            "and the counts of all folds are pooled."
        )
    if any(len(entry.by("dataset")) > 1 for entry in entries):
        notes.append("An overall score is the plain mean of the datasets' scores.")
    if (seeds := max(len(entry.by("seed")) for entry in entries)) > 1:
        notes.append(f"Scores are means over {seeds} seeds; intervals leave out that spread.")
    results = [result for entry in entries for result in entry.results]
    return notes + [
        SHOWN[metric].note.format(result=result)
        for metric in metrics
        for result in results
        if result.fine_matching or metric != "fine_event_f1"
    ]


def _classes(
    title: str,
    named: Iterable[tuple[str, Entry]],
    metrics: Sequence[str],
    board: Scoreboard,
    notes: list[str],
) -> Sheet:
    lines: dict[tuple[str, str, str], Line] = defaultdict(dict)
    entries = []
    for name, whole in named:
        entries.append(whole)
        for dataset, entry in whole.by("dataset").items():
            first = entry.results[0]
            events = dict(zip(first.classes, first.totals("event").references[0], strict=True))
            for label in sorted({*board.manifests[dataset].classes, *first.classes}):
                line = lines[entry.scored_on, dataset, label]
                line |= {"Dataset": dataset} if len(board.manifests) > 1 else {}
                line |= {"Class": label, SCORED_ON: entry.scored_on}
                line["Events"] = Figure(float(events.get(label, 0)))
                for metric in metrics:
                    shown, value = SHOWN[metric], entry.value(metric, label)
                    line[Heading(shown.title, name)] = (
                        shown.figure(value) if events.get(label) else BLANK
                    )
    notes = [*board.notes, *notes, *_method(entries, metrics, board)]
    return Sheet.of(title, list(lines.values()), notes)


def _counts(title: str, table: TableSettings, board: Scoreboard) -> Sheet:
    lines: list[Line] = []
    for dataset, manifest in board.manifests.items():
        parts = {"training": STRONG} | {name: name for name in manifest.test_sets}
        counts = {
            name: Counter(e.label for r in manifest.part(part) for e in manifest.events[r.name])
            for name, part in parts.items()
        }
        totals: Counter[str] = sum(counts.values(), Counter())
        published = table.published_counts.get(dataset, {})
        for label in sorted({*manifest.classes, *totals, *published}):
            figures = {name: Figure(each[label]) for name, each in counts.items()}
            figures["total"] = Figure(totals[label])
            if label in published:
                figures["paper"] = Figure(published[label])
                figures["difference"] = Figure(totals[label] - published[label], signed=True)
            line: Line = {"Dataset": dataset, "Class": label}
            lines.append(line | {Heading("Events", name): each for name, each in figures.items()})
    return Sheet.of(title, lines, [*board.notes, *table.notes])

"""Which column names the recordings."""

import re
from itertools import pairwise

from sedflow.core.errors import UserError
from sedflow.io.folders import AUDIO_SUFFIX
from sedflow.labels.answers import option
from sedflow.labels.columns import SAMPLED_CELLS, Column, Columns
from sedflow.labels.headings import (
    CLASS_WORDS,
    CONTEXT_WORDS,
    DETAIL_WORDS,
    LABEL_RANKS,
    PLACE_WORDS,
    RECORDING,
    heads_verdicts,
)
from sedflow.labels.table import TextRow, TextTable, cell
from sedflow.labels.values import base_name, is_audio, is_fraction, is_number, number

_CODE = re.compile(r"(?=.*[\d_])[\w./\\-]{4,}")


def take_filename(columns: Columns, in_folder: bool) -> None:
    """By a usual heading, or else a likely one, or else by values that are audio files."""
    usual = columns.headed_as("filename")
    likely = [each for each in columns.spare if RECORDING.fullmatch(each.name) and each.sample]
    unsettled = [each for each in columns.spare if each.name not in LABEL_RANKS[0]]
    audio = [each for each in unsettled if each.holds(is_audio)]
    further = (
        [each for each in candidates if _names_recordings(each, columns, in_folder)]
        for candidates in (likely, audio)
    )
    rivals = [each for each in usual if each.sample] or next(filter(None, further), usual[:1])
    if not rivals:
        return
    first = rivals[0]
    if first.name != "filename" and not first.name.startswith("begin"):
        first, *others = [each for each in rivals if each in audio] or rivals
        if other := next((each for each in others if not _agree(first, each)), None):
            raise columns.question(
                f"both {first} and {other} could name the recordings. Give "
                f"{option('ignore-column', other.heading)} or "
                f"{option('ignore-column', first.heading)}."
            )
    columns.take("filename", first)
    paths = [each for each in rivals if each.name == "path" and not _agree(first, each)]
    folders = [each for each in columns.headed_as("folder") + paths if each not in audio]
    columns.take("folder", next(iter(folders), None))
    columns.discard(usual)


def require_distinct_recordings(columns: Columns, in_folder: bool) -> None:
    """Ask if a spare column hints that rows which would be of one recording are of several."""
    if "filename" in columns.taken:
        _require_one_place(columns)
        return
    onset = columns.taken["onset"]
    for column in _possible_names(columns):
        for table in columns.tables:
            if _numbers_rows(column, onset, table):
                continue
            names = [cell(row, column.index) for row in table.rows]
            count = len(set(names))
            if count < 2 or not all(names) or (count == len(names) and not column.is_text):
                continue
            if (not in_folder and _looks_like_names(column, onset)) or _restarts(
                names, onset, table
            ):
                raise columns.question(
                    f"{column} may name several recordings, such as {names[0]!r}. If it does, "
                    f"call it `filename`. If not, give {option('ignore-column', column.heading)}."
                )


def recording_codes(columns: Columns) -> dict[str, str]:
    """By heading, each text that all rows share and that may name their recording."""
    return {
        column.heading: column.sample[0]
        for column in _possible_names(columns)
        if len(column.sample) == 1 and _looks_like_names(column, columns.taken["onset"])
    }


def _possible_names(columns: Columns) -> list[Column]:
    if columns.taken.keys() & {"filename", "selection"}:
        return []
    return [
        each
        for each in columns.spare
        if not (each.words & (DETAIL_WORDS | CLASS_WORDS) or heads_verdicts(each.name))
        and not each.mostly(is_fraction)
    ]


def _looks_like_names(column: Column, onset: Column) -> bool:
    """Recordings are mostly named in front of the times, under a telling heading, or by codes."""
    is_telling = bool(column.words & (CONTEXT_WORDS | {"name"}) - {"time", "hour", "location"})
    if not column.is_text:
        return is_telling and column.holds(str.isdecimal) and column.index < onset.index
    has_codes = column.holds(_CODE.fullmatch)
    return is_telling or has_codes or column.index < onset.index


def _require_one_place(columns: Columns) -> None:
    """Two recorders may give their files the same names."""
    parts = [columns.taken[role] for role in ("folder", "filename") if role in columns.taken]
    for column in (each for each in columns.spare if each.words & PLACE_WORDS):
        for table in columns.tables:
            places: dict[tuple[str, ...], str] = {}
            for row in table.rows:
                name, place = (
                    tuple(cell(row, each.index) for each in parts),
                    cell(row, column.index),
                )
                if place and places.setdefault(name, place) != place:
                    raise UserError(
                        f"{table.path}:{row.line}: {name[-1]} has {place!r} under {column} here, "
                        f"and {places[name]!r} above. If these are two recordings, call the column "
                        f"`folder`. If not, give {option('ignore-column', column.heading)}."
                    )


def _names_recordings(column: Column, columns: Columns, in_folder: bool) -> bool:
    """Not if it numbers the rows, or if each file of a folder only repeats one code in it."""
    if "onset" not in columns.taken:
        return True
    tables, onset = columns.tables, columns.taken["onset"]
    is_numbering = all(_numbers_rows(column, onset, table) for table in tables)
    if not in_folder:
        return not (is_numbering and column.name == "segmentid" and len(tables[0].rows) > 1)
    is_constant = all(len({cell(row, column.index) for row in each.rows}) < 2 for each in tables)
    return column.holds(is_audio) if is_constant else not is_numbering


def _numbers_rows(column: Column, onset: Column, table: TextTable) -> bool:
    """Whether it counts up, as in `call_1`, `call_2`, while the time never goes back."""
    rows = table.rows[:SAMPLED_CELLS]
    texts = (AUDIO_SUFFIX.sub("", cell(row, column.index)) for row in rows)
    counts = [re.fullmatch(r"(.*\D|)(\d{1,9})", text[-200:]) for text in texts]
    return all(
        before and after and before[1] == after[1] and int(after[2]) == int(before[2]) + 1
        for before, after in pairwise(counts)
    ) and all(before <= after for before, after in pairwise(_onsets(onset, rows)))


def _restarts(names: list[str], onset: Column, table: TextTable) -> bool:
    """Whether each name has one run of rows, and the time goes back only between runs."""
    changes = [before != after for before, after in pairwise(names)]
    if sum(changes) >= len(set(names)):
        return False
    steps = zip(changes, pairwise(_onsets(onset, table.rows)), strict=True)
    backwards = [is_change for is_change, (before, after) in steps if after < before]
    return bool(backwards) and all(backwards)


def _onsets(onset: Column, rows: list[TextRow]) -> list[float]:
    return [number(cell(row, onset.index)) or 0.0 for row in rows]


def _agree(first: Column, second: Column) -> bool:
    """One may be a path, a name without its suffix, or a serial number for the other."""
    pairs = set(zip(first.cells(), second.cells(), strict=True))
    if second.holds(is_number):
        return len(pairs) == len({name for name, _ in pairs})
    return all(len({AUDIO_SUFFIX.sub("", base_name(name)) for name in pair}) == 1 for pair in pairs)

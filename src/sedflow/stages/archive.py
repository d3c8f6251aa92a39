"""The stages that run a detector over an archive, and count what it found."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from sedflow.core.candidates import check_threshold
from sedflow.core.clock import Clock
from sedflow.core.errors import UserError
from sedflow.core.events import EventTable
from sedflow.core.phrases import first_lines, listed
from sedflow.datasets.groups import group_in
from sedflow.inference.batch import detect_all
from sedflow.inference.detector import Detector
from sedflow.io.events import load_candidates, load_events, save_candidates
from sedflow.io.files import read_json, write_json, write_text
from sedflow.io.folders import describe_files
from sedflow.io.sources import Source, untimed, with_starts
from sedflow.io.tsv import write_tsv
from sedflow.labels.write import write_events
from sedflow.reporting import activity
from sedflow.reporting.counts import HEADER, Counts
from sedflow.reporting.settings import Survey

NO_SITE = "(no site)"


def detect_shard(detector: Path, recordings: dict[str, Path], threads: int, output: Path) -> None:
    """Keep every candidate, so that another threshold needs no new detection."""
    loaded = Detector.load(detector, threads)
    found, sources, problems = detect_all(loaded, recordings)
    save_candidates(output, found)
    rows = {
        name: [each.duration_s, each.sample_rate_hz, each.start and each.start.isoformat()]
        for name, each in sources.items()
    }
    about = {"classes": loaded.classes, "top_hz": loaded.top_hz, "problems": problems}
    write_json(
        output / "shard.json", about | {"sources": rows, "unfamiliar": len(loaded.unfamiliar)}
    )


@contextmanager
def _without_cycle_search() -> Iterator[None]:
    """Python would go over millions of events again and again, and they hold no cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_cycle_search()
def collect(
    name: str, shards: list[Path], audio: Path, survey: Survey, passed_over: list[str], output: Path
) -> None:
    abouts, folder = [read_json(shard / "shard.json") for shard in shards], output / "published"
    check_threshold(survey.threshold, abouts[0]["classes"])
    events = dict(sorted(pair for each in shards for pair in _events(each, survey).items()))
    sources = {
        filename: Source(
            audio / filename, length_s, rate_hz, start and datetime.fromisoformat(start)
        )
        for about in abouts
        for filename, (length_s, rate_hz, start) in about["sources"].items()
    }
    sources = with_starts(sources, Clock(survey.time_pattern, survey.timezone))
    tables = {"dcase": ["events.tsv"], "raven": ["events", "events.selections.txt"]}
    for table in tables.get(survey.format, ["events"]):
        write_events(events, folder / table, survey.format, abouts[0]["top_hz"], sources)

    sites = {filename: _site(filename, audio, survey.site_pattern) for filename in events}
    counts = Counts(abouts[0]["classes"])
    for filename, site in sites.items():
        counts.add(site, sources[filename], events[filename])
    write_tsv(folder / "counts.tsv", HEADER, counts.rows())
    _write_recordings(folder / "recordings.tsv", sites, sources, events)

    problems = sorted(each for about in abouts for each in about["problems"])
    if problems:
        write_text(folder / "problems.txt", "".join(f"{each}\n" for each in problems))
    write_json(output / "problems.json", problems)
    unplaced = [filename for filename, site in sites.items() if site == NO_SITE]
    unfamiliar = sum(about["unfamiliar"] for about in abouts)
    notes = [
        problems and f"Left out as unreadable: {len(problems):,}. See problems.txt.",
        passed_over
        and f"Passed over as not audio: {len(passed_over):,} ({describe_files(passed_over)}).",
        untimed(sources, is_expected=True),
        unplaced and f"`site_pattern` finds no site in {listed(unplaced, 3)}.",
        unfamiliar and f"Far outside the training audio: {unfamiliar:,} recordings.",
    ]
    said = [str(note) for note in notes if note]
    total = f"{sum(map(len, events.values())):,} events in {len(events):,} recordings."
    write_text(folder / "summary.txt", "".join(f"{line}\n" for line in (total, *said)))
    write_text(folder / "report.html", activity.render(name, counts, events, sources, said))


def refuse_bad_files(collected: Path) -> None:
    """Runs once the rest is published, so that the run's exit status tells of what is missing."""
    if problems := read_json(collected / "problems.json"):
        raise UserError(f"some files could not be read:\n{first_lines(problems)}")


def _events(shard: Path, survey: Survey) -> EventTable:
    if survey.threshold is None:  # the rejected candidates may be far more, and aren't needed
        return load_events(shard / "events.json")
    return {n: each.at(survey.threshold).accepted for n, each in load_candidates(shard).items()}


def _site(filename: str, audio: Path, pattern: str | None) -> str:
    if pattern:
        return group_in(filename, pattern) or NO_SITE
    return filename.partition("/")[0] if "/" in filename else audio.name


def _write_recordings(
    path: Path, sites: dict[str, str], sources: dict[str, Source], events: EventTable
) -> None:
    def row(name: str) -> tuple[object, ...]:
        _, duration_s, _, start = sources[name]
        return (
            name,
            sites[name],
            start and start.isoformat(),
            round(duration_s, 3),
            len(events[name]),
        )

    write_tsv(path, ["filename", "site", "start", "duration_s", "events"], map(row, sites))

"""The stages that run a detector over an archive."""

from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.core.phrases import first_lines
from sedflow.inference.batch import detect_all
from sedflow.inference.detector import Detector
from sedflow.io.events import load_events, save_events
from sedflow.io.files import read_json, write_json, write_text
from sedflow.io.folders import describe_files
from sedflow.labels.write import Format, write_events


def detect_shard(
    detector: Path,
    recordings: dict[str, Path],
    threshold: float | None,
    threads: int,
    output: Path,
) -> None:
    loaded = Detector.load(detector, threads)
    events, problems = detect_all(loaded, recordings, threshold)
    save_events(output / "events.json", events)
    write_json(output / "problems.json", problems)
    write_json(output / "top_hz.json", loaded.top_hz)


def collect(shards: list[Path], format: Format, passed_over: list[str], output: Path) -> None:
    found = [pair for shard in shards for pair in load_events(shard / "events.json").items()]
    problems = sorted(each for shard in shards for each in read_json(shard / "problems.json"))
    folder = output / "published"
    destination = folder / ("events.tsv" if format == "dcase" else "events")
    write_events(dict(sorted(found)), destination, format, read_json(shards[0] / "top_hz.json"))
    summary = f"{sum(len(events) for _, events in found):,} events in {len(found):,} recordings.\n"
    if problems:
        write_text(folder / "problems.txt", "".join(f"{each}\n" for each in problems))
        summary += f"Left out as unreadable: {len(problems):,}. See problems.txt.\n"
    if passed_over:
        summary += f"Passed over as not audio: {len(passed_over):,} "
        summary += f"({describe_files(passed_over)}).\n"
    write_text(folder / "summary.txt", summary)
    write_json(output / "problems.json", problems)


def refuse_bad_files(collected: Path) -> None:
    """Runs once the rest is published, so that the run's exit status tells of what is missing."""
    if problems := read_json(collected / "problems.json"):
        raise UserError(f"some files could not be read:\n{first_lines(problems)}")

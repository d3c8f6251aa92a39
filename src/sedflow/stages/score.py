"""The stage that scores decoded runs against a dataset's labels."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from sedflow.core.events import EventTable
from sedflow.datasets.manifest import Manifest
from sedflow.io.events import load_candidates
from sedflow.io.store import Store
from sedflow.scoring.counts import keep_checked_time, score
from sedflow.scoring.curves import precision_recall
from sedflow.scoring.frames import FrameScores
from sedflow.scoring.matching import count_events
from sedflow.scoring.measure import Measure
from sedflow.scoring.results import Counts, Result
from sedflow.scoring.segments import add_confusions
from sedflow.scoring.thresholds import count_by_threshold


def score_runs(
    manifest: Path, runs: dict[str, Path], part: str, measure: Measure, psds: bool, output: Path
) -> None:
    """Write `<key>.json` for each decoded folder, over the recordings of `part` that it holds."""
    dataset = Manifest.load(manifest)
    for key, decoded in tqdm(runs.items(), "Scoring", unit=" runs", delay=5):
        _score_run(dataset, decoded, part, measure, psds).save(output / f"{key}.json")


def _score_run(dataset: Manifest, decoded: Path, part: str, measure: Measure, psds: bool) -> Result:
    found = load_candidates(decoded)
    recordings = {each.name: each for each in dataset.scored(part) if each.name in found}
    reference = {name: dataset.reference(name) for name in recordings}
    estimate = {name: dataset.knowledge(name).scored(found[name].accepted) for name in recordings}
    durations = {name: each.duration_s for name, each in recordings.items()}
    result = score(reference, estimate, durations, measure.matching)
    keep_checked_time(result, durations, dataset.known)
    if fine := measure.fine_matching:
        tallies = (count_events(reference[n], estimate[n], fine) for n in result.recordings)
        result.counts["fine"], result.fine_matching = Counts.of(tallies, result.classes), fine
    result.folds = [recordings[name].fold for name in result.recordings]
    result.confusions = _confusions(result, reference, estimate)
    candidates = {name: dataset.knowledge(name).scored(found[name].all) for name in recordings}
    if all(event.confidence is not None for events in candidates.values() for event in events):
        result.by_threshold = count_by_threshold(reference, candidates, measure.counted)
        result.counted = measure.counted
    if not (decoded / "scores").exists():  # a row from outside the study has only its events
        return result
    scores = Store(decoded / "scores")
    result.curves = precision_recall(reference, scores, durations)
    if psds:
        from sedflow.scoring.psds import compute_psds  # loads pandas

        checked_s = dict(zip(result.recordings, result.durations_s, strict=True))
        frames = FrameScores.of(scores, durations)
        result.psds, result.notes = compute_psds(reference, frames, checked_s)
    return result


def _confusions(result: Result, reference: EventTable, estimate: EventTable) -> list[list[float]]:
    columns = {label: column for column, label in enumerate(result.classes)}
    confusions = np.zeros((len(columns) + 1,) * 2)
    for name, segments in zip(result.recordings, result.segments, strict=True):
        add_confusions(confusions, columns, reference[name], estimate[name], segments)
    return confusions.round(6).tolist()

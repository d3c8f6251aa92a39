"""An experiment's results, gathered by system and by what they were scored on."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sedflow.datasets.manifest import STRONG, Manifest
from sedflow.reporting.settings import Outcome
from sedflow.scoring import bootstrap
from sedflow.scoring.results import Result, lower_is_better

CROSS_VALIDATED = "cross-validated"


@dataclass(eq=False)
class Entry:
    """The runs of one system on one part, over datasets and seeds."""

    outcomes: list[Outcome]
    results: list[Result]
    _estimates: dict[str, bootstrap.Estimate] = field(default_factory=dict)

    @property
    def system(self) -> str:
        return self.outcomes[0].run.system

    @property
    def part(self) -> str:
        return self.outcomes[0].run.part

    @property
    def scored_on(self) -> str:
        return CROSS_VALIDATED if self.part == STRONG else self.part

    def by(self, key: str) -> dict[str, "Entry"]:
        """Split by "dataset" or by "seed"."""
        split: dict[str, Entry] = defaultdict(lambda: Entry([], []))
        for outcome, result in zip(self.outcomes, self.results, strict=True):
            entry = split[str(getattr(outcome.run, key))]
            entry.outcomes.append(outcome)
            entry.results.append(result)
        return dict(split)

    def value(self, metric: str, label: str | None = None) -> float:
        return float(np.mean([result.value(metric, label) for result in self.results]))

    def estimate(self, metric: str) -> bootstrap.Estimate:
        if metric not in self._estimates:
            self._estimates[metric] = bootstrap.estimate(self.results, metric)
        return self._estimates[metric]

    def mean_of_folds(self, metric: str) -> float:
        return float(np.mean([result.mean_of_folds(metric) for result in self.results]))

    def spread(self, metric: str) -> float:
        """The sample standard deviation over seeds. NaN for a single seed."""
        values = [entry.value(metric) for entry in self.by("seed").values()]
        return float(np.std(values, ddof=1)) if values[1:] else math.nan


class Scoreboard:
    def __init__(self, outcomes: list[Outcome], manifests: dict[str, Path], notes: list[str]):
        self.manifests = {name: Manifest.load(folder) for name, folder in manifests.items()}
        self._entries: dict[tuple[str, str, bool], Entry] = {}
        for run, outcome in {outcome.run: outcome for outcome in outcomes}.items():
            key = run.system, run.part, run.stop_on_test_fold
            entry = self._entries.setdefault(key, Entry([], []))
            entry.outcomes.append(outcome)
            entry.results.append(Result.load(outcome.result))
        self.notes = list(notes)
        for name, manifest in self.manifests.items():
            self.notes += [f"{name}: {n}" if len(manifests) > 1 else n for n in manifest.notes]

    def entry(self, system: str, part: str, stop_on_test_fold: bool = False) -> Entry:
        return self._entries[system, part, stop_on_test_fold]

    def parts(self, wanted: str | None) -> list[str]:
        """None stands for every test set, or for cross-validation where there is none."""
        if wanted is not None:
            return [wanted]
        parts = (manifest.test_sets or [STRONG] for manifest in self.manifests.values())
        return list(dict.fromkeys(part for each in parts for part in each))

    @property
    def clean(self) -> list[Entry]:
        """All that didn't stop on their test fold."""
        return [entry for (_, _, stopped), entry in self._entries.items() if not stopped]

    def ranked(self, metric: str) -> list[list[Entry]]:
        """Groups that were scored on the same recordings: test sets first, and best first."""
        groups = defaultdict(list)
        for entry in self.clean:
            groups[entry.part == STRONG, entry.part, tuple(entry.by("dataset"))].append(entry)
        sign = 1 if lower_is_better(metric) else -1

        def order(entry: Entry) -> tuple[float, str]:
            return np.nan_to_num(sign * entry.value(metric), nan=math.inf), entry.system

        return [sorted(groups[key], key=order) for key in sorted(groups)]

    def coverage(self, entry: Entry) -> tuple[int, int]:
        """The recordings that were scored, and those that the datasets list."""
        datasets = entry.by("dataset")
        scored = sum(len(each.results[0].recordings) for each in datasets.values())
        missing = sum(len(self.manifests[name].missing.get(entry.part, [])) for name in datasets)
        return scored, scored + missing

"""`python -m benchmarks.accuracy CORPORA WORK` prints the tables of docs/default.md.

It trains `default` on each corpus with `sedflow init` and `run`, and then uses `detect` and
`score`. The studies stay in WORK, so a second run trains nothing again.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.__main__ import verdict
from benchmarks.accuracy.degrade import conditions, write_degraded
from benchmarks.harness import SEDFLOW


class Goal(NamedTuple):
    metric: str  # a key of `score --json`
    target: float | None = None
    collar_s: float = 0.2

    def __str__(self) -> str:
        titles = {"segment_er": "Segment ER", "segment_f1": "Segment F1"}
        return titles.get(self.metric, f"Event F1 at {self.collar_s * 1000:g} ms")

    def verdict(self, value: float) -> str:
        if self.target is None:
            return ""
        is_met = value <= self.target if self.metric.endswith("_er") else value >= self.target
        return f"{self.target:g}, {verdict(is_met)}"


GOALS = {
    "cattle": [Goal("segment_er", 0.125), Goal("event_f1", 0.84)],
    "birds": [Goal("segment_er", 0.50), Goal("event_f1", 0.55)],
    "tut2017": [Goal("segment_er", 0.58), Goal("segment_f1", 0.65)],
    "finch": [Goal("event_f1", 0.97, 0.01), Goal("event_f1", 0.85, 0.005)],
    "heart": [Goal("event_f1", 0.97, 0.05)],
}
ENCODER_CORPUS, DEGRADED_CORPUS = "birds", "cattle"
ENCODER_GOALS = {
    "encoder-head": [Goal("segment_er"), Goal("event_f1")],
    "with-encoder": [Goal("segment_er", 0.38), Goal("event_f1")],
}


def sedflow(*arguments: object) -> str:
    command = [SEDFLOW, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def train(corpus: Path, study: Path, options: list[object]) -> None:
    """A corpus with no test part has its folds in its labels. No test part enters the study."""
    audio, labels = (
        ("train", "train.tsv") if (corpus / "test").exists() else ("audio", "labels.tsv")
    )
    if not (study / "config.yaml").exists():
        sedflow("init", study, "--audio", corpus / audio, "--labels", corpus / labels, *options)
    sedflow("run", "--directory", study)


def detect(study: Path, system: str, audio: Path) -> Path:
    events = study / f"{system}-{audio.name}.tsv"
    sedflow("detect", study / "results/main/detectors" / system, audio, "-o", events, "--quiet")
    return events


def score(goal: Goal, reference: Path, estimate: Path) -> float:
    scores = sedflow("score", reference, estimate, "--collar", goal.collar_s, "--json")
    return json.loads(scores)[goal.metric]


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def corpus_rows(corpus: Path, study: Path, encoder: Path | None, folds: int | None) -> None:
    started = time.monotonic()
    options = ["--encoder", encoder] * bool(encoder) + ["--folds", folds] * bool(folds)
    train(corpus, study, options)
    minutes = f"{(time.monotonic() - started) / 60:.1f}"
    has_test = (corpus / "test").exists()
    labels = corpus / ("train.tsv" if has_test else "labels.tsv")
    for system, goals in (
        {"default": GOALS[corpus.name]} | (ENCODER_GOALS if encoder else {})
    ).items():
        out_of_fold = study / "results/main/events" / system / "cross-validation.tsv"
        tested = detect(study, system, corpus / "test") if has_test else None
        for goal in goals:
            values = [score(goal, labels, out_of_fold)]
            values += [score(goal, corpus / "test.tsv", tested)] if tested else []
            figures = [*(f"{each:.3f}" for each in values), ""][:2]
            show(corpus.name, system, goal, *figures, goal.verdict(values[-1]), minutes)
            minutes = ""


def degraded_rows(corpus: Path, study: Path) -> None:
    def event_f1(audio: Path) -> float:
        return score(Goal("event_f1"), corpus / "test.tsv", detect(study, "default", audio))

    clean = event_f1(corpus / "test")
    show("None", f"{clean:.3f}", "", "")
    for number, (name, change, target) in enumerate(conditions(corpus.parent)):
        write_degraded(corpus / "test", audio := study / f"degraded-{number}", change)
        found = event_f1(audio)
        goal = f"{target:.0%}, {verdict(found >= target * clean)}" if target else ""
        show(name, f"{found:.3f}", f"{found / clean:.0%}", goal)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("corpora", type=Path, help="docs/default.md says what the folder holds")
    parser.add_argument("work", type=Path, help="a folder for the studies")
    parser.add_argument("--only", nargs="+", choices=GOALS, default=list(GOALS))
    parser.add_argument("--encoder", type=Path, help=f"BirdNET's file, to try on {ENCODER_CORPUS}")
    parser.add_argument("--folds", type=int, help="fewer than the usual 4 save time")
    arguments = parser.parse_args()
    corpora, work = arguments.corpora.resolve(), arguments.work.resolve()
    if missing := [name for name in arguments.only if not any((corpora / name).glob("*.tsv"))]:
        parser.error(
            f"{corpora} has no labels for {', '.join(missing)}. Name the others in --only."
        )
    show("Corpus", "System", "Measure", "Cross-validated", "Test part", "Target", "Run, minutes")
    show(*["---"] * 3, "--:", "--:", "---", "--:")
    for name in arguments.only:
        encoder = arguments.encoder if name == ENCODER_CORPUS else None
        corpus_rows(corpora / name, work / name, encoder, arguments.folds)
    if DEGRADED_CORPUS in arguments.only:
        print("\n| Change | Event F1 | Kept | Target |\n|---|--:|--:|---|", flush=True)
        degraded_rows(corpora / DEGRADED_CORPUS, work / DEGRADED_CORPUS)


if __name__ == "__main__":
    main()

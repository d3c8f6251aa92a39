"""`python -m benchmarks.reviewing CORPUS WORK` plays a reviewer from a corpus's true labels.

CORPUS is a folder of `benchmarks.accuracy` with a test part, on which each detector is scored.
"""

import argparse
import json
import random
import shutil
import time
from pathlib import Path

import soundfile
import yaml

from benchmarks.accuracy.__main__ import sedflow, show
from sedflow import Detector
from sedflow.core.events import Event, EventTable
from sedflow.io.audio import probe
from sedflow.io.tsv import write_tsv
from sedflow.labels.read import read_labels
from sedflow.labels.write import write_events

ROUNDS, VERDICTS, CLIPS_A_CLASS = 3, 100, 5
Detection = tuple[str, Event]


class Bench:
    def __init__(self, corpus: Path, work: Path, model: dict, folds: int, seed: int) -> None:
        self.corpus, self.work, self.model, self.folds, self.seed = corpus, work, model, folds, seed
        self.audio, self.truth = corpus / "train", read_labels(corpus / "train.tsv").events
        self.random = random.Random(seed)

    def train(self, name: str, *options: object, audio: Path | None = None) -> Path:
        """Prints the detector's row, and returns its folder."""
        study, started = self.work / name, time.monotonic()
        if not (study / "config.yaml").exists():
            sedflow("init", study, "--audio", audio or self.audio, "--folds", self.folds, *options)
            config = yaml.safe_load((study / "config.yaml").read_text())
            config["systems"] = {"default": {"model": self.model}}
            config["experiments"]["main"] |= {"seeds": [self.seed], "folds_per_job": 2}
            (study / "config.yaml").write_text(yaml.safe_dump(config))
        sedflow("run", "--directory", study)
        seconds, detector = time.monotonic() - started, study / "results/main/detectors/default"
        sedflow("detect", detector, self.corpus / "test", "-o", study / "test.tsv", "--quiet")
        scores = json.loads(
            sedflow("score", self.corpus / "test.tsv", study / "test.tsv", "--json")
        )
        show(name, *(f"{scores[key]:.3f}" for key in ("segment_f1", "event_f1")), f"{seconds:.0f}")
        return detector

    def table(self, name: str, events: EventTable) -> Path:
        write_events(events, self.work / f"{name}.tsv")
        return self.work / f"{name}.tsv"

    def all(self) -> None:
        self.train("all", "--labels", self.corpus / "train.tsv")

    def spans(self) -> None:
        """The first half of each recording: as a checked span, and cut into a file."""
        checked, cut, folder = {}, {}, self.work / "halves"
        folder.mkdir(exist_ok=True)
        for name, events in self.truth.items():
            half_s = round(probe(self.audio / name).duration_s / 2, 2)
            cut[name] = [e._replace(offset=min(e.offset, half_s)) for e in events if e[0] < half_s]
            checked[name] = [*cut[name], Event(0, half_s, "[checked]")]
            self._cut(name, 0, half_s, folder / name)
        self.train("checked-spans", "--labels", self.table("checked", checked))
        self.train("cut-files", "--labels", self.table("cut", cut), audio=folder)

    def partial(self) -> None:
        some = {n: [e for e in own if self.random.random() < 0.25] for n, own in self.truth.items()}
        self.train("a-quarter-partial", "--partial", self.table("partial", some))

    def clips(self) -> None:
        folder = self.work / "clips"
        shutil.rmtree(folder, ignore_errors=True)
        everything = [(name, event) for name, own in self.truth.items() for event in own]
        for label in sorted({event.label for _, event in everything}):
            own = [pair for pair in everything if pair[1].label == label]
            for n, (name, e) in enumerate(self.random.sample(own, min(CLIPS_A_CLASS, len(own)))):
                self._cut(name, max(0, e.onset - 0.1), e.offset + 0.1, folder / label / f"{n}.wav")
        pauses = [
            (end - start, name, start, end)
            for name, own in self.truth.items()
            for start in (0.0, *(event.offset for event in own))
            for later in [[event.onset for event in own if event.offset > start]]
            for end in [min([probe(self.audio / name).duration_s, *later])]
        ]
        for n, (_, name, start, end) in enumerate(sorted(pauses)[-20:]):
            self._cut(name, start, end, folder / "background" / f"{n}.wav")
        self.train("five-clips", "--clips", folder)

    def picked(self, at_random: bool = False) -> None:
        names = random.Random(self.seed).sample(sorted(self.truth), len(self.truth) // 5)
        tables = [self.table("fifth", {name: self.truth[name] for name in names})]
        detector, asked = self.train("a-fifth", "--labels", tables[0]), set[Detection]()
        for number in range(1, ROUNDS + 1):
            name = f"{'random' if at_random else 'picked'}-{number}"
            if at_random:
                loaded, others = Detector.load(detector), sorted(self.truth.keys() - set(names))
                found = [(n, e) for n in others for e in loaded.detect(self.audio / n, 0.0)]
                fresh = [
                    (n, e) for n, e in found if not any(m == n and _meet(e, o) for m, o in asked)
                ]
                items = self.random.sample(fresh, min(VERDICTS, len(fresh)))
                asked.update(items)
            else:
                items = self._review(detector, self.work / f"review-{number}", tables)
            tables.append(self._judge(items, self.work / f"{name}.tsv"))
            given = [word for table in tables for word in ("--labels", table)]
            detector = self.train(name, *given, "--start-from", detector)

    def random_picks(self) -> None:
        self.picked(at_random=True)

    def _review(self, detector: Path, folder: Path, tables: list[Path]) -> list[Detection]:
        if not folder.exists():
            known = [word for table in tables for word in ("--known", table)]
            sedflow("review", detector, self.audio, "-o", folder, "--count", VERDICTS, "-q", *known)
        table = read_labels(folder / "verdicts.tsv", detections=True).events
        return [(name, event) for name, own in table.items() for event in own]

    def _judge(self, items: list[Detection], path: Path) -> Path:
        """The reviewer corrects the class and the edges, and adds no other event."""
        rows = set()
        for name, item in items:
            near = [e for e in self.truth[name] if e.onset < item.offset and item.onset < e.offset]
            right = [each for each in near if each.label == item.label]
            if not right:
                rows.add((name, *item[:3], "no"))
            if near:
                best = max(right or near, key=lambda e: min(e[1], item[1]) - max(e[0], item[0]))
                rows.add((name, *best[:3], "yes"))
        write_tsv(path, ["filename", "onset", "offset", "event_label", "verdict"], sorted(rows))
        return path

    def _cut(self, name: str, start_s: float, end_s: float, path: Path) -> None:
        samples, rate = soundfile.read(self.audio / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples[round(start_s * rate) : round(end_s * rate)], rate)


def _meet(one: Event, other: Event) -> bool:
    return one.label == other.label and one.onset < other.offset and other.onset < one.offset


def main() -> None:
    parts = ["all", "spans", "partial", "clips", "picked", "random_picks"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reviewing", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="a folder for the studies")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--epochs", type=int, default=20, help="fewer shorten every training")
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    places = given.corpus.resolve(), given.work.resolve()
    bench = Bench(*places, {"epochs": given.epochs}, given.folds, given.seed)
    show("Labels", "Segment F1", "Event F1", "Run, seconds")
    show("---", *["--:"] * 3)
    for part in given.only:
        getattr(bench, part)()


if __name__ == "__main__":
    main()

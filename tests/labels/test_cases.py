"""Label files that were made after real ones, each with a table of the right events."""

import runpy

import pytest

from sedflow.labels.answers import Answers
from sedflow.labels.pairing import pair
from sedflow.labels.read import read_labels

CASES = {
    "absent-rows": ["framed.tsv", "soft.txt"],
    "audacity-infix": ["labels"],
    "birdnet-folder": ["birdnet"],
    "birdnet-nocall": ["birdnet"],
    "das": ["labels"],
    "kaleidoscope": ["labels.csv"],
    "other-headings": ["elan.txt", "timestamps.csv"],
    "pos-unk": ["labels.csv"],
    "raven-long-line": ["reef.Table.1.selections.txt"],
    "raven-stale-path": ["labels"],
    "unknown-filename-column": ["reference.tsv"],
}


@pytest.mark.parametrize("case", CASES)
def test_a_case_gives_its_expected_events(shared_data, tmp_path, monkeypatch, case):
    folder = shared_data.parent / "cases" / case
    if not folder.is_dir():
        pytest.skip("the cases are absent")
    monkeypatch.chdir(tmp_path)
    found = {}
    for name in CASES[case]:
        path = folder / name
        if not path.exists():
            runpy.run_path(str(folder / "make.py"))
            path = tmp_path / name
        answers = Answers(min_confidence=0.5 if name == "soft.txt" else None)
        found |= read_labels(path, answers=answers).checked().events
    expected = read_labels(folder / "expected.tsv").checked().events
    matched = pair(found, expected).matched
    assert {matched[name]: [event[:3] for event in found[name]] for name in found} == {
        name: [event[:3] for event in events] for name, events in expected.items()
    }

import csv

import pytest
from pydantic import ValidationError
from support.scored import Scored, events

from sedflow.reporting.settings import TableSettings

DOG = events((0, 4, "dog"))
HALF = events((0, 2, "dog"))  # segment F1 2/3, ER 1/2, and no event is right
SEGMENTS = {"metrics": ["segment_er", "segment_f1"]}


def read(folder, name):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def column(rows, heading):
    return [row[heading] for row in rows]


@pytest.fixture
def study(tmp_path):
    return Scored(tmp_path)


def test_folds_are_pooled_and_then_datasets_averaged(study):
    study.dataset("home", {"strong/a": events((0, 1, "dog")), "strong/b": events((0, 9, "dog"))})
    study.dataset("street", {"strong/a": DOG, "strong/b": DOG})
    study.run("net", "home", {"strong/a": [], "strong/b": events((0, 9, "dog"))})
    study.run("net", "street", {"strong/a": HALF, "strong/b": HALF})
    rows = [{"system": "net", "published": {"segment_er": 0.4}}]
    output = study.tables(one=SEGMENTS | {"rows": rows})

    [line] = read(output, "tables/one.tsv")
    assert line["Scored on"] == "cross-validated"
    assert line["Segment ER, ours"] == "0.3"  # (1/10 + 1/2) / 2
    assert line["Segment ER, mean of folds"] == "0.5"  # ((1 + 0) / 2 + 1/2) / 2
    assert (line["Segment ER, paper"], line["Segment ER, difference"]) == ("0.4", "-0.1")
    # Home resamples to an ER between 0 and 1, and the street always to 1/2.
    assert (line["Segment ER, ours, low"], line["Segment ER, ours, high"]) == ("0.25", "0.75")
    scores = read(output, "scores.tsv")
    assert column(scores, "dataset") == ["home", "street"]
    assert column(scores, "segment_er") == ["0.1", "0.5"]
    assert column(scores, "segment_f1") == ["0.947368", "0.666667"]


def test_a_run_stopped_on_its_test_fold_is_marked_and_never_ranked(study):
    study.dataset("home", {"strong/a": DOG, "strong/b": DOG})
    study.run("net", "home", {"strong/a": DOG, "strong/b": DOG}, stop_on_test_fold=True)
    study.run("net", "home", {"strong/a": HALF, "strong/b": HALF})
    table = {"test_set": "cross-validation", "stop_on_test_fold": True, "rows": [{"system": "net"}]}
    output = study.tables(one=SEGMENTS | table, two=table | {"kind": "classes"})

    [line] = read(output, "tables/one.tsv")
    assert (line["Segment ER, ours†"], line["Segment ER, clean"]) == ("0.0", "0.5")
    assert "† Optimistic" in line["Notes on the table"]
    assert column(read(output, "tables/two.tsv"), "Segment F1 (%), net†") == ["100.0"]
    assert column(read(output, "tables/ranking.tsv"), "Segment ER") == ["0.5"]
    assert column(read(output, "tables/classes.tsv"), "Segment F1 (%), net") == ["66.7"]
    assert column(read(output, "scores.tsv"), "segment_er") == ["0.5"]


@pytest.mark.parametrize(
    ("tables", "order", "heading", "behind"),
    [
        ({}, ["exact", "near"], "Event F1 (%)", "-66.7"),
        ({"t": SEGMENTS | {"rows": [{"system": "near"}]}}, ["near", "exact"], "Segment ER", "0.5"),
    ],
)
def test_ranking_follows_the_first_table_or_event_f1(study, tables, order, heading, behind):
    study.dataset("home", {"test/a": DOG, "test/b": DOG})
    study.run("near", "home", dict.fromkeys(["test/a", "test/b"], events((0.5, 4, "dog"))))
    study.run("exact", "home", {"test/a": DOG, "test/b": []})
    output = study.tables(**tables)

    lines = read(output, "tables/ranking.tsv")
    assert column(lines, "System") == order
    assert column(lines, f"{heading}, minus the best") == ["", behind]
    summary = (output / "summary.txt").read_text(encoding="utf-8")
    assert summary.index(order[0]) < summary.index(order[1])


def test_test_sets_are_ranked_apart_and_before_cross_validation(study):
    study.dataset("home", {"strong/a": DOG, "test/a": DOG})
    study.run("net", "home", {"strong/a": DOG})
    study.run("net", "home", {"test/a": HALF})
    lines = read(study.tables(), "tables/ranking.tsv")
    assert [(line["Rank"], line["Scored on"]) for line in lines] == [
        ("1", "test"),
        ("1", "cross-validated"),
    ]


def test_seeds_are_averaged_and_their_spread_shown(study):
    study.dataset("home", {"test/a": DOG})
    study.run("net", "home", {"test/a": DOG}, seed=0)
    study.run("net", "home", {"test/a": []}, seed=1)
    output = study.tables()

    [line] = read(output, "tables/ranking.tsv")
    assert (line["Event F1 (%)"], line["Event F1 (%), SD over seeds"]) == ("50.0", "70.7")
    [scores] = read(output, "scores.tsv")
    assert (scores["event_f1"], scores["seeds"], scores["recordings"]) == ("0.5", "2", "1")


def test_coverage_psds_and_the_source_of_each_figure(study):
    reference = {"public/a": DOG, "validation/a": DOG}
    study.dataset("desed", reference, missing={"validation": ["b", "c"]})
    study.run("net", "desed", {"validation/a": DOG}, psds=True)
    study.run("net", "desed", {"public/a": DOG}, psds=True)
    row = {"system": "net", "published": {"event_f1": 0.4}}
    rows = [row | {"test_set": "validation"}, row | {"test_set": "public", "source": "rescored"}]
    output = study.tables(one={"metrics": ["event_f1", "psds1"], "rows": rows})

    lines = read(output, "tables/one.tsv")
    assert column(lines, "Coverage") == ["1 of 3", "1 of 1"]
    assert column(lines, "Published figure") == ["paper", "rescored"]
    assert column(lines, "PSDS1") == ["1.0", "1.0"]
    assert "not comparable" in lines[0]["Notes on the table"]
    assert column(read(output, "scores.tsv"), "recordings_listed") == ["3", "1"]


def test_class_counts_need_no_runs(study):
    study.dataset("home", {"strong/a": DOG + events((5, 6, "dog"), (5, 6, "cat")), "eval/a": DOG})
    counts = {"kind": "counts", "published_counts": {"home": {"dog": 5, "owl": 1}}}
    output = study.tables(one=counts)
    assert [list(line.values())[1:-1] for line in read(output, "tables/one.tsv")] == [
        ["cat", "1", "0", "1", "", ""],
        ["dog", "2", "1", "3", "5", "-2"],
        ["owl", "0", "0", "0", "1", "-1"],
    ]
    assert "owl" in (output / "summary.txt").read_text(encoding="utf-8")


def test_a_class_without_events_has_no_score(study):
    study.dataset("home", {"strong/a": events((0, 1, "cat")), "test/a": DOG})
    study.run("net", "home", {"test/a": DOG})
    lines = read(study.tables(), "tables/classes.tsv")
    assert column(lines, "Events") == ["0", "1"]
    assert column(lines, "Event F1 (%), net") == ["", "100.0"]


def test_every_note_reaches_every_table_in_every_format(study):
    study.dataset("home", {"test/a": DOG}, notes=["Unchecked audio."])
    study.run("net", "home", {"test/a": DOG})
    output = study.tables(
        ["Fewer epochs."], one={"rows": [{"system": "net"}]}, two={"kind": "counts"}
    )
    files = list((output / "tables").iterdir())
    assert len(files) == 4 * 3
    for file in [*files, output / "summary.txt"]:
        text = file.read_text(encoding="utf-8")
        assert "Unchecked audio." in text
        assert "Fewer epochs." in text


def test_the_same_results_elsewhere_give_the_same_bytes(tmp_path):
    def files(folder):
        folder.mkdir()
        study = Scored(folder)
        study.dataset("home", {f"test/{index}": DOG for index in range(9)})
        study.run("net", "home", {f"test/{i}": events((0, 1 + i, "dog")) for i in range(9)})
        return {file.name: file.read_bytes() for file in study.tables().rglob("*.*")}

    assert files(tmp_path / "here") == files(tmp_path / "there")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({}, "at least one"),
        ({"columns": ["Model"], "rows": [{"system": "a"}]}, "a label for each"),
        ({"rows": [{"system": "a", "published": {"psds1": 0.3}}]}, "add psds1"),
        ({"rows": [{"system": "a", "published": {"event_f1": 34.8}}]}, "a fraction"),
        ({"stop_on_test_fold": True, "rows": [{"system": "a"}]}, "cross-validation"),
    ],
)
def test_mistakes_in_a_table_are_refused(table, complaint):
    with pytest.raises(ValidationError, match=complaint):
        TableSettings.model_validate(table)

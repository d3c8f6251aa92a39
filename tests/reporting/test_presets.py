import re

import pytest

from sedflow.config.presets import departures
from sedflow.config.study import load_study


@pytest.fixture(scope="module")
def study():
    return load_study()


@pytest.fixture(scope="module")
def tables(study):
    return study.experiments["valenti2017"].tables


def test_valentis_tables_have_the_papers_shape(tables):
    assert [len(tables[f"table{number}"].rows) for number in (2, 3, 4, 5)] == [16, 8, 5, 4]
    counts = tables["table1"].published_counts.values()
    assert [(len(each), sum(each.values())) for each in counts] == [(11, 906), (7, 559)]
    assert [name for name in tables if tables[name].stop_on_test_fold] == ["table2", "table3"]


@pytest.mark.parametrize("name", ["table2", "table3", "table4"])
def test_each_row_runs_what_its_labels_say(study, tables, name):
    widths = {
        "Monaural log-mel": 52,
        "Binaural log-mel": 108,
        "Monaural MFCC": 60,
        "Binaural MFCC": 80,
    }
    for row in tables[name].rows:
        system = study.systems[row.system]
        assert system.features.width == widths[row.labels[0]]
        assert system.model.kind == row.labels[-1].lower()
        assert system.final == "refit"
        threshold = re.search(r"0\.\d\d", row.labels[1])
        assert system.decoder.vad == ("sohn" if threshold else "energy")
        assert not threshold or system.decoder.threshold == float(threshold[0])


def test_published_figures_are_those_in_the_papers_text(tables, shared_data):
    text = (shared_data.parent / "papers" / "valenti2017.txt").read_text(encoding="utf-8")
    printed = re.findall(r"^(\w+ \S+)\t(?:(\S+)\t)?(MLP|RNN)\t(\S+)\t(\S+)$", text, re.MULTILINE)
    ours = [
        (
            *row.labels,
            f"{row.published['segment_er']:.2f}",
            f"{row.published['segment_f1'] * 100:.1f}",
        )
        for row in tables["table2"].rows + tables["table3"].rows
    ]
    assert ours == [tuple(filter(None, line)) for line in printed[:24]]


def test_one_override_for_each_network_reaches_the_whole_grid():
    fewer = {"model": {"epochs": 3}}
    study = load_study(overrides={"systems": {"valenti-mlp": fewer, "valenti-rnn": fewer}})
    names = study.systems_of(study.experiments["valenti2017"])
    assert {study.systems[n].model.epochs for n in names if n.startswith("valenti")} == {3}


def test_a_paper_run_on_another_corpus_says_so(study):
    other = load_study(overrides={"experiments": {"valenti2017": {"datasets": ["tut2017-street"]}}})
    assert "Changed: the experiment's datasets." in departures(other, "valenti2017")[0]
    assert departures(study, "valenti2017") == departures(study, "yao2020") == []


def test_only_yaos_validation_figures_are_called_the_papers(study):
    table = study.experiments["yao2020"].tables["table1"]
    papers = [row for row in table.rows if row.source == "paper"]
    assert {table.part(row) for row in papers} == {"validation"}
    assert [row.published["event_f1"] for row in papers] == [0.348, 0.477, 0.495, 0.497, 0.488]

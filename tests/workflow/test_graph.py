"""The workflow as Snakemake shows it, and as a user's own rules join it."""

import re

import pytest
from support.study import Study, snakemake

from sedflow.bundle import ROOT

HOST = """
import yaml
from sedflow.bundle import ROOT

module sed:
    snakefile: str(ROOT / "Snakefile")
    config: yaml.safe_load(open("study.yaml"))

use rule * from sed as sed_*

rule by_path:
    input: "results/main/scores.tsv"
    output: "results/mine/scores.tsv"
    shell: "cp {input} {output}"

rule by_rule:
    input: rules.sed_main.input
    output: "copy.tsv"
    shell: "cp results/main/scores.tsv {output}"
"""
EVERY_STAGE = {
    "systems": {"both": {"extends": "default", "fuse_with": ["longer"]}},
    "archives": {"season": {"detector": "results/main/detectors/both", "audio": "test"}},
}


def every_stage(folder):
    study = Study.of_tones(folder)
    study.configure(**EVERY_STAGE, experiments={"main": {"systems": ["both", "gmm", "mlp"]}})
    study.configure(systems={"longer": {"extends": "default", "model": {"epochs": 30}}})
    return study


def edges(dot):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)', dot))
    return {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", dot)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study.of_tones(tmp_path_factory.mktemp("finished"))
    study.screen = study.run("results/main/scores.tsv", "results/main/detectors/gmm")
    return study


def test_a_published_file_or_folder_can_be_asked_for_by_its_path(finished):
    assert "gmm" in finished.published()["scores.tsv"].decode()
    assert "detectors/gmm/detector.json" in finished.published()
    assert "Warning" not in finished.screen


def test_every_file_that_an_experiment_or_an_archive_leaves_is_a_target(tmp_path):
    season = {"detector": "results/main/detectors/gmm", "audio": "test"}
    study = Study.of_tones(tmp_path, archives={"season": season})
    study.make("main", "season")
    made = [path for name in ("main", "season") for path in tmp_path.glob(f"results/{name}/[!.]*")]
    for name in ("main", "season"):
        (tmp_path / "results" / name).rename(tmp_path / name)
    assert len(made) > 10
    study.run("--dry-run", *(path.relative_to(tmp_path) for path in made))


def test_forcing_a_rule_redoes_what_follows_and_nothing_before(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    started = re.findall(r"^> (\w+)", study.run("-R", "fit"), re.MULTILINE)
    following = "export predict assemble decode list score make make publish"
    assert sorted(started) == sorted(["train", "train", *following.split()])
    assert study.published() == finished.published()
    assert "Nothing to be done" in study.run()


def test_a_users_rule_runs_after_a_published_file_and_again_when_it_changes(finished, tmp_path):
    """The host has no profile, so all of Snakemake's own reasons for a rerun apply."""
    study = finished.copy(tmp_path / "host")
    (study.folder / "config.yaml").rename(study.folder / "study.yaml")
    (study.folder / "config.yaml").write_text("of_the_host: 1")
    (study.folder / "Snakefile").write_text(HOST)
    for folder in ("main", "cache"):
        (study.folder / "results" / folder).rename(study.folder / f"old-{folder}")
    (study.folder / ".snakemake").rename(study.folder / "old-records")

    def run():
        screen = snakemake(study.folder, "--cores", "2", "by_path", "by_rule")
        copies = {
            (study.folder / name).read_bytes() for name in ("results/mine/scores.tsv", "copy.tsv")
        }
        assert copies == {study.published()["scores.tsv"]}
        return screen, copies

    _, first = run()
    assert "Nothing to be done" in run()[0]
    study.relabel("test")
    screen, second = run()
    assert second != first
    assert "rule sed_fit" not in screen


def test_the_dag_names_the_system_fold_and_seed(finished):
    assert re.search(r'label = "fit\\n.*gmm-tones-fold2-seed0', finished.run("--dag"))


def test_the_docs_show_the_whole_rule_graph_of_a_study_that_has_never_run(tmp_path):
    drawn = edges(every_stage(tmp_path).run("season", "--rulegraph"))
    assert {("manifest", "features"), ("features", "train"), ("assemble", "detect")} <= drawn
    shown = re.findall(
        r"^ +(\w+) --> (\w+)$", (ROOT / "docs" / "architecture.md").read_text(), re.M
    )
    assert set(shown) == drawn


def test_each_rule_has_a_sentence_and_names_all_the_inputs_of_its_jobs(tmp_path):
    text = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    rules = dict(re.findall(r'^rule (\w+):\n    """[A-Z].*\."""\n((?: .*\n)+)', text, re.M))
    assert len(rules) == len(re.findall(r"^rule \w+:", text, re.M))
    study = every_stage(tmp_path)
    study.configure(systems={"mlp": {"final": "refit"}})
    study.configure(experiments={"main": {"systems": ["both", "gmm", "mlp", "yao-drnn2"]}})
    for job in study.plan("season"):
        assert f'script("{job.stage}.py")' in rules[job.stage]
        assert set(job.inputs) <= set(re.findall(r'planned\("(\w+)"\)', rules[job.stage])), (
            job.title
        )


def test_a_config_without_an_experiment_asks_what_to_run(tmp_path):
    (tmp_path / "config.yaml").write_text("version: 1\n")
    assert "What should be run?" in Study(tmp_path).run("--dry-run", status=1)
    assert "soundscapes" in Study(tmp_path).run("--dry-run", "demo")

"""A tiny study with a GMM, through `sedflow run`. Each test works on a moved copy of it."""

import shutil
import subprocess
import sys

import pytest
from support.study import ODD, Study, snakemake

from sedflow.bundle import ROOT
from sedflow.io.files import read_json

NOTHING = "Nothing to be done"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study.of_tones(tmp_path_factory.mktemp("finished"))
    study.screen = study.run()
    return study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / ODD)


def scores(study):
    return (study.folder / "results" / "main" / "scores.tsv").read_text()


def titles(screen):
    return [line.split()[1] for line in screen.splitlines() if line.startswith("> ")]


def outputs(study, stage):
    return {path.name for path in (study.folder / "results" / "cache" / stage).iterdir()}


def test_a_run_publishes_its_results_and_ends_with_the_scores(finished):
    results = finished.folder / "results" / "main"
    for name in ("scores.tsv", "report.html", "detectors/gmm", "events/gmm/test.tsv"):
        assert (results / name).exists()
    summary = (results / "summary.txt").read_text().rstrip()
    assert finished.screen.endswith(f"{summary}\n\nThe results are in {results}\n")
    assert "> train gmm (tones, fold1, seed 0)" in finished.screen


def test_a_moved_study_with_other_cores_reruns_nothing_and_still_shows_its_scores(study):
    screen = study.run("--cores", "1")
    assert NOTHING in screen
    assert (study.folder / "results" / "main" / "summary.txt").read_text().rstrip() in screen


def test_of_edits_to_a_moved_checkout_only_those_to_code_rerun_and_only_its_stages(study, tmp_path):
    checkout = tmp_path / "checkout"
    for folder in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / folder, checkout / folder, copy_function=shutil.copyfile)
    shutil.copyfile(ROOT / "Snakefile", checkout / "Snakefile")

    def run_after_adding(line):
        with (checkout / "src" / "sedflow" / "stages" / "score.py").open("a") as module:
            module.write(line)
        return study.run(env={"PYTHONPATH": str(checkout / "src")})

    assert NOTHING in run_after_adding("# A comment\n")
    screen = run_after_adding("np.seterr(all='warn')\n")
    assert "score main: the code changed in sedflow/stages/score.py" in screen
    assert titles(screen) == ["score", "make", "make", "publish"]


def test_a_folder_named_default_does_not_replace_the_workflows_profile(study):
    (study.folder / "default").mkdir()
    assert NOTHING in study.run(under=["sh", "-c", 'cd "$0" && exec "$@"', study.folder])


def test_a_change_is_explained_undone_and_cleaned_away(study):
    first, original = scores(study), outputs(study, "decode")
    study.configure(systems={"gmm": {"decoder": {"min_event_s": 2}}})
    shutil.rmtree(study.folder / ".snakemake")
    screen = study.run()
    assert "decode gmm: decoder.min_event_s changed from 0.1 to 2.0 (1 job)" in screen
    assert not {"compute", "train", "predict"} & set(titles(screen))
    assert scores(study) != first

    study.configure(systems={"gmm": {"decoder": {"min_event_s": 0.1}}})
    assert titles(study.run()) == ["publish"]
    assert scores(study) == first

    # The data has changed since, so only the last plan tells what is in use.
    study.relabel("train")
    users = {path: path.read_bytes() for path in study.folder.glob("t*/*.wav")} | study.published()
    study.run("clean")
    assert users == {p: p.read_bytes() for p in study.folder.glob("t*/*.wav")} | study.published()
    assert outputs(study, "decode") == original
    assert (len(outputs(study, "fit")), len(outputs(study, "assemble"))) == (2, 2)

    study.run("--until", "manifest")
    assert "train gmm: the labels changed (2 jobs)" in study.run("--dry-run")


def test_a_deleted_table_is_restored_and_deleted_features_are_not_missed(study):
    first = scores(study)
    (study.folder / "results" / "main" / "scores.tsv").unlink()
    shutil.rmtree(study.folder / "results" / "cache" / "features")
    assert titles(study.run()) == ["publish"]
    assert scores(study) == first


def test_an_archive_is_finished_around_a_bad_file(study):
    field = shutil.copytree(study.folder / "test", study.folder / "field")
    (field / "broken.wav").write_text("not audio")
    archive = {"detector": "results/main/detectors/gmm", "audio": "field", "shards": 2}
    study.configure(archives={"field": archive})
    assert "broken.wav" in study.run("field", status=1)

    def events(path):
        return [line.split("\t")[:4] for line in (study.folder / path).read_text().splitlines()]

    found = events("results/field/events.tsv")
    assert found == events("results/main/events/gmm/test.tsv")
    assert len(found) == 1 + 4


def test_a_recording_that_is_replaced_during_a_run_leaves_nothing_in_the_cache(finished, study):
    shutil.rmtree(study.folder / "results")
    study.run("--until", "manifest")
    study.run("--dry-run")  # writes the specs, as a run does before it starts its jobs
    recording, other = (study.folder / "train" / name for name in ("train0.wav", "train1.wav"))
    original = recording.read_bytes()
    recording.write_bytes(other.read_bytes())
    (spec,) = study.folder.glob("results/cache/specs/features/*strong*.json")
    command = [sys.executable, ROOT / "workflow" / "scripts" / "features.py", spec]
    job = subprocess.run(command, cwd=study.folder, capture_output=True, text=True)
    assert job.returncode == 1
    assert "train/train0.wav changed during this run" in job.stderr

    recording.write_bytes(original)
    study.run()
    assert study.published() == finished.published()


def test_a_cluster_job_needs_only_its_spec(study):
    (spec,) = (study.folder / "results" / "cache" / "specs" / "decode").iterdir()
    output = study.folder / "results" / "cache" / "decode" / spec.stem
    shutil.rmtree(output)
    (study.folder / "config.yaml").write_text("being: edited")
    job = f"decode:job={spec.stem}"
    options = ["--mode", "remote", "--target-jobs", job, "--allowed-rules", "decode", "--cores=1"]
    snakemake(study.folder, "--snakefile", ROOT / "Snakefile", "--nolock", *options)
    assert read_json(output / "usage.json")["stage"] == "decode"


def test_snakemakes_own_report_lists_the_jobs(study, tmp_path):
    page = tmp_path / "jobs.html"
    study.run("--report", page)
    assert all(f'"{rule}"' in page.read_text() for rule in ("features", "fit", "decode", "score"))


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    assert "good condition" in snakemake(tmp_path, "--snakefile", ROOT / "Snakefile", "--lint")

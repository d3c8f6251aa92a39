"""After any edits and runs, a study's results are those of a clean run on what it now holds."""

import os
import random
import shutil

import pytest
import yaml
from support.study import CONFIG, Study

ROUNDS = 5
SITES = ("north", "south")


def keeping_times(change):
    """As after `cp -p` or `rsync -a`: only the content tells that something has changed."""

    def edit(study, chance):
        change(study, chance)
        for path in study.folder.glob("[ft]*/**/*.wav"):
            os.utime(path, (0, 0))

    return edit


def swap(first, second):
    aside = first.rename(first.with_name("aside"))
    second.rename(first)
    aside.rename(second)


def rename_a_class(study, chance):
    name = chance.choice(["a hum", "z hum"])  # one sorts before the other class, and one after
    for table in study.folder.glob("*.tsv"):
        rows = table.read_text().replace("a hum", "low").replace("z hum", "low")
        table.write_text(rows.replace("low", name))


def move_an_event(study, chance):
    table = study.folder / chance.choice(["train.tsv", "test.tsv"])
    rows = [row.split("\t") for row in table.read_text().splitlines()]
    row = chance.choice(rows[1:])
    row[1] = f"{float(row[1]) + 0.25:.2f}" if float(row[2]) - float(row[1]) > 0.5 else row[1]
    table.write_text("".join("\t".join(each) + "\n" for each in rows))


@keeping_times
def swap_two_recordings(study, chance):
    swap(*chance.sample(sorted((study.folder / chance.choice(["train", "test"])).iterdir()), 2))


@keeping_times
def swap_two_sites(study, chance):
    swap(*(study.folder / "field" / site for site in SITES))


@keeping_times
def replace_a_recording(study, chance):
    path = chance.choice(sorted(study.folder.glob("[ft]*/**/*.wav")))
    sound = path.read_bytes()
    path.write_bytes(sound[:44] + sound[32_044:] + sound[44:32_044])


def add_or_remove_a_stray_file(study, chance):
    path = study.folder / chance.choice(["train", "field"]) / "notes.doc"
    path.unlink() if path.exists() else path.write_text("windy")


def add_or_remove_a_system(study, chance):
    systems = configured(study)["experiments"]["main"]["systems"]
    study.configure(experiments={"main": {"systems": ["gmm"] + ["always-on"] * (not systems[1:])}})


def add_or_remove_a_dataset(study, chance):
    is_added = not configured(study)["experiments"]["main"]["datasets"][1:]
    study.configure(
        experiments={"main": {"datasets": ["tones"] + ["again"] * is_added}},
        archives={"season": {"detector": "results/main/detectors/gmm" + "/tones" * is_added}},
    )


def change_a_setting(study, chance):
    decoder = {"min_event_s": chance.choice([0.1, 0.5, 1.1])}
    model = {"smoothing_s": chance.choice([0.1, 0.3])}
    study.configure(systems={"gmm": chance.choice([{"decoder": decoder}, {"model": model}])})


def change_the_archive(study, chance):
    study.configure(archives={"season": {"format": chance.choice(["dcase", "raven", "audacity"])}})


def delete_a_result(study, chance):
    files = sorted(study.folder.glob("results/[ms]*/**/[!.]*.*"))
    chance.choice([each for each in files if each.is_file()]).unlink()


def delete_a_stage(study, chance):
    stage = chance.choice(["features", "fit", "decode", "assemble", "publish", "manifest"])
    shutil.rmtree(study.folder / "results" / "cache" / stage, ignore_errors=True)


EDITS = [
    *(rename_a_class, move_an_event, swap_two_recordings, swap_two_sites, replace_a_recording),
    *(add_or_remove_a_stray_file, add_or_remove_a_system, add_or_remove_a_dataset),
    *(change_a_setting, change_the_archive, delete_a_result, delete_a_stage),
]


def configured(study):
    return yaml.safe_load((study.folder / "config.yaml").read_text())


def with_an_archive(folder):
    again = CONFIG["datasets"]["tones"] | {"test_audio": None, "test_labels": None}
    season = {"detector": "results/main/detectors/gmm", "audio": "field", "shards": 2}
    study = Study.of_tones(folder, datasets={"again": again}, archives={"season": season})
    for site, source in zip(SITES, sorted((folder / "test").iterdir()), strict=True):
        (folder / "field" / site).mkdir(parents=True)
        shutil.copyfile(source, folder / "field" / site / "dawn.wav")
    keeping_times(lambda study, chance: None)(study, None)
    return study


def copy_inputs(source, destination):
    for path in destination.glob("[cft]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    ignored = shutil.ignore_patterns("results", ".snakemake")
    return Study(shutil.copytree(source, destination, ignore=ignored, dirs_exist_ok=True))


def results(study):
    """Every file and folder. The report is only listed, as it gives the time that jobs took."""
    paths = study.folder.glob("results/[ms]*/**/[!.]*")
    is_read = {path: path.is_file() and path.suffix != ".html" for path in paths}
    home = bytes(study.folder)  # Raven's tables give the full path of their sound
    return {
        path.relative_to(study.folder): is_read[path] and path.read_bytes().replace(home, b"")
        for path in is_read
    }


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_leave_the_results_of_a_clean_run(tmp_path, seed):
    chance = random.Random(seed)
    study, earlier = with_an_archive(tmp_path / "study"), []
    study.make("season")
    edits = chance.sample(EDITS, len(EDITS))
    for number in range(ROUNDS):
        if number == ROUNDS - 1:
            copy_inputs(chance.choice(earlier[:-1]).folder, study.folder)  # go back
        for edit in edits[number :: ROUNDS - 1] if number < ROUNDS - 1 else ():
            edit(study, chance)
        study.make("season")
        earlier.append(copy_inputs(study.folder, tmp_path / f"clean{number}"))
        earlier[-1].make("season")
        assert results(study) == results(earlier[-1]), edits[number :: ROUNDS - 1]


def test_one_command_trains_and_then_detects_and_follows_a_renamed_class(tmp_path):
    study = with_an_archive(tmp_path / "study")
    events = study.folder / "results" / "season" / "events.tsv"
    study.run("season")
    assert events.read_text().count("\tlow\t") == 2

    rename_a_class(study, random.Random(0))
    swap_two_sites(study, None)
    study.run("main", "season")
    assert events.read_text().count(" hum\t") == 2
    clean = copy_inputs(study.folder, tmp_path / "clean")
    clean.make("season")
    assert results(study) == results(clean)


def test_swapped_sites_swap_their_events(tmp_path):
    study = with_an_archive(tmp_path)

    def onsets():
        study.make("season")
        rows = (tmp_path / "results" / "season" / "events.tsv").read_text().splitlines()
        return [[row.split("\t")[1] for row in rows if row.startswith(site)] for site in SITES]

    north, south = onsets()
    swap_two_sites(study, None)
    assert north != south
    assert onsets() == [south, north]

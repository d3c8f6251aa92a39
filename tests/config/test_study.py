import contextlib
from pathlib import Path

import pytest

from sedflow.bundle import ROOT
from sedflow.config.presets import departures, mono_overrides, system_names
from sedflow.config.study import load_study
from sedflow.core.errors import UserError


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "config.yaml").write_bytes(text.encode())
        with contextlib.chdir(tmp_path):
            return load_study([Path("config.yaml")], **options)

    return load


def test_the_papers_feature_sets_have_the_papers_widths():
    features = load_study().features
    names = ["mono-logmel", "binaural-logmel", "mono-mfcc", "binaural-mfcc", "dcase2016-mfcc"]
    assert [features[name].width for name in names] == [52, 108, 60, 80, 59]


def test_a_change_to_a_preset_keeps_the_rest_and_reaches_what_extends_it(load):
    study = load("systems: {valenti-mlp: {model: {epochs: 3}, features: {cepstra: 12}}}")
    for name in ("valenti-mlp", "valenti-channels"):
        system = study.systems[name]
        assert (system.model.epochs, system.model.units) == (3, (512, 512, 512))
        assert (system.features.cepstra, len(system.features.channels)) == (12, 4)


def test_another_kind_or_a_named_feature_set_replaces(load):
    study = load(
        "systems:\n"
        "  valenti-mlp: {model: {units: [4]}}\n"
        "  mine: {extends: valenti-mlp, model: {kind: gmm}, features: {extends: mono-logmel}}"
    )
    assert study.systems["mine"].model.components == 16
    assert study.systems["mine"].features == study.features["mono-logmel"]


def test_a_changed_feature_set_reaches_the_systems_that_name_it(load):
    study = load("features: {binaural-mfcc: {bands: 30}}")
    assert study.systems["valenti-rnn"].features.bands == 30


def test_overrides_lie_over_the_file(load):
    study = load("resources: {gpu: true}", overrides={"resources": {"training_threads": 4}})
    assert (study.resources.gpu, study.resources.training_threads) == (True, 4)


def test_the_default_target_is_the_first_experiment(load):
    two = "experiments: {b: {extends: demo}, a: {extends: demo}}"
    assert (load(two).default_target, load_study().default_target) == ("b", "demo")
    assert load_study([ROOT / "config.yaml"]).default_target == "demo"
    assert load("datasets: {demo: {strong: 8}}").default_target == "demo"


@pytest.mark.parametrize(
    "text",
    ["", "# to do", "version: 1", 'version: "1"', "experiments:", "datasets: {a: {extends: demo}}"],
)
def test_a_config_that_names_nothing_to_run_does_not_run_the_demo(load, text):
    assert load(text).default_target is None


@pytest.mark.parametrize("system", ["default", "dcase2020-crnn", "yao-rnn"])
@pytest.mark.parametrize(
    "features",
    ["mono-mfcc", "mono-logmel", "energy"]
    + [f"{{kind: mel, {extra}}}" for extra in ("cepstra: 13", "deltas: 1", "tdoa: true")],
)
def test_a_model_that_takes_features_for_decibels_refuses_others(load, system, features):
    text = f"systems:\n  mine:\n    extends: {system}\n    features: {features}\n"
    with pytest.raises(UserError, match=r"config.yaml:4: systems.mine.features: .*in decibels"):
        load(text)
    cure = "augment: false" if system == "default" else "consistency_weight: 0"
    assert load(f"{text}    model: {{{cure}}}").systems["mine"]


def test_a_preset_that_no_longer_suits_its_features_matters_only_when_it_is_run(load):
    changed = "features: {desed-logmel: {deltas: 1}}\n"
    assert load(changed).systems["yao-rnn"].features.deltas == 1
    with pytest.raises(UserError, match="in decibels"):
        load(changed + "experiments: {demo: {systems: [yao-rnn]}}")


@pytest.mark.parametrize(
    ("source", "reference", "message"),
    [
        ("", "other.py:build", "there is no file .*other.py"),
        ("def make(): ...", "net.py:build", "net.py has no `build`. It defines: make"),
        ("def build(): ...", "net.py", 'as in "my_model.py:build"'),
        ("import keras\ndef build(:", "net.py:build", "net.py:2: not valid Python"),
    ],
)
def test_a_users_function_must_exist(load, tmp_path, source, reference, message):
    (tmp_path / "net.py").write_text(source)
    with pytest.raises(UserError, match=f"config.yaml:2: systems.default.model.build: .*{message}"):
        load(f"systems:\n  default: {{model: {{kind: keras, build: '{reference}'}}}}")


def test_a_file_as_windows_saves_it_and_names_that_look_like_other_types(load):
    text = "\ufeffdatasets:\r\n  2024: {kind: soundscapes}\r\n  no: {extends: demo}\r\n"
    assert {"2024", "no"} < set(load(text).datasets)


@pytest.mark.parametrize("name", system_names())
def test_every_system_can_be_made_mono(name):
    study = load_study(overrides={"systems": {name: mono_overrides(name)}})
    features = study.systems[name].features
    assert features is None or not features.binaural


def test_valentis_systems_take_the_papers_own_mono_set():
    assert mono_overrides("valenti-mlp") == {"features": "mono-mfcc"}
    assert mono_overrides("dcase2016-gmm") == {}


def test_a_papers_tables_note_other_settings_but_not_a_mirror(load):
    assert departures(load(""), "yao2020") == []
    assert departures(load("datasets: {desed: {mirror: 'http://localhost'}}"), "yao2020") == []
    (note,) = departures(load("features: {desed-logmel: {bands: 64}}"), "yao2020")
    assert "Not the paper's settings" in note
    assert "system " in note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\nsytems: {}", "config.yaml:2: sytems: .* Did you mean `systems`"),
        ("version: 2", "config.yaml:1: version: .*reads version 1"),
        (
            "systems:\n  valenti-mlp:\n    model:\n      epoch: 3",
            r"^config.yaml:4: systems.valenti-mlp.model.epoch: .* Did you mean `epochs`\?$",
        ),
        (
            "systems:\n  valenti-mlp:\n    features:\n      band: 3",
            "config.yaml:4: .*features.band: .* Did you mean `bands`",
        ),
        ("systems:\n  default:\n    model: {kind: mpl}", "config.yaml:3: .*Did you mean `mlp`"),
        ("systems:\n  default:\n    model: mlp", "config.yaml:3: .*expected settings"),
        ("systems:\n  x:\n    extends: valenti-mpl", "config.yaml:3: .*mean `valenti-mlp`"),
        ("systems:\n  default:\n    features: mono-mfc", "config.yaml:3: .*mean `mono-mfcc`"),
        ("systems:\n  x: {features: auto}", "config.yaml:2: systems.x: `model` is missing"),
        ("systems:\n  a: {extends: b}\n  b: {extends: a}", "in a circle: a > b > a"),
        ("systems:\n  default: {model: {epochs: 0}}", "config.yaml:2: .*greater than 0, not 0"),
        ("systems:\n  default: {model: {kind: rnn}}", "config.yaml:2: .*kind: segments"),
        ("systems:\n  default: {fuse_with: [valenti-rnn]}", "config.yaml:2: .*kind: segments"),
        ("systems:\n  default: {detector: x}", "config.yaml:2: .*belongs under `archives.NAME`.$"),
        ("systems:\n  default: {epochs: 3}", "belongs under `systems.NAME.model`.$"),
        ("systems:\n  default: {model: {components: 3}}", "`systems.NAME.model` of kind gmm.$"),
        ("gpu: true", "config.yaml:1: .*belongs under `resources`"),
        ("experiments:\n  demo: {resources: {}}", "belongs at the top level"),
        ("experiments:\n  demo: {seed: 1}", "Did you mean `seeds`"),
        ("systems:\n  default: {model: {patience_epochs: 3}}", "config.yaml:2: .*fixed schedule"),
        (
            "systems:\n  yao-rnn: {decoder: {median_frames: 5000}}",
            r"^config.yaml:2: [\w.-]+: Input should be less than or equal to 4000, not 5000.$",
        ),
        (
            "systems:\n  yao-rnn: {decoder: {median_frames: {dog: 5000}}}",
            r"^config.yaml:2: .*median_frames.dog: .*4000, not 5000.$",
        ),
        ("systems:\n  a/b: {extends: default}", "config.yaml:2: .*no `/`"),
        ("systems: [default]", "config.yaml:1: systems: expected named entries"),
        ("datasets:\n  x: {audio: a}", "config.yaml:2: datasets.x: `kind` is missing"),
        (
            "experiments:\n  demo:\n    systems:\n      - default\n      - allways-on",
            "config.yaml:5: .*Did you mean `always-on`",
        ),
        ("experiments:\n  demo: {systems: default}", r"config.yaml:2: .*such as \[default\]"),
        (
            "experiments:\n  demo:\n    tables:\n      t:\n        rows:\n          - sistem: a",
            "config.yaml:6: experiments.demo.tables.t.rows.0.sistem: .*Did you mean `system`",
        ),
        ("experiments:\n  cache: {extends: demo}", "config.yaml:2: .*`cache` is taken"),
        ("experiments:\n  my run: {extends: demo}", "config.yaml:2: .*only letters"),
        ("resources:\n  training_thread: 2", "config.yaml:2: .*mean `training_threads`"),
        ("systems: {}\nversion: 1\nsystems: {}", "config.yaml:3: `systems` is given twice"),
        ("systems:\n\tdefault: {}", "config.yaml:2: not valid YAML"),
        ("a: &a [*a]", "Check its aliases"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_cure(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_text_that_yaml_takes_for_another_type_is_to_be_quoted(load):
    with pytest.raises(UserError, match=r"config.yaml:1: .* reads True\. Put it in quotes"):
        load("experiments: {demo: {systems: [on]}}")


def test_a_preset_may_get_another_kind_of_model_though_other_presets_extend_it():
    study = load_study(overrides={"systems": {"default": {"model": {"kind": "linear"}}}})
    assert study.systems["default"].model.kind == "linear"
    assert study.systems["default-short"].model.kind == "compact"

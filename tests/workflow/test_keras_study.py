from support.study import Study

from sedflow.io.files import read_json


def test_two_clean_runs_agree_and_jobs_keep_to_their_threads(tmp_path):
    experiment = {"main": {"systems": ["mlp"], "folds_per_job": 2}}
    published = []
    for name in ("first", "second"):
        study = Study.of_tones(tmp_path / name, experiments=experiment)
        study.run()
        results = study.folder / "results"
        files = [results / "main" / "scores.tsv", results / "main" / "events" / "mlp" / "test.tsv"]
        networks = sorted((results / "main" / "detectors").rglob("*.onnx"))
        saved = sorted((results / "main" / "networks" / "mlp").glob("*.keras"))
        assert [path.stem for path in saved] == [path.stem for path in networks] != []
        published.append([path.read_bytes() for path in files + networks + saved])

        for usage in map(read_json, results.glob("cache/*/*/usage.json")):
            assert usage["threads"] == 1
            assert usage["cpu_seconds"] <= 1.1 * usage["seconds"] + 0.1
    assert published[0] == published[1]

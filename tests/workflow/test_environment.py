import tomllib

import yaml

from sedflow.bundle import ROOT


def test_the_conda_environment_has_the_projects_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = {*project["dependencies"], *extras["youtube"], *extras["tflite"]}
    environment = yaml.safe_load((ROOT / "envs" / "sedflow.yaml").read_text())
    for_jobs = {each for each in wanted if not each.startswith(("snakemake", "pygments"))}
    assert set(environment["dependencies"][-1]["pip"]) == for_jobs

import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sedflow.bundle import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def pin(requirement):
    """The version in constraints.txt."""
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if "==" in line and ";" not in line)
    return pins[canonicalize_name(requirement.name)]


def test_each_dependency_has_a_range_that_holds_its_pin():
    for each in map(Requirement, PROJECT["dependencies"] + EXTRAS["tflite"] + EXTRAS["hub"]):
        assert ">=" in str(each.specifier), each
        assert pin(each) in each.specifier, each


def test_the_conda_environment_has_the_pinned_versions():
    wanted = map(Requirement, PROJECT["dependencies"] + EXTRAS["tflite"])
    for_jobs = [each for each in wanted if not each.name.startswith(("snakemake", "pygments"))]
    pinned = {f"{each.name}=={pin(each)}" for each in for_jobs}
    environment = yaml.safe_load((ROOT / "envs" / "sedflow.yaml").read_text())
    assert set(environment["dependencies"][-1]["pip"]) == pinned | set(EXTRAS["youtube"])

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from sedflow.core.bundle import ROOT

PRINT_DIGESTS = """
import json
from sedflow.engine.code import code_digests, remember_code
print(json.dumps({s: code_digests(s + ".py") for s in ("features", "decode", "report")}))
remember_code()
"""


@pytest.fixture
def checkout(tmp_path):
    for folder in ("src", "workflow"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    return tmp_path


def changed_by(checkout, edits):
    """The stages whose code digest changes."""

    def digests():
        env = os.environ | {"PYTHONPATH": str(checkout / "src")}
        command = [sys.executable, "-c", PRINT_DIGESTS]
        return json.loads(subprocess.check_output(command, cwd=checkout, env=env))

    before = digests()
    for name, edit in edits.items():
        path = checkout / "src" / "sedflow" / name
        path.write_text(edit(path.read_text() if path.exists() else ""))
    return {stage for stage, after in digests().items() if after != before[stage]}


def test_comments_docstrings_and_layout_are_not_code(checkout):
    def edit(text):
        return "# A comment\n\n" + text.replace('"""', '"""Reworded. ', 1).replace(" = ", "  =  ")

    assert changed_by(checkout, {"store.py": edit}) == set()


def test_a_line_of_an_imported_module_changes_the_stages_that_use_it(checkout):
    changed = changed_by(checkout, {"detection/decode.py": lambda text: text + "LIMIT = 1\n"})
    assert changed == {"decode"}


def test_an_import_inside_a_function_is_followed(checkout):
    lazy = "def later():\n    from sedflow.features import extra\n"
    assert "features" in changed_by(
        checkout, {"features/stage.py": lambda text: text + lazy, "features/extra.py": str}
    )
    assert "features" in changed_by(checkout, {"features/extra.py": lambda text: "LIMIT = 1\n"})


def test_a_template_is_code_of_the_report(checkout):
    template = next((checkout / "src" / "sedflow" / "reporting").rglob("*.html"))
    assert changed_by(checkout, {template: lambda text: text + "<p>"}) == {"report"}


def test_the_conda_environment_has_the_projects_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {*project["dependencies"], *project["optional-dependencies"]["youtube"]}
    environment = yaml.safe_load((ROOT / "envs" / "sedflow.yaml").read_text())
    for_jobs = {each for each in wanted if not each.startswith(("snakemake", "pygments"))}
    assert set(environment["dependencies"][-1]["pip"]) == for_jobs

"""Which jobs an edit to sedflow's own code gives another digest."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest
from support.study import Study

from sedflow.bundle import PACKAGE, ROOT

SYSTEMS = ["gmm", "mlp", "yao-rnn", "default"]
PRINT_JOBS = """
import json
from support.study import Study
from sedflow.io.code import remember_code
print(json.dumps({job.slot.digest: job.title for job in Study(".").plan()}))
remember_code()
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return Study.of_tones(folder, experiments={"main": {"systems": SYSTEMS}})


def jobs(study, checkout):
    env = os.environ | {"PYTHONPATH": f"{checkout / 'src'}:{ROOT / 'tests'}"}
    command = [sys.executable, "-c", PRINT_JOBS]
    return json.loads(subprocess.check_output(command, cwd=study.folder, env=env))


@pytest.fixture(scope="module")
def unchanged(study):
    return jobs(study, ROOT)


@pytest.fixture
def changed_by(study, unchanged, tmp_path):
    """The jobs that get a new digest from edits, as "train mlp" and the like."""
    for folder in ("src", "workflow"):
        shutil.copytree(ROOT / folder, tmp_path / folder)

    def changed(edits):
        for name, edit in edits.items():
            path = tmp_path / "src" / "sedflow" / name
            before = path.read_text() if path.exists() else ""
            path.write_text(edit(before))
            assert path.read_text() != before, name
        titles = (t for digest, t in jobs(study, tmp_path).items() if digest not in unchanged)
        return {title.partition(" (")[0] for title in titles}

    return changed


def with_a_line_in(name):
    """An edit that adds a statement to a top-level class or function."""

    def edit(text):
        tree = ast.parse(text)
        (definition,) = [each for each in tree.body if getattr(each, "name", "") == name]
        definition.body.append(ast.Pass())
        return ast.unparse(tree)

    return edit


def test_comments_docstrings_layout_and_every_error_message_are_not_code(changed_by):
    def reworded(text):
        tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
                for part in ast.walk(node.exc):
                    if isinstance(part, ast.Constant) and " " in str(part.value):
                        part.value += " Sorry."
        return "# A comment\n" + ast.unparse(tree).replace('"""', '"""Reworded. ', 1)

    modules = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py")]
    assert changed_by(dict.fromkeys(modules, reworded)) == set()


def test_a_function_counts_only_for_the_jobs_that_reach_it(changed_by):
    unused = {"io/store.py": lambda text: text + "\n\ndef unused():\n    return 1\n"}
    assert changed_by(unused) == set()
    changed = changed_by({"stages/report.py": with_a_line_in("make_report")})
    assert changed == {"make the report of main", "publish results/main"}


def test_what_a_module_does_on_import_counts(changed_by):
    changed = changed_by({"stages/score.py": lambda text: text + "np.seterr(all='ignore')\n"})
    assert "score main" in changed
    assert "decode gmm" not in changed


def test_an_import_inside_a_function_is_followed(changed_by):
    changed = changed_by({"scoring/psds.py": with_a_line_in("merge_touching")})
    assert "score main" in changed


def test_a_template_is_code_of_the_report_alone(changed_by):
    changed = changed_by({"reporting/page/parts.html": lambda text: text + "<p>"})
    assert changed == {"make the report of main", "publish results/main"}


NEW_MODEL = """
from typing import Literal
from sedflow.models.mlp import Mlp

class Wide(Mlp):
    kind: Literal["wide"] = "wide"
"""


def test_adding_a_model_or_editing_one_that_is_not_used_reruns_nothing(changed_by):
    edits = {"models/wide.py": lambda text: NEW_MODEL, "models/lstm.py": with_a_line_in("LstmTask")}
    assert changed_by(edits) == set()


def test_editing_a_model_retrains_that_model_alone(changed_by):
    changed = changed_by({"models/mlp.py": with_a_line_in("MlpTask")})
    assert {title for title in changed if title.startswith(("train", "compute"))} == {"train mlp"}
    assert not [title for title in changed if title.endswith(("gmm", "yao-rnn", "default"))]


def test_editing_a_kind_of_feature_recomputes_those_features_alone(changed_by):
    changed = changed_by({"features/htk.py": with_a_line_in("HtkFeatures")})
    assert "compute features for mlp" in changed
    assert not [title for title in changed if title.endswith(("gmm", "yao-rnn", "default"))]


def test_no_module_is_imported_by_a_name_that_digests_cannot_follow():
    dynamic = [path for path in PACKAGE.rglob("*.py") if "import_module" in path.read_text()]
    outside_jobs = [PACKAGE / folder / "__init__.py" for folder in ("", "cli", "models")]
    assert sorted(dynamic) == outside_jobs

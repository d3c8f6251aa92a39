import copy
import random
import re
from typing import get_args

import pytest
import yaml
from pydantic import BaseModel
from support.study import CONFIG

from sedflow.bundle import ROOT
from sedflow.config.schema import SECTIONS, Resources
from sedflow.config.study import load_study
from sedflow.core.errors import UserError
from sedflow.models.compact import Compact

VALUES = [None, 0, -1, 1.5, 1e400, True, "", "auto", "gmm", "é", [], [[]], [None], {}, {"kind": []}]
KEYS = ["extends", "kind", "features", "model", "fuse_with", "tables", "resources", "version", 7]


def load_or_refuse(path):
    try:
        load_study([path])
    except UserError as error:
        assert ".yaml" in str(error)
        return "refused"
    return "loaded"


def test_any_value_in_any_place_loads_or_is_refused_in_plain_words(tmp_path):
    chance, path, outcomes = random.Random(0), tmp_path / "config.yaml", set()
    for _ in range(300):
        holder = config = copy.deepcopy(CONFIG)
        while chance.random() < 0.85 and (inner := [v for v in holder.values() if type(v) is dict]):
            holder = chance.choice(inner)
        holder[chance.choice([*holder, *KEYS])] = chance.choice(VALUES)
        path.write_text(yaml.safe_dump(config, sort_keys=False))
        outcomes.add(load_or_refuse(path))
    assert outcomes == {"loaded", "refused"}


def test_any_damage_to_the_text_loads_or_is_refused_in_plain_words(tmp_path):
    chance, path, outcomes = random.Random(0), tmp_path / "config.yaml", set()
    for _ in range(300):
        text = bytearray(yaml.safe_dump(CONFIG).encode())
        for place in chance.sample(range(len(text)), 2):
            text[place] = chance.choice(b" \t\n:-[]{}&*!?|#'\"\0\xff0a")
        path.write_bytes(text)
        outcomes.add(load_or_refuse(path))
    assert outcomes == {"loaded", "refused"}


@pytest.mark.parametrize("depth", [2_000, 400_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    (tmp_path / "config.yaml").write_text("resources: " + "[" * depth + "]" * depth)
    assert load_or_refuse(tmp_path / "config.yaml") == "refused"


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {} if annotation is Compact else annotation.model_fields
        return {*fields, *(key for each in fields.values() for key in keys_of(each.annotation))}
    return {key for inner in get_args(annotation) for key in keys_of(inner)}


def test_the_docs_name_every_key():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    quoted = " ".join(re.findall(r"```.*?```|`[^`]+`", docs, flags=re.DOTALL))
    keys = {key for section in (*SECTIONS.values(), Resources) for key in keys_of(section)}
    assert len(keys) > 100
    keys.remove("class_name")  # it is written `class`
    assert keys - set(re.findall(r"\w+", quoted)) == set()

"""Fills in the light install's metadata from the project's, so that nothing is written twice."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromTheProject(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        text = Path(self.root, "..", "pyproject.toml").read_text(encoding="utf-8")
        project = tomllib.loads(text)["project"]
        metadata.update({field: project[field] for field in metadata["dynamic"]})
        by_name = {Requirement(each).name: each for each in project["dependencies"]}
        metadata["dependencies"] = [by_name[name] for name in self.config["libraries"]]
        metadata["version"] += "+detect"  # tells the two apart in `pip list` and a wheel's name

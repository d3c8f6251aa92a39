"""The files that a configuration comes from, and the line of any key in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from sedflow.core.errors import UserError

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_VALUES = 200_000  # counted with aliases expanded
MAX_CONFIG_DEPTH = 50
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
Keys = Sequence[str | int]


@dataclass(frozen=True)
class Source:
    name: str
    data: dict[str, Any]
    tree: yaml.Node | None = None

    @classmethod
    def read(cls, path: Path) -> "Source":
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise UserError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes. Is it a configuration?")
        try:
            content = path.read_bytes()
            _check_depth(path, content)
            loader = Loader(content)
            tree = loader.get_single_node()
            if tree is None:
                return cls(str(path), {})
            _check_keys(path, tree)
            data = loader.construct_document(tree)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UserError(f"{path}:{line}: not valid YAML: {error.problem}.") from None
        except (yaml.YAMLError, ValueError) as error:
            raise UserError(f"{path}: not valid YAML in UTF-8: {error}") from None
        if not isinstance(data, dict):
            raise UserError(f"{path}:1: expected sections, such as `experiments:`.")
        return cls(str(path), data, tree)

    def locate(self, keys: Keys) -> tuple[int, str]:
        """How many of the nested keys are here, and "file:line" of the last of those."""
        depth, value = 0, self.data
        node, place = self.tree, self.name
        for key in keys:
            children = dict(enumerate(value)) if isinstance(value, list) else value
            if not isinstance(children, dict) or key not in children:
                break
            depth, value = depth + 1, children[key]
            start, node = _children(node).get(key, (None, None))
            if start is not None:
                place = f"{self.name}:{start.start_mark.line + 1}"
        return depth, place


def _children(node: yaml.Node | None) -> dict[str | int, tuple[Any, Any]]:
    """By key or index: the node that an entry starts with, and that of its value."""
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {index: (value, value) for index, value in enumerate(node.value)}
    return {}


def _check_depth(path: Path, content: bytes) -> None:
    """The loader would overflow its stack."""
    depth = 0
    for event in yaml.parse(content, Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CONFIG_DEPTH:
            raise UserError(f"{path} is nested over {MAX_CONFIG_DEPTH} deep. Check its brackets.")


def _check_keys(path: Path, tree: yaml.Node) -> None:
    """YAML would keep only the last of two equal keys, and take `2024` or `no` for other types."""
    waiting = [tree]
    for node in waiting:
        if len(waiting) > MAX_CONFIG_VALUES:
            raise UserError(f"{path} holds over {MAX_CONFIG_VALUES:,} values. Check its aliases.")
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    raise UserError(
                        f"{path}:{key.start_mark.line + 1}: `{key.value}` is given twice. "
                        "Join the two into one."
                    )
                seen.add(str(key.value))
                if key.value != "<<":
                    key.tag = "tag:yaml.org,2002:str"
        waiting += [value for _, value in _children(node).values()]

"""Reads a detector's folder, and refuses one that is damaged or whose parts don't fit together."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from sedflow.core.errors import UserError
from sedflow.decoding.decoders import FrameRule
from sedflow.decoding.edges import EDGE_HEADS
from sedflow.inference.cores import Cores
from sedflow.inference.description import FILENAME, NEWEST_FORMAT, Description, NetworkFile
from sedflow.inference.fusion import all_heads
from sedflow.inference.network import Network
from sedflow.io.files import read_json


def read_networks(folder: Path, description: Description, cores: Cores) -> list[list[Network]]:
    """Return each member's networks."""
    classes, rule = len(description.classes), description.decoder
    if any(each.kind == "sohn" for each in description.all_features) and not find_spec("numba"):
        raise UserError(  # the light install leaves it out
            f"The detector {folder}, with Sohn's VAD, needs numba. "
            "Install it with `pip install numba`."
        )
    networks = [
        [
            _read_network(folder / each.file, each, member.features.width, classes, cores)
            for each in member.networks
        ]
        for member in description.members
    ]
    heads = [each.heads for own in networks for each in own]
    if not all("frames" in own for own in heads):
        raise _damaged(folder, "a network lacks the output `frames`")
    rules = rule.classes if isinstance(rule, FrameRule) else []
    needed = ["onsets"] * any(each.onset_threshold is not None for each in rules)
    needed += EDGE_HEADS * any(each.refine_edges for each in rules)
    if lacking := [head for head in needed if head not in all_heads(heads)]:
        raise _damaged(folder, f"its decoder needs the output `{lacking[0]}`, which it lacks")
    return networks


def read_description(folder: Path) -> Description:
    path = folder / FILENAME
    if not path.is_file():
        inner = sorted(each.parent.name for each in path.parent.glob(f"*/{FILENAME}"))
        cure = "a folder such as results/main/detectors/default"
        raise UserError(
            f"{path.parent} is not a detector: it has no {FILENAME}. "
            f"Name {'one of those in it: ' + ', '.join(inner) if inner else cure}."
        )
    try:
        saved = read_json(path)
        if saved["format_version"] > NEWEST_FORMAT:
            raise UserError(
                f"{path} has format {saved['format_version']}, and this sedflow reads up to "
                f"{NEWEST_FORMAT}. Upgrade sedflow."
            )
        return Description.model_validate(saved)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        raise _damaged(path, f"{where}: {problem}" if where else problem) from error
    except (KeyError, TypeError) as error:
        raise _damaged(path, "it has no number for `format_version`") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(path, str(error)) from error


def _read_network(
    path: Path, entry: NetworkFile, width: int, classes: int, cores: Cores
) -> Network:
    if not path.is_file():
        raise _damaged(path.parent, f"{path.name} is missing")
    onnx = path.read_bytes()
    if hashlib.sha256(onnx).hexdigest() != entry.sha256:
        raise _damaged(path, f"its checksum is not the one in {FILENAME}")
    try:
        network = Network(onnx, entry.windowing, cores)
        trial = network.run(np.zeros((network.shortest_frames, width), np.float32))
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise _damaged(path, f"it cannot be run ({' '.join(str(error).split())})") from error
    expected = (network.shortest_frames // entry.windowing.pooling, len(network.heads), classes)
    if trial.shape != expected:
        shapes = f"{trial.shape}, where {FILENAME} says {expected}"
        raise _damaged(path, f"its (frames, outputs, classes) are {shapes}")
    if not np.all(np.abs(trial - 0.5) < 0.501):
        raise _damaged(path, "its scores are not between 0 and 1")
    return network


def _damaged(path: Path, problem: str) -> UserError:
    return UserError(
        f"{path} is damaged: {problem}. "
        "Copy the whole detector folder again from the study's results."
    )

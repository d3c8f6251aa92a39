"""The options of `sedflow init` for a pretrained encoder, and the systems that they give."""

import argparse
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from sedflow.core.errors import UserError
from sedflow.features.encoder import EncoderFeatures, EncoderInput
from sedflow.features.examination import examine
from sedflow.features.hub import SCHEME

HEAD, FUSED = "encoder-head", "with-encoder"
OPTIONS = {
    "file": "--encoder",
    "sample_rate_hz": "--encoder-rate",
    "window_s": "--encoder-window",
    "input": "--encoder-input",
    "output": "--encoder-output",
}


def add_encoder_arguments(parser: argparse.ArgumentParser) -> None:
    about = "The options after the first are needed only where the file doesn't state them."
    group = parser.add_argument_group("a pretrained encoder", about)

    def add(key: str, metavar: str, purpose: str, **options: Any) -> None:
        group.add_argument(
            OPTIONS[key], dest=f"encoder_{key}", metavar=metavar, help=purpose, **options
        )

    add("file", "FILE", f"an ONNX or TFLite model, or {SCHEME}OWNER/MODEL/FILE")
    add("sample_rate_hz", "HZ", "the sample rate that it takes", type=int)
    add("window_s", "SECONDS", "how much it hears at once", type=float)
    add("input", "KIND", "one of %(choices)s", choices=get_args(EncoderInput))
    add("output", "NAME", "the tensor that holds its embedding")


def encoder_systems(arguments: argparse.Namespace, study: Path) -> dict[str, Any]:
    """Check the encoder, and return the entries for `systems`. Without one there are none."""
    values = {key: getattr(arguments, f"encoder_{key}") for key in OPTIONS}
    given = {key: value for key, value in values.items() if value is not None}
    if not given:
        return {}
    if "file" not in given:
        raise UserError(f"{OPTIONS[next(iter(given))]} needs --encoder FILE.")
    try:
        found = EncoderFeatures(**examine(EncoderFeatures(**given).model_dump(), OPTIONS))
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{OPTIONS[str(first['loc'][0])]}: {first['msg']}.") from None
    print(
        f"The encoder hears {found.window_s:g} s at {found.rate} Hz. Its output {found.output} "
        f"gives {found.width} values every {found.grid.hop_s:.3g} s.\n"
        "The detector will hold a copy of it, so mind the model's licence.\n"
    )
    features = {"kind": found.kind} | given
    if found.file.startswith(SCHEME):
        features["sha256"] = found.sha256
    else:  # as with the audio, a file inside the study moves with it
        path, home = Path(found.file).expanduser().absolute(), study.resolve()
        path = path.parent.resolve() / path.name
        features["file"] = str(path.relative_to(home) if path.is_relative_to(home) else path)
    return {
        HEAD: {"extends": "default", "features": features, "model": {"kind": "linear"}},
        FUSED: {"extends": "default", "fuse_with": [HEAD]},
    }

"""Finds a model file on this machine, or fetches it from the Hugging Face Hub."""

import re
from pathlib import Path

from sedflow.core.errors import UserError

SCHEME = "hf://"
ADDRESS = re.compile(
    SCHEME + r"(?P<repository>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<name>.+)"
)


def local_file(file: str) -> Path:
    """`file` is a path, or `hf://OWNER/MODEL[@REVISION]/NAME`, which is downloaded only once."""
    if file.startswith(SCHEME):
        return _download(file)
    path = Path(file).expanduser()
    if not path.is_file():
        raise UserError(
            f"The encoder {file} is not a file. Name an ONNX or TFLite file, or one on the "
            f"Hugging Face Hub as {SCHEME}OWNER/MODEL/FILE."
        )
    return path


def _download(file: str) -> Path:
    address = ADDRESS.fullmatch(file)
    if not address:
        raise UserError(f"The encoder {file} names no file. Write {SCHEME}OWNER/MODEL/FILE.")
    repository, revision, name = address.groups()
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError:
        raise UserError(
            f"The encoder {file} is on a hub. Install its client: `pip install huggingface_hub`."
        ) from None
    try:
        cached = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the client's errors share no other base
        raise UserError(
            f"The encoder {file} could not be downloaded. Check the name and the connection, or "
            f"download the file yourself and give its path. ({' '.join(str(error).split())})"
        ) from error

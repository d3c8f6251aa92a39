"""What jobs need under `--sdm conda`."""

from sedflow.bundle import PACKAGE, ROOT
from sedflow.core.places import CACHE
from sedflow.io.files import write_text

LINKED_PACKAGE = CACHE / "python" / "sedflow"
ENVIRONMENT = ROOT / "envs" / "sedflow.yaml"


def gpu_environment() -> str:
    """The same environment with CUDA's libraries, which only a training on a GPU needs."""
    path = (CACHE / "envs" / "sedflow-gpu.yaml").absolute()
    text = ENVIRONMENT.read_text().replace("- tensorflow==", "- tensorflow[and-cuda]==")
    if not path.exists() or path.read_text() != text:
        write_text(path, text)
    return str(path)


def link_package() -> None:
    """Let the environment import sedflow, and nothing else that is installed beside it."""
    if LINKED_PACKAGE.resolve() != PACKAGE:
        LINKED_PACKAGE.parent.mkdir(parents=True, exist_ok=True)
        LINKED_PACKAGE.unlink(missing_ok=True)
        LINKED_PACKAGE.symlink_to(PACKAGE)

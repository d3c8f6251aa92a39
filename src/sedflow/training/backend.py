"""Starts Keras. Its back end reads these settings once, when it is first imported."""

import ctypes
import gc
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sedflow.core.errors import UserError
from sedflow.training.cards import take_a_card

# Keras imports these if it can, for features that we don't use, at a cost of seconds.
UNUSED_IMPORTS = ("pandas", "matplotlib", "sklearn")
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8


def start_keras(threads: int, gpu: bool, mixed_precision: bool) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # it is off on processors without AVX-512
    # One operation at a time: only that way are runs known to repeat exactly.
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(threads), TF_NUM_INTEROP_THREADS="1")
    if gpu:
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or it takes the whole card
        take_a_card()
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    _keep_freed_memory()

    with _lean_and_quiet():
        import keras

    if gpu and not any(name.startswith("gpu") for name in keras.distribution.list_devices()):
        raise UserError(
            "A GPU was asked for, but Keras finds none. Install `tensorflow[and-cuda]` on a "
            "machine with a GPU, or turn `gpu` off under `resources` in config.yaml."
        )
    in_bfloat16 = mixed_precision and (_gpu_has_bfloat16() if gpu else _cpu_has_bfloat16())
    keras.config.set_dtype_policy("mixed_bfloat16" if in_bfloat16 else "float32")


@contextmanager
def _lean_and_quiet() -> Iterator[None]:
    """TensorFlow announces its kernels on import, before it heeds any log level."""
    hidden = [name for name in UNUSED_IMPORTS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    screen = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # the libraries live for good, so collections need not visit them
        gc.enable()
        os.dup2(screen, 2)
        os.close(screen)
        for name in hidden:
            del sys.modules[name]


def _gpu_has_bfloat16() -> bool:
    """Cards before Ampere, whose compute capability is under 8, only emulate it."""
    command = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return min(map(float, subprocess.check_output(command, text=True).split())) >= 8
    except (OSError, ValueError, subprocess.CalledProcessError):
        return False


def _cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()


def _keep_freed_memory() -> None:
    """By default glibc returns each large tensor to the kernel, to fault it in again next step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_ARENA_MAX, 1)

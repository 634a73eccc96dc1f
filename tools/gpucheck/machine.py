"""Finds out what the check is running on."""

import ctypes
import os
import shutil
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks import environment
from benchmarks.peers import find_torch_version

# CUdevice_attribute, in cuda.h.
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


@dataclass(frozen=True)
class Card:
    name: str
    chip: str
    driver: str
    """The newest version of CUDA that the driver supports."""
    simulated: bool
    count: int
    """Of the visible GPUs."""


def find_card() -> Card:
    """The first visible one, which is the one that Ingot takes."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(f"error: this machine has no NVIDIA driver: {error}")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            sys.exit(f"error: no GPU is usable: {function} gives CUDA error {status}")

    def ask(function: str, *arguments: object) -> int:
        answer = ctypes.c_int()
        call(function, ctypes.byref(answer), *arguments)
        return answer.value

    call("cuInit", 0)
    device, version = ask("cuDeviceGet", 0), ask("cuDriverGetVersion")
    buffer = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", buffer, len(buffer), device)
    name = buffer.value.decode()
    major = ask("cuDeviceGetAttribute", CAPABILITY_MAJOR, device)
    minor = ask("cuDeviceGetAttribute", CAPABILITY_MINOR, device)
    return Card(
        name=name,
        chip=f"sm_{major}{minor}",
        driver=f"{version // 1000}.{version % 1000 // 10}",
        simulated="simulat" in name.lower(),
        count=ask("cuDeviceGetCount"),
    )


def find_obstacle(card: Card, replicas: int) -> str | None:
    """What keeps this machine from running a job of that size."""
    if replicas > card.count:
        return f"it needs {replicas} GPUs"
    if replicas > 1 and not shutil.which("mpirun"):
        return "it needs Open MPI"
    return None


def use_pytorchs_libraries() -> None:
    """Lets trainers find the cuBLASLt, cuDNN and NCCL that come with PyTorch."""
    package = find_spec("nvidia")
    roots = (package and package.submodule_search_locations) or []
    patterns = ["*/lib/libcublasLt.*", "*/lib/libcudnn.*", "*/lib/libnccl.*"]
    found = [str(file.parent) for root in roots for p in patterns for file in Path(root).glob(p)]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(environment.library_folders() + found)


def find_pytorch_version() -> str:
    if not find_spec("torch"):
        sys.exit(f"error: {sys.executable} has no PyTorch; `compare` and `speed` need it")
    return find_torch_version(Path(sys.executable))

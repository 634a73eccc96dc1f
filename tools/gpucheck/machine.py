"""Finds out what the check is running on. As a program, it prints the card as JSON."""

import ctypes
import json
import sys
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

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
    free_bytes: int


class Driver:
    """With a context on the first visible GPU, which is the one that Ingot takes."""

    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            sys.exit(f"this machine has no NVIDIA driver: {error}")
        self._call("cuInit", 0)
        self._device = self._ask("cuDeviceGet", 0)
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self._device)
        self._call("cuCtxSetCurrent", context)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            sys.exit(f"no GPU is usable: {function} gives CUDA error {status}")

    def _ask(self, function: str, *arguments: object) -> int:
        answer = ctypes.c_int()
        self._call(function, ctypes.byref(answer), *arguments)
        return answer.value

    def count_free_bytes(self) -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self._call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return free.value

    def describe(self) -> Card:
        buffer = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", buffer, len(buffer), self._device)
        name, version = buffer.value.decode(), self._ask("cuDriverGetVersion")
        major = self._ask("cuDeviceGetAttribute", CAPABILITY_MAJOR, self._device)
        minor = self._ask("cuDeviceGetAttribute", CAPABILITY_MINOR, self._device)
        return Card(
            name=name,
            chip=f"sm_{major}{minor}",
            driver=f"{version // 1000}.{version % 1000 // 10}",
            simulated="simulat" in name.lower(),
            count=self._ask("cuDeviceGetCount"),
            free_bytes=self.count_free_bytes(),
        )


def find_wheel_libraries() -> list[str]:
    """The folders of the cuBLASLt, cuDNN and NCCL that come with PyTorch."""
    found = []
    for name, where in (("nvidia", "*/lib"), ("torch", "lib")):
        package = find_spec(name)
        for root in (package and package.submodule_search_locations) or []:
            for library in ("cublasLt", "cudnn", "nccl"):
                found += [str(file.parent) for file in Path(root).glob(f"{where}/lib{library}.*")]
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    print(json.dumps(asdict(Driver().describe())))

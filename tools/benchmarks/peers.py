"""The frameworks that Ingot is timed beside."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks import environment
from benchmarks.machine import Machine
from benchmarks.worker import Worker

PEERS = {"eager": "PyTorch eager", "compile": "torch.compile", "jax": "JAX"}


def find_torch_version(python: Path | str) -> str:
    command: environment.Command = [python, "-c", "import torch; print(torch.__version__)"]
    return environment.run(command, environment.module_variables()).strip()


def time_torch_steps(
    python: Path, workload: str, flags: environment.Command, variables: Mapping[str, str]
) -> list[float]:
    """Each step's milliseconds, from a new process of `torch_timing`."""
    command: environment.Command = [python, "-m", "benchmarks.torch_timing", workload, *flags]
    output = environment.run(command, {**environment.module_variables(), **variables})
    # Libraries may print first, as Gloo does when it connects.
    return list(json.loads(output.splitlines()[-1]))


class Peer(Worker):
    """What it compiles is kept in the build folder, for later runs."""

    def __init__(self, name: str, python: Path, machine: Machine) -> None:
        cache = environment.BUILD / "peer-cache" / machine.cpu
        settings = {
            "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
            "JAX_COMPILATION_CACHE_DIR": str(cache / "jax"),
            "JAX_PLATFORMS": "cpu",
            "OMP_PROC_BIND": "close",
        }
        super().__init__(
            [python, "-m", "benchmarks.peer_main", name],
            environment.module_variables() | machine.peer_variables() | settings,
        )

    def call(self, method: str, *arguments: object) -> Any:
        """Calls a method of `peer_main.Session`."""
        return json.loads(self.ask(json.dumps([method, *arguments], default=str)))

"""The frameworks that Ingot is timed beside."""

import json
from pathlib import Path
from typing import Any

from benchmarks import environment
from benchmarks.machine import Machine
from benchmarks.worker import Worker

PEERS = {"eager": "PyTorch eager", "compile": "torch.compile", "jax": "JAX"}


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

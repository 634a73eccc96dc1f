"""A peer's process. It greets with its version, then answers each call of `Session`, as JSON."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from benchmarks.workloads import CPU_WORKLOADS, SPECIMENS, LanguageModel, Lstm, Model

# Of the step's number, inputs and labels. It returns the loss once the step is done.
Update = Callable[..., float]

# The schedule's length, which no timed run reaches.
ENDLESS = 10**6


def _start_torch(arrays: dict[str, Any]) -> dict[str, Any]:
    """Gives the arrays as tensors."""
    cores = os.sched_getaffinity(0)
    import torch

    from benchmarks import torch_steps

    # OpenMP has just bound this thread to a core, which Inductor's compilers would inherit.
    os.sched_setaffinity(0, cores)
    os.environ.pop("OMP_PROC_BIND", None)
    torch_steps.use_threads(int(os.environ["OMP_NUM_THREADS"]))
    tensors = {}
    for name, array in arrays.items():
        layout = torch.channels_last if array.ndim == 4 else torch.contiguous_format
        tensors[name] = torch.from_numpy(array).clone(memory_format=layout)
    return tensors


def _make_torch_update(model: Model, steps: int, arrays: dict[str, Any], compiled: bool) -> Update:
    tensors = _start_torch(arrays)
    import torch

    from benchmarks import torch_steps

    loss = torch_steps.choose_loss(model)
    # torch.compile leaves a torch.nn.LSTM to run eagerly, and would unroll its op.
    if compiled and not isinstance(model, Lstm):
        loss = torch.compile(loss, fullgraph=True, dynamic=False)
    update = torch_steps.make_update(model, steps, loss, tensors)
    return lambda n, x, y: float(update(n, (torch.from_numpy(x), torch.from_numpy(y).long())))


def _make_sampler(model: Model) -> Callable[[], tuple[Any, Any]]:
    """The data is in memory and decoded, which spares the peers what Ingot's readers do."""
    source = np.random.default_rng(0)
    if isinstance(model, LanguageModel):
        corpus = source.integers(model.vocab, size=model.corpus_length, dtype=np.int32)
        inputs, labels = (
            np.lib.stride_tricks.sliding_window_view(part, model.context)
            for part in (corpus[:-1], corpus[1:])
        )
    else:
        inputs = source.integers(256, size=(model.samples, *model.image), dtype=np.uint8)
        labels = source.integers(model.classes, size=model.samples, dtype=np.int32)

    def draw() -> tuple[Any, Any]:
        rows = source.integers(len(inputs), size=model.batch)
        return inputs[rows], labels[rows]

    return draw


class Session:
    def __init__(self, peer: str) -> None:
        self._peer = peer
        self._steps = 0

    def _load(self, model: Model, steps: int, weights: str) -> Update:
        if self._peer != "jax":
            return _make_torch_update(model, steps, load_file(weights), self._peer == "compile")
        from benchmarks import jax_steps

        return jax_steps.make_update(model, steps, load_file(weights))

    def train_specimen(self, name: str, steps: int, weights: str, files: list[str]) -> list[float]:
        """The losses of steps on one batch."""
        update = self._load(SPECIMENS[name], steps, weights)
        return [update(number, *map(np.load, files)) for number in range(steps)]

    def start(self, name: str, weights: str) -> None:
        workload = CPU_WORKLOADS[name]
        self._update = self._load(workload.model, ENDLESS, weights)
        self._draw: Callable[[], tuple[Any, ...]] = _make_sampler(workload.model)
        self._warm_up(max(workload.warm_up_steps, 2))

    def start_twin(self, name: str, weights: str, data: str, steps: int, seed: int = 0) -> None:
        """For a run of that many steps, which begins with its warm-up."""
        tensors = _start_torch(load_file(weights))
        import torch

        from benchmarks.twin_training import Training, choose_twin

        torch.manual_seed(seed)
        twin = choose_twin(name, sparse=self._peer == "sparse")
        self._twin = Training(twin, tensors, Path(data), steps, self._peer == "compile")
        self._update, self._draw = self._twin.step, tuple
        self._warm_up(min(steps, 5))

    def finish_twin(self, steps: int) -> float:
        """Trains up to that step, and gives the score."""
        while self._steps < steps:
            self._time_step()
        return self._twin.score()

    def _warm_up(self, steps: int) -> None:
        for _ in range(steps):
            self._time_step()
        if self._peer != "jax":
            # All is compiled, so this thread goes back to the core that OpenMP left for it.
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        # Resets the peak of resident memory, so that loading and compiling do not count.
        Path("/proc/self/clear_refs").write_text("5")

    def _time_step(self) -> float:
        start = time.perf_counter()
        self._update(self._steps, *self._draw())
        self._steps += 1
        return 1000 * (time.perf_counter() - start)

    def time_steps(self, most: int, seconds: float) -> list[float]:
        """Each step's milliseconds. There are at least two."""
        times: list[float] = []
        while len(times) < 2 or (len(times) < most and sum(times) < 1000 * seconds):
            times.append(self._time_step())
        return times

    def peak_resident_bytes(self) -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main() -> None:
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    peer = sys.argv[1]
    print(f"JAX {version('jax')}" if peer == "jax" else f"PyTorch {version('torch')}", file=answers)
    session = Session(peer)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(session, method)(*arguments)), file=answers)


if __name__ == "__main__":
    main()

"""Times one workload in PyTorch, and prints each step's milliseconds as JSON."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import torch

from benchmarks import torch_models
from benchmarks.torch_steps import Batch, Loss, choose_loss, make_update, use_threads
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS, WORKLOADS, Gpt, Llama, Mlp, Model

Step = Callable[[int], object]


def _initialize(model: Model) -> torch_models.Weights:
    if isinstance(model, Gpt):
        return torch_models.gpt_weights(model)
    if isinstance(model, Mlp):
        return torch_models.mlp_weights(model)
    return torch_models.cnn_weights() | torch_models.cnn_state()


def _make_sampler(model: Model, device: str) -> Callable[[], Batch]:
    """The data stays on the device."""
    if isinstance(model, Gpt | Llama):
        corpus = torch.randint(model.vocab, (model.corpus_length,), device=device)
        windows = corpus.unfold(0, model.context + 1, 1)

        def draw_windows() -> Batch:
            batch = windows[torch.randint(len(windows), (model.batch,), device=device)]
            return batch[:, :-1], batch[:, 1:]

        return draw_windows

    images = torch.randint(256, (model.samples, *model.image), dtype=torch.uint8, device=device)
    labels = torch.randint(model.classes, (model.samples,), device=device)

    def draw_images() -> Batch:
        rows = torch.randint(len(images), (model.batch,), device=device)
        return images.index_select(0, rows), labels[rows]

    return draw_images


def _compile(loss: Loss, mode: str, device: str) -> Loss:
    # On the CPU this only shows that the model traces: Inductor would need a C++ compiler.
    options = {"mode": mode} if device == "cuda" else {"backend": "aot_eager"}
    compiled: Loss = torch.compile(loss, fullgraph=True, **options)
    return compiled


def _time_on_cpu(step: Step, steps: int) -> list[float]:
    times = []
    for number in range(steps):
        start = time.perf_counter()
        step(number)
        times.append(1000 * (time.perf_counter() - start))
    return times


def _time_on_gpu(step: Step, steps: int) -> list[float]:
    """By events, so that the host never waits for a step and may run ahead."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(steps + 1)]
    events[0].record()
    for number in range(steps):
        torch.compiler.cudagraph_mark_step_begin()
        step(number)
        events[number + 1].record()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in pairwise(events)]


def _time_steps(arguments: argparse.Namespace) -> list[float]:
    device = arguments.device
    on_gpu = device == "cuda"
    workload = ((GPU_WORKLOADS if on_gpu else WORKLOADS) | TINY_WORKLOADS)[arguments.workload]
    use_threads(arguments.threads)
    torch.manual_seed(0)

    steps = workload.steps
    model = replace(workload.model, batch=workload.model.batch // arguments.replicas)
    loss = choose_loss(model)
    if arguments.compile:
        loss = _compile(loss, arguments.compile, device)
    tensors = {name: value.to(device) for name, value in _initialize(model).items()}
    update, draw = make_update(model, steps, loss, tensors), _make_sampler(model, device)
    return (_time_on_gpu if on_gpu else _time_on_cpu)(lambda n: update(n, draw()), steps)


def _run_replica(rank: int, arguments: argparse.Namespace, folder: str) -> None:
    """The replicas meet through a file, and talk over the loopback interface alone."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = torch.distributed.FileStore(f"{folder}/store", arguments.replicas)
    torch.distributed.init_process_group(
        "gloo", store=store, rank=rank, world_size=arguments.replicas
    )
    times = _time_steps(arguments)
    torch.distributed.destroy_process_group()
    if rank == 0:
        print(json.dumps(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS | TINY_WORKLOADS)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--compile", metavar="MODE", help="a mode of torch.compile")
    parser.add_argument("--replicas", type=int, default=1, help="processes of DDP on Gloo")
    arguments = parser.parse_args()
    if arguments.replicas == 1:
        print(json.dumps(_time_steps(arguments)))
        return
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(_run_replica, (arguments, folder), arguments.replicas)


if __name__ == "__main__":
    main()

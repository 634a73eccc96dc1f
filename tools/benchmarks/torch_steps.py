"""Times one workload in PyTorch, and prints each step's milliseconds as JSON."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import torch

from benchmarks import torch_models
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS, WORKLOADS, Cnn, Gpt, Mlp

Step = Callable[[int], None]
Loss = Callable[..., torch.Tensor]


def _update(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    optimizer.zero_grad()


def _place(weights: torch_models.Weights, device: str) -> torch_models.Weights:
    return {name: torch.nn.Parameter(value.to(device)) for name, value in weights.items()}


class _Objective(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A loss with its weights, in the form that DDP wraps."""

    def __init__(self, loss: Loss, weights: torch_models.Weights) -> None:
        super().__init__()
        self.loss, self.weights = loss, weights
        self.registered = torch.nn.ParameterList(weights.values())

    def forward(self, *batch: torch.Tensor) -> torch.Tensor:
        return self.loss(self.weights, *batch)


def _bind(loss: Loss, weights: torch_models.Weights) -> Loss:
    """Among replicas, the backward pass of the result also averages the gradients."""
    if not torch.distributed.is_initialized():
        return partial(loss, weights)
    shared: Loss = torch.nn.parallel.DistributedDataParallel(
        _Objective(loss, weights), gradient_as_bucket_view=True
    )
    return shared


def _classifier_step(model: Mlp | Cnn, steps: int, loss: Loss, device: str) -> Step:
    weights = _place(
        torch_models.mlp_weights(model) if isinstance(model, Mlp) else torch_models.cnn_weights(),
        device,
    )
    objective = _bind(loss, weights)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.01, fused=True)
    images = torch.randint(256, (model.samples, 28, 28), dtype=torch.uint8, device=device)
    labels = torch.randint(10, (model.samples,), device=device)

    def step(number: int) -> None:
        rows = torch.randint(model.samples, (model.batch,), device=device)
        objective(images.index_select(0, rows), labels[rows]).backward()
        _update(optimizer, torch_models.cosine(1e-3, number, steps))

    return step


def _gpt_step(gpt: Gpt, steps: int, loss: Loss, device: str) -> Step:
    weights = _place(torch_models.gpt_weights(gpt), device)
    objective = _bind(loss, weights)
    groups = [
        {"params": [w for w in weights.values() if w.dim() > 1], "weight_decay": 0.1},
        {"params": [w for w in weights.values() if w.dim() == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    corpus = torch.randint(gpt.vocab, (gpt.corpus_length,), device=device)
    windows = corpus.unfold(0, gpt.context + 1, 1)

    def step(number: int) -> None:
        batch = windows[torch.randint(len(windows), (gpt.batch,), device=device)]
        objective(batch[:, :-1], batch[:, 1:]).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True)
        _update(optimizer, torch_models.cosine(1e-3, number, steps, warmup=100, floor=1e-4))

    return step


def _choose_loss(model: Mlp | Cnn | Gpt, device: str) -> Loss:
    if isinstance(model, Gpt):
        return partial(torch_models.gpt_loss, model)
    if isinstance(model, Mlp):
        return torch_models.mlp_loss
    state = torch_models.cnn_state(device)
    return lambda weights, *batch: torch_models.cnn_loss(weights | state, *batch)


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
    # As Ingot does. Threads inherit the mode, so it is set before they start.
    torch.set_flush_denormal(True)
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    steps = workload.steps
    model = replace(workload.model, batch=workload.model.batch // arguments.replicas)
    loss = _choose_loss(model, device)
    if arguments.compile:
        loss = _compile(loss, arguments.compile, device)
    if isinstance(model, Gpt):
        step = _gpt_step(model, steps, loss, device)
    else:
        step = _classifier_step(model, steps, loss, device)
    return (_time_on_gpu if on_gpu else _time_on_cpu)(step, steps)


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

"""Times one workload in PyTorch eager, and prints each step's milliseconds as JSON."""

import json
import sys
import time
from collections.abc import Callable

import torch

from benchmarks import torch_models
from benchmarks.workloads import WORKLOADS, Gpt, Mlp

Step = Callable[[int], None]


def _update(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    optimizer.zero_grad()


def _mlp_step(mlp: Mlp, steps: int) -> Step:
    weights = torch_models.trainable(torch_models.mlp_weights(mlp))
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.01, fused=True)
    images = torch.randint(256, (mlp.samples, 28, 28), dtype=torch.uint8)
    labels = torch.randint(10, (mlp.samples,))

    def step(number: int) -> None:
        rows = torch.randint(mlp.samples, (mlp.batch,))
        torch_models.mlp_loss(weights, images.index_select(0, rows), labels[rows]).backward()
        _update(optimizer, torch_models.cosine(1e-3, number, steps))

    return step


def _gpt_step(gpt: Gpt, steps: int) -> Step:
    weights = torch_models.trainable(torch_models.gpt_weights(gpt))
    groups = [
        {"params": [w for w in weights.values() if w.dim() > 1], "weight_decay": 0.1},
        {"params": [w for w in weights.values() if w.dim() == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    windows = torch.randint(gpt.vocab, (gpt.corpus_length,)).unfold(0, gpt.context + 1, 1)

    def step(number: int) -> None:
        batch = windows[torch.randint(len(windows), (gpt.batch,))]
        torch_models.gpt_loss(gpt, weights, batch[:, :-1], batch[:, 1:]).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True)
        _update(optimizer, torch_models.cosine(1e-3, number, steps, warmup=100, floor=1e-4))

    return step


def main() -> None:
    workload, threads = WORKLOADS[sys.argv[1]], int(sys.argv[2])
    # As Ingot does. Threads inherit the mode, so it is set before they start.
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    model, steps = workload.model, workload.steps
    step = _mlp_step(model, steps) if isinstance(model, Mlp) else _gpt_step(model, steps)
    times = []
    for number in range(steps):
        start = time.perf_counter()
        step(number)
        times.append(1000 * (time.perf_counter() - start))
    print(json.dumps(times))


if __name__ == "__main__":
    main()

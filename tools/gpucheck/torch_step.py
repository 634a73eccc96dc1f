"""Times GPT-2's bf16 step under torch.compile, and prints each step's milliseconds as JSON."""

import argparse
import json
from dataclasses import replace
from itertools import pairwise

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from benchmarks import torch_models
from benchmarks.torch_steps import make_update
from benchmarks.torch_timing import Step, time_on_cpu
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS, Gpt


def time_on_gpu(step: Step, steps: int) -> list[float]:
    """By events, so that the host never waits for a step and may run ahead."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(steps + 1)]
    events[0].record()
    for number in range(steps):
        torch.compiler.cudagraph_mark_step_begin()
        step(number)
        events[number + 1].record()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in pairwise(events)]


def time_steps(device: str, attention: str, mode: str) -> list[float]:
    on_gpu = device == "cuda"
    workload = (GPU_WORKLOADS if on_gpu else TINY_WORKLOADS)["gpt2"]
    model = workload.model
    assert isinstance(model, Gpt)
    torch.manual_seed(0)
    # Ingot pads the vocabulary by itself, and PyTorch's users do so by hand.
    padded = replace(model, vocab=-(-model.vocab // 64) * 64)
    weights = {name: value.to(device) for name, value in torch_models.gpt_weights(padded).items()}
    odds = 1 / torch.arange(1, model.vocab + 1, device=device)
    corpus = torch.multinomial(odds, model.corpus_length, replacement=True)
    windows = corpus.unfold(0, model.context + 1, 1)

    def loss(weights: torch_models.Weights, *batch: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device, torch.bfloat16):
            return torch_models.gpt_loss(padded, weights, *batch)

    # On the CPU this only shows that the model traces: Inductor would need a C++ compiler.
    options = {"mode": mode} if on_gpu else {"backend": "aot_eager"}
    compiled = torch.compile(loss, fullgraph=True, **options)
    update = make_update(model, workload.steps, compiled, weights)

    def step(number: int) -> None:
        batch = windows[torch.randint(len(windows), (model.batch,), device=device)]
        update(number, (batch[:, :-1], batch[:, 1:]))

    with sdpa_kernel(getattr(SDPBackend, attention)):
        return (time_on_gpu if on_gpu else time_on_cpu)(step, workload.steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("attention", help="a name in SDPBackend")
    parser.add_argument("mode", help="a mode of torch.compile")
    arguments = parser.parse_args()
    print(json.dumps(time_steps(arguments.device, arguments.attention, arguments.mode)))


if __name__ == "__main__":
    main()

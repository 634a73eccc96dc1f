"""Times one workload in PyTorch on the CPU, and prints each step's milliseconds as JSON."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace

import torch

from benchmarks import torch_models
from benchmarks.torch_fsdp import make_sharded_update
from benchmarks.torch_steps import Batch, choose_loss, make_update, use_threads
from benchmarks.workloads import REPLICA_WORKLOADS, Gpt, LanguageModel, Mlp, Model

Step = Callable[[int], object]


def _initialize(model: Model) -> torch_models.Weights:
    if isinstance(model, Gpt):
        return torch_models.gpt_weights(model)
    if isinstance(model, Mlp):
        return torch_models.mlp_weights(model)
    return torch_models.cnn_weights() | torch_models.cnn_state()


def _make_sampler(model: Model) -> Callable[[], Batch]:
    if isinstance(model, LanguageModel):
        corpus = torch.randint(model.vocab, (model.corpus_length,))
        windows = corpus.unfold(0, model.context + 1, 1)

        def draw_windows() -> Batch:
            batch = windows[torch.randint(len(windows), (model.batch,))]
            return batch[:, :-1], batch[:, 1:]

        return draw_windows

    images = torch.randint(256, (model.samples, *model.image), dtype=torch.uint8)
    labels = torch.randint(model.classes, (model.samples,))

    def draw_images() -> Batch:
        rows = torch.randint(len(images), (model.batch,))
        return images.index_select(0, rows), labels[rows]

    return draw_images


def time_on_cpu(step: Step, steps: int) -> list[float]:
    times = []
    for number in range(steps):
        start = time.perf_counter()
        step(number)
        times.append(1000 * (time.perf_counter() - start))
    return times


def _time_steps(arguments: argparse.Namespace) -> list[float]:
    workload = REPLICA_WORKLOADS[arguments.workload]
    use_threads(arguments.threads)
    torch.manual_seed(0)

    model = replace(workload.model, batch=workload.model.batch // arguments.replicas)
    if arguments.fsdp:
        assert isinstance(model, Gpt)
        update = make_sharded_update(model, workload.steps, _initialize(model))
    else:
        update = make_update(model, workload.steps, choose_loss(model), _initialize(model))
    draw = _make_sampler(model)
    return time_on_cpu(lambda n: update(n, draw()), workload.steps)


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
    parser.add_argument("workload", choices=REPLICA_WORKLOADS)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--replicas", type=int, default=1, help="processes of DDP on Gloo")
    parser.add_argument("--fsdp", action="store_true", help="in place of DDP, for a GPT")
    arguments = parser.parse_args()
    if arguments.replicas == 1:
        print(json.dumps(_time_steps(arguments)))
        return
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(_run_replica, (arguments, folder), arguments.replicas)


if __name__ == "__main__":
    main()

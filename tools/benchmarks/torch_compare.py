"""The half of `tools/compare` that runs in the interpreter that has PyTorch."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import torch

from benchmarks import torch_models
from benchmarks.environment import CommandError
from benchmarks.experiment import Experiment, build, measure_errors
from benchmarks.function_cases import FUNCTION_CASES
from benchmarks.image_cases import IMAGE_CASES
from benchmarks.library_cases import CASES
from benchmarks.trainer import Compiler
from benchmarks.twin_cases import TWIN_EXPERIMENTS
from benchmarks.workloads import TINY_GPT, Cnn, Gpt, Lstm, Mlp, without_data


def gpt_experiment(gpt: Gpt, steps: int) -> Experiment:
    """By SGD, under which rounding errors do not grow as they do under Adam."""
    windows = torch.randint(gpt.vocab, (steps, gpt.batch, gpt.context + 1))
    return Experiment(
        source=without_data(gpt.file),
        defines={**asdict(gpt), "optimizer": "sgd(0.1)", "clip": 1.0},
        weights=torch_models.gpt_weights(gpt),
        batches=[{"tokens": batch[:, :-1], "targets": batch[:, 1:]} for batch in windows],
        loss=lambda weights, batch, _: torch_models.gpt_loss(gpt, weights, **batch),
        optimizer=lambda weights: torch.optim.SGD(weights, lr=0.1),
        clip=1.0,
        compare_changes=False,
    )


def gpt_gradients() -> Experiment:
    """One step, so long that rounding the weights does not hide any gradient."""
    experiment = gpt_experiment(TINY_GPT, 1)
    return replace(
        experiment,
        defines=experiment.defines | {"optimizer": "sgd(64.0)"},
        optimizer=lambda weights: torch.optim.SGD(weights, lr=64),
        compare_changes=True,
    )


def mlp_gradients() -> Experiment:
    """Small, so that no sum is likely to lie within a rounding error of relu's corner."""
    mlp = Mlp(hidden=64, batch=32)
    images = torch.randint(256, (mlp.batch, 28, 28), dtype=torch.uint8)
    return Experiment(
        source=without_data(mlp.file),
        defines={**asdict(mlp), "optimizer": "sgd(1.0)"},
        weights=torch_models.mlp_weights(mlp),
        batches=[{"image": images, "label": torch.randint(10, (mlp.batch,))}],
        loss=lambda weights, batch, _: torch_models.mlp_loss(weights, *batch.values()),
        optimizer=lambda weights: torch.optim.SGD(weights, lr=1),
    )


def cnn_gradients() -> Experiment:
    """With few samples, for the same reason."""
    cnn = Cnn(batch=3)
    images = torch.randint(256, (cnn.batch, 28, 28), dtype=torch.uint8)
    return Experiment(
        source=without_data(cnn.file),
        defines={**asdict(cnn), "optimizer": "sgd(0.03)"},
        weights={name: w.contiguous() for name, w in torch_models.cnn_weights().items()},
        state=torch_models.cnn_state(),
        batches=[{"image": images, "label": torch.randint(10, (cnn.batch,))}],
        loss=lambda weights, batch, training: torch_models.cnn_loss(
            weights, batch["image"], batch["label"], training
        ),
        optimizer=lambda weights: torch.optim.SGD(weights, lr=0.03),
    )


def lstm_gradients() -> Experiment:
    """Through 200 turns, and otherwise as `gpt_gradients`."""
    lstm = Lstm(context=200)
    layers = torch_models.lstm_layers(lstm)
    windows = torch.randint(lstm.vocab, (lstm.batch, lstm.context + 1))
    return Experiment(
        source=without_data(lstm.file),
        defines={**asdict(lstm), "optimizer": "sgd(1024.0)", "clip": "none"},
        weights={name: w.detach() for name, w in layers.named_parameters()},
        batches=[{"tokens": windows[:, :-1], "targets": windows[:, 1:]}],
        loss=lambda weights, batch, _: torch_models.lstm_loss(layers["lstm"], weights, **batch),
        optimizer=lambda weights: torch.optim.SGD(weights, lr=1024),
    )


EXPERIMENTS: dict[str, Callable[[], Experiment]] = {
    "gpt": partial(gpt_experiment, Gpt(), 20),
    "gpt-tiny": partial(gpt_experiment, TINY_GPT, 5),
    "gpt-gradients": gpt_gradients,
    "mlp-gradients": mlp_gradients,
    "cnn-gradients": cnn_gradients,
    "lstm-gradients": lstm_gradients,
    **TWIN_EXPERIMENTS,
    **{name: case.experiment for name, case in (CASES | IMAGE_CASES | FUNCTION_CASES).items()},
}


def make_experiment(name: str) -> Experiment:
    torch.manual_seed(0)
    return EXPERIMENTS[name]()


def check(name: str, source: Compiler | Path) -> bool:
    """`source` builds the executable, or is a folder that already holds it."""
    experiment = make_experiment(name)
    try:
        with tempfile.TemporaryDirectory() as folder:
            executable = (source if isinstance(source, Path) else Path(folder)) / name
            if isinstance(source, Compiler):
                build(experiment, source, executable)
            errors = measure_errors(experiment, executable, Path(folder))
    except CommandError as error:
        print(f"FAIL {name:28} {error}", flush=True)
        return False
    where, worst = max(errors.items(), key=lambda item: item[1])
    passed = worst <= experiment.limit
    verdict = "ok" if passed else "FAIL"
    print(f"{verdict:4} {name:28} {worst:7.1e} of {experiment.limit:.0e}  {where}", flush=True)
    return passed


def choose(globs: list[str]) -> list[str]:
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in EXPERIMENTS):
            sys.exit(f"no case matches '{glob}'; there are {', '.join(EXPERIMENTS)}")
    return [name for name in EXPERIMENTS if any(fnmatchcase(name, glob) for glob in globs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"])
    parser.add_argument("--ingot", type=Path)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--build-into", type=Path, help="only build those for one device")
    parser.add_argument("--prebuilt", type=Path, help="run those that --build-into left here")
    arguments = parser.parse_args()
    chosen = choose(arguments.globs)
    compiler = Compiler(arguments.ingot, arguments.target)
    if arguments.build_into:
        for name, experiment in zip(chosen, map(make_experiment, chosen), strict=True):
            if "replicas" not in experiment.defines and "replicas =" not in experiment.source:
                build(experiment, compiler, arguments.build_into / name)
        return
    print(f"{'':4} {'Case':28} Largest relative L2 error")
    failed = [name for name in chosen if not check(name, arguments.prebuilt or compiler)]
    print(f"{len(chosen) - len(failed)} of {len(chosen)} cases agree with PyTorch")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()

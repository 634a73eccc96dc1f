"""The half of `tools/compare` that runs in the interpreter that has PyTorch."""

import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path

import torch

from benchmarks import torch_models
from benchmarks.environment import CommandError
from benchmarks.experiment import Experiment, measure_errors
from benchmarks.library_cases import CASES
from benchmarks.workloads import Gpt


def gpt_experiment() -> Experiment:
    """Twenty steps of SGD, under which rounding errors do not grow as they do under Adam."""
    gpt = Gpt()
    windows = torch.randint(gpt.vocab, (20, gpt.batch, gpt.context + 1))
    return Experiment(
        source=re.sub(r"^data \w+ \{$.*?^\}$", "", gpt.file.read_text(), flags=re.M | re.S),
        defines={**asdict(gpt), "optimizer": "sgd(0.1)", "clip": 1.0},
        weights=torch_models.gpt_weights(gpt),
        batches=[{"tokens": batch[:, :-1], "targets": batch[:, 1:]} for batch in windows],
        loss=lambda weights, batch, _: torch_models.gpt_loss(gpt, weights, **batch),
        optimizer=lambda weights: torch.optim.SGD(weights, lr=0.1),
        clip=1.0,
        compare_changes=False,
    )


def check(name: str, make: Callable[[], Experiment], ingot: Path) -> bool:
    torch.manual_seed(0)
    experiment = make()
    try:
        with tempfile.TemporaryDirectory() as folder:
            errors = measure_errors(experiment, ingot, Path(folder))
    except CommandError as error:
        print(f"FAIL {name:28} {error}", flush=True)
        return False
    where, worst = max(errors.items(), key=lambda item: item[1])
    passed = worst <= experiment.limit
    verdict = "ok" if passed else "FAIL"
    print(f"{verdict:4} {name:28} {worst:7.1e} of {experiment.limit:.0e}  {where}", flush=True)
    return passed


def main() -> None:
    ingot, globs = Path(sys.argv[1]), sys.argv[2:] or ["*"]
    makers: dict[str, Callable[[], Experiment]] = {"gpt": gpt_experiment}
    makers |= {name: case.experiment for name, case in CASES.items()}
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in makers):
            sys.exit(f"no case matches '{glob}'; there are {', '.join(makers)}")
    chosen = [name for name in makers if any(fnmatchcase(name, glob) for glob in globs)]
    print(f"{'':4} {'Case':28} Largest relative L2 error")
    failed = [name for name in chosen if not check(name, makers[name], ingot)]
    print(f"{len(chosen) - len(failed)} of {len(chosen)} cases agree with PyTorch")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()

"""Times the models of `architectures.py` beside their twins, or trains both in full."""

import json
import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.architectures import ARCHITECTURES, Architecture
from benchmarks.environment import ROOT, Command, run, scratch_folder
from benchmarks.peers import PEERS, Peer
from benchmarks.steps import TURN_SECONDS, Bench
from benchmarks.table import Table
from benchmarks.trainer import Trainer

TITLES = {"eager": PEERS["eager"], "compile": PEERS["compile"], "sparse": "sparse=True"}
WARM_UP_STEPS = 10
# Longer than any timed run.
ENDLESS = 10**6


def _prepare(bench: Bench, model: Architecture, data: str, folder: Path, teacher: str) -> Command:
    """Builds the executable, and gives its flags. `teacher` is how long any teacher trains."""
    flags: Command = ["--threads", bench.machine.threads, "--set", data]
    bench.compiler.build(model.file, model.defines, folder / "trainer")
    if model.teacher:
        file = ROOT / f"models/{model.teacher}.ingot"
        run(
            [
                bench.compiler.ingot,
                "train",
                file,
                "--out",
                folder / "teacher",
                *flags,
                *teacher.split(),
            ]
        )
    return [*flags, *model.teacher_flags(folder / "teacher/weights.safetensors")]


def _time(bench: Bench, model: Architecture) -> dict[str, float]:
    """Each side's median step. They take turns."""
    names = [peer for peer in bench.peers if peer in TITLES]
    names += ["sparse"] if names and model.twin == "recommender" else []
    times: dict[str, list[float]] = {name: [] for name in ["ingot", *names]}
    with scratch_folder() as folder, ExitStack() as stack:
        data = model.write_data(folder)
        flags = _prepare(bench, model, data, folder, "--steps 1")
        trainer = Trainer(folder / "trainer", folder)
        weights = trainer.train(1, [*flags, "--stop-after", 0]).weights
        peers = {
            name: stack.enter_context(Peer(name, bench.python, bench.machine)) for name in names
        }
        for peer in peers.values():
            peer.call("start_twin", model.twin, weights, data.partition("=")[2], ENDLESS)
        for _ in range(bench.rounds):
            steps = trainer.train(WARM_UP_STEPS + model.timed_steps, flags).steps
            times["ingot"] += [step["step_ms"] for step in steps[WARM_UP_STEPS:]]
            for name, peer in peers.items():
                times[name] += peer.call("time_steps", model.timed_steps, TURN_SECONDS)
    return {name: statistics.median(each) for name, each in times.items()}


def time_twins(bench: Bench, names: Sequence[str]) -> None:
    print(f"{bench.machine}. Steps are in ms.\n")
    table = Table(["Model         ", "  Ingot", *TITLES.values(), "Speed-up"])
    for name in names:
        times = _time(bench, ARCHITECTURES[name])
        ours = times.pop("ingot")
        cells = [f"{times[peer]:.3g}" if peer in times else "" for peer in TITLES]
        table.print_row(
            [name, f"{ours:.3g}", *cells, f"{min(times.values()) / ours:.2f}" if times else ""]
        )


def _score(bench: Bench, model: Architecture, data: str) -> tuple[int, list[float], list[float]]:
    """The steps of a run, and each side's score from each seed's initial weights."""
    ours, theirs = [], []
    with scratch_folder() as folder:
        flags = _prepare(bench, model, data, folder, "")
        command: Command = [folder / "trainer", "train", "--overwrite", *flags]
        for seed in range(bench.rounds):
            run([*command, "--seed", seed, "--out", folder / "start", "--stop-after", 0])
            run([*command, "--seed", seed, "--out", folder / "run"])
            last = json.loads((folder / "run/metrics.jsonl").read_text().splitlines()[-1])
            ours.append(last["validation"][model.score])
            with Peer("eager", bench.python, bench.machine) as peer:
                start = folder / "start/weights.safetensors"
                peer.call(
                    "start_twin", model.twin, start, data.partition("=")[2], last["step"], seed
                )
                theirs.append(peer.call("finish_twin", last["step"]))
    return last["step"], ours, theirs


def score_twins(bench: Bench, names: Sequence[str], folder: Path) -> None:
    table = Table(["Model      ", "Steps", "   Score", "Ingot".rjust(22), "PyTorch".rjust(22)])
    for name in names:
        model = ARCHITECTURES[name]
        if model.real_data:
            steps, *sides = _score(bench, model, model.real_data.format(folder.absolute()))
            cells = [f"{statistics.median(s):.3f} ({min(s):.3f} to {max(s):.3f})" for s in sides]
            table.print_row([name, str(steps), model.score, *cells])

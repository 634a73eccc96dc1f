"""What the compiler leaves undone: hidden keys, experts that are not chosen, and padding."""

import json
import random
import statistics
from dataclasses import dataclass
from pathlib import Path

from benchmarks.environment import PACKAGE, scratch_folder
from benchmarks.table import Table
from benchmarks.trainer import Compiler, Trainer

WARM_UP_STEPS, TIMED_STEPS, LONGEST = 3, 12, 256


@dataclass(frozen=True)
class Pair:
    """Two forms of a model in `skipping_models/`, which differ in a constant or in their data."""

    file: str
    own: dict[str, object]
    full: dict[str, object]
    lengths: tuple[int, int] = (LONGEST, LONGEST)


PAIRS = {
    "A window of 64 in 2,048, and causal attention": Pair("window", {"window": 64}, {}),
    "Two of 8 experts, and two dense layers": Pair("experts", {"routed": True}, {}),
    "Lists of up to 64 ids in 256, and of up to 256": Pair(
        "lists", {}, {}, (LONGEST // 4, LONGEST)
    ),
}


def _build(
    compiler: Compiler, file: str, defines: dict[str, object], longest: int, folder: Path
) -> Trainer:
    folder.mkdir()
    source = random.Random(0)
    lists = (
        source.choices(range(1000), k=source.randint(7 * longest // 8, longest)) for _ in range(256)
    )
    rows = (json.dumps({"ids": ids, "label": ids[0] % 2}) + "\n" for ids in lists)
    (folder / "rows.jsonl").write_text("".join(rows))
    compiler.build(PACKAGE / f"skipping_models/{file}.ingot", defines, folder / "trainer")
    return Trainer(folder / "trainer", folder)


def measure_skipping(compiler: Compiler, threads: int, rounds: int) -> None:
    table = Table(["Step".ljust(max(map(len, PAIRS))), "First, ms", "Second, ms", "Ratio"])
    for title, pair in PAIRS.items():
        with scratch_folder() as parent:
            folders = [parent / "own", parent / "full"]
            trainers = [
                _build(compiler, pair.file, *form)
                for form in zip((pair.own, pair.full), pair.lengths, folders, strict=True)
            ]
            times: list[list[float]] = [[], []]
            for _ in range(rounds):
                for trainer, folder, found in zip(trainers, folders, times, strict=True):
                    flags = ["--threads", str(threads), "--set", f"table={folder}/rows.jsonl"]
                    steps = trainer.train(WARM_UP_STEPS + TIMED_STEPS, flags).steps
                    found += [step["step_ms"] for step in steps[WARM_UP_STEPS:]]
        own, full = map(statistics.median, times)
        table.print_row([title, f"{own:.1f}", f"{full:.1f}", f"{own / full:.2f}"])

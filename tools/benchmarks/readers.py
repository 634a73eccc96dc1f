"""Times the readers beside pandas and Pillow, at two sizes, on all usable cores.

Ingot's time is that of a whole `train` command with an empty cache: for a table one step, which
converts it, holds rows out and learns its means, and for images one epoch of a trivial model. A
peer's time is only that of its own calls. Each is the least of several runs, taken in turns.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import environment
from benchmarks.table import Table

TABLE_MODEL = """
input x: f32[{count}]
input y: i32[]
data train {{
  x = csv("data", {numbers}, missing = "mean", standardize = true)
  y = csv("data", "kind", categories = true)
  holdout = 0.1
}}
model {{ minimize cross_entropy(linear(x, 5), y) }}
train {{ batch = 256; steps = 100; optimizer = sgd() }}
"""
IMAGE_MODEL = """
input x: u8[{side}, {side}, 3]
input y: i32[]
data train {{ x, y = images("data") }}
model {{ minimize cross_entropy(linear(x[:, 0, 0], 2), y) }}
train {{ batch = 50; epochs = 1; optimizer = sgd(0.0) }}
"""
KINDS = ["north", "east", "south", "west", "centre"]


@dataclass
class Case:
    name: str
    model: str
    # It writes that share of the full size, to the path.
    write: Callable[[Path, float], None]
    peer: Callable[[Path], object]


def write_table(numbers: int, digits: int, has_text: bool, path: Path, share: float) -> None:
    """500 MB in full. Its rows repeat after 50,000, but for the first number."""
    draw = random.Random(0)
    words = ["arrived", "late,", "the", "parcel", "was", "fine", "thanks"]
    tails = [
        "".join(f",{draw.gauss(50, 30):.{digits}f}" for _ in range(numbers - 1))
        + f",{draw.choice(KINDS)}"
        + (f',"{" ".join(draw.choices(words, k=9))}",2024-05-{row % 28 + 1:02}' if has_text else "")
        for row in range(50_000)
    ]
    header = [*(f"c{i}" for i in range(numbers)), "kind", *(["note", "day"] if has_text else [])]
    with path.open("w") as out:
        out.write(",".join(header) + "\n")
        first = 0
        while out.tell() < 500e6 * share:
            out.write("".join(f"{first + row}{tail}\n" for row, tail in enumerate(tails)))
            first += len(tails)


def read_table(columns: list[str], path: Path) -> object:
    import pandas

    return pandas.read_csv(path, usecols=columns)


def table_case(name: str, numbers: int, digits: int, has_text: bool) -> Case:
    columns = [f"c{i}" for i in range(numbers)]
    return Case(
        name,
        TABLE_MODEL.format(count=numbers, numbers=columns),
        partial(write_table, numbers, digits, has_text),
        partial(read_table, [*columns, "kind"]),
    )


def write_images(size: tuple[int, int], kind: str, count: int, path: Path, share: float) -> None:
    """Noise at several scales, which compresses about as a photograph does."""
    import numpy
    from PIL import Image

    draw = numpy.random.default_rng(0)
    for label in "ab":
        (path / label).mkdir(parents=True)
    for number in range(int(count * share)):
        file = path / "ab"[number % 2] / f"{number}.{kind}"
        if number >= 20:
            shutil.copy(path / "ab"[number % 2] / f"{number % 20}.{kind}", file)
            continue
        layers = [
            numpy.array(
                Image.fromarray(draw.integers(256, size=(n, n, 3), dtype="u1")).resize(size)
            )
            * weight
            for n, weight in ((4, 0.6), (30, 0.3), (200, 0.1))
        ]
        Image.fromarray(numpy.sum(layers, axis=0).astype("u1")).save(file, quality=90)


def read_image(side: int, path: Path) -> None:
    from PIL import Image, ImageOps

    image = Image.open(path).convert("RGB")
    ImageOps.fit(image, (side, side), Image.Resampling.BILINEAR).tobytes()


def read_images(side: int, path: Path) -> object:
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(partial(read_image, side), path.glob("*/*"), chunksize=25))


def image_case(size: tuple[int, int], kind: str, count: int, side: int) -> Case:
    return Case(
        f"{count} {kind}, {size[0]} x {size[1]} to {side}",
        IMAGE_MODEL.format(side=side),
        partial(write_images, size, kind, count),
        partial(read_images, side),
    )


CASES = [
    table_case("CSV, 20 long numbers", 20, 6, False),
    table_case("CSV, 4 short numbers", 4, 1, False),
    table_case("CSV, 6 numbers and unread text", 6, 2, True),
    image_case((500, 375), "jpeg", 3000, 224),
    image_case((500, 375), "png", 1000, 224),
    image_case((500, 375), "webp", 1000, 224),
    image_case((32, 32), "png", 30000, 32),
]


def train(folder: Path, flags: list[str]) -> tuple[float, int]:
    """The seconds, and the most anonymous memory that sampling saw, in KiB."""
    shutil.rmtree(folder / "cache", ignore_errors=True)
    os.sync()
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        ["./trainer", "train", "--overwrite", "--save-every", "0", *flags],
        cwd=folder,
        env=os.environ | {"INGOT_CACHE": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as run:
        while run.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text()):
                peak = max(peak, int(found[1]))
            time.sleep(0.01)
    if run.returncode != 0:
        sys.exit("the trainer failed")
    return time.perf_counter() - start, peak


def measure(case: Case, share: float, runs: int, folder: Path) -> list[str]:
    data = folder / "data"
    case.write(data, share)
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(train(folder, [] if data.is_dir() else ["--stop-after", "1"]))
        start = time.perf_counter()
        case.peer(data)
        theirs.append(time.perf_counter() - start)
    shutil.rmtree(data) if data.is_dir() else data.unlink()
    (seconds, peak), peer = min(ours), min(theirs)
    return [f"{seconds:.2f}", f"{peer:.2f}", f"{peer / seconds:.2f}", f"{peak / 1024:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench-readers", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a part of the names of cases to run")
    parser.add_argument("--runs", type=int, default=3)
    environment.add_arguments(parser)
    given = parser.parse_args()
    ingot = environment.find_ingot(given.ingot)
    if __name__ != "__main__":
        python = environment.find_torch_python(given.python, ["pandas", "PIL"])
        environment.continue_in(python, __name__, [*sys.argv[1:], "--ingot", str(ingot)])

    table = Table(["Data".ljust(32), "Share", "Ingot, s", "Peer, s", "Ratio", "Memory, MiB"])
    for case in CASES:
        if given.only not in case.name:
            continue
        with environment.scratch_folder() as folder:
            (folder / "m.ingot").write_text(case.model)
            environment.run([ingot, "build", folder / "m.ingot", "-o", folder / "trainer"])
            for share in 0.1, 1:
                table.print_row([case.name, str(share), *measure(case, share, given.runs, folder)])


if __name__ == "__main__":
    main()

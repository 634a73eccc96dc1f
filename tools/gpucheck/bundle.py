"""Builds one file that checks Ingot on a machine with a GPU."""

import argparse
import lzma
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import IO

from benchmarks import environment
from benchmarks.environment import BUILD, ROOT, run, run_aloud
from gpucheck import carried, layout, rehearsal
from gpucheck.contents import Builder
from gpucheck.parts import PARTS

MIB = 1 << 20
SIZE_LIMIT = 50 * MIB


def say(text: str) -> None:
    print(f"tools/gpu-check: {text}", file=sys.stderr, flush=True)


def describe_origin(target: str) -> str:
    try:
        commit = run(["git", "-C", ROOT, "describe", "--always", "--dirty"]).strip()
    except environment.CommandError:
        commit = "unknown"
    return f"commit {commit}, built for {target}"


def compress(folders: list[Path], target: IO[bytes]) -> None:
    """The window spans many executables, so the runtime and shared kernels are stored once."""
    files = [file for folder in folders for file in folder.iterdir() if file.is_file()]
    run(["llvm-strip-22", *(file for file in files if os.access(file, os.X_OK))])
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 256 * MIB}]
    with (
        lzma.open(target, "w", filters=filters) as stream,
        tarfile.open(fileobj=stream, mode="w|") as archive,
    ):
        # Those with no runtime go last, so that they push none out of the window.
        for folder in sorted(folders, key=lambda f: f.name in (layout.MPI, layout.RECORDINGS)):
            archive.add(folder, folder.name)


def write_bundle(path: Path, folders: list[Path], origin: str) -> None:
    path.write_bytes(carried.make_launcher())
    path.chmod(0o755)
    with zipfile.ZipFile(path, "a") as bundle:
        bundle.write(Path(__file__).with_name("unpack.py"), "__main__.py")
        bundle.writestr(layout.ORIGIN, origin)
        bundle.writestr(layout.FOLDERS, "\n".join(folder.name for folder in folders))
        for pattern in ("tools/benchmarks/*.py", "tools/gpucheck/*.py", "models/*.ingot"):
            for file in sorted(ROOT.glob(pattern)):
                bundle.write(file, file.relative_to(ROOT))
        with bundle.open(layout.ARCHIVE, "w") as archive:
            compress(folders, archive)


def build_bundle(bundle: Path, builder: Builder, names: list[str]) -> None:
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="gpu-check-", dir=bundle.parent) as stage,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        folders = [Path(stage, name) for name in names]
        say(f"compiling {', '.join(names)}")
        list(pool.map(lambda job: job(), [job for f in folders for job in builder.list_jobs(f)]))
        say("compressing")
        draft = Path(stage, "draft")
        write_bundle(draft, folders, describe_origin(builder.compiler.target))
        size = draft.stat().st_size
        if size >= SIZE_LIMIT:
            sys.exit(f"the bundle takes {size / MIB:.1f} MiB, over its {SIZE_LIMIT // MIB} MiB")
        draft.replace(bundle)
    say(f"wrote {bundle} ({size / MIB:.1f} MiB); beside a GPU, run: sh {bundle.name}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument(
        "-o", type=Path, default=BUILD / "gpu-check.pyz", help="default: build/gpu-check.pyz"
    )
    parser.add_argument("--chips", default="80,90,100,120", help="default: %(default)s")
    parser.add_argument(
        "--part",
        action="append",
        choices=PARTS,
        help="build only what this part needs; repeatable (default: all)",
    )
    parser.add_argument(
        "--rehearse",
        nargs=argparse.REMAINDER,
        help="then run it under the simulator; what follows goes to the bundle",
    )
    environment.add_arguments(parser)
    arguments = parser.parse_args()
    if not all(chip.isdigit() for chip in arguments.chips.split(",")):
        parser.error("--chips takes numbers, as in 80,90")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    rehearsing = arguments.rehearse is not None
    parts = arguments.part or list(PARTS)
    folders = list(dict.fromkeys(name for part in parts for name in PARTS[part].folders))
    ingot = environment.find_ingot(arguments.ingot)
    if not arguments.ingot:
        targets = ["conformance-cuda", layout.REPLAY] if layout.RECORDINGS in folders else []
        run_aloud([ROOT / "tools/build", "ingot", *targets, *["cuda-simulator"] * rehearsing])

    @cache
    def find_python() -> Path:
        given = environment.find_torch_python(arguments.python)
        return Path(shutil.which(given) or given).absolute()

    bundle = arguments.o.absolute()
    build_bundle(bundle, Builder(ingot, arguments.chips.split(","), find_python), folders)
    if rehearsing:
        python = find_python() if {"speed", "compare"} & set(parts) else Path(sys.executable)
        flags = arguments.rehearse or [f"--part={part}" for part in parts]
        plants = not arguments.rehearse and rehearsal.PLANTED.keys() <= set(parts)
        sys.exit(rehearsal.rehearse(bundle, python, flags, plants))

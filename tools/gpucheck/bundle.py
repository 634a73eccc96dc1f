"""Builds one file that checks Ingot on a machine with a GPU, its driver and PyTorch."""

import argparse
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import BUILD, ROOT, run, run_aloud
from benchmarks.trainer import Compiler
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS
from gpucheck import layout, settings
from gpucheck.unpack import PAYLOAD

MIB = 1 << 20
SIZE_LIMIT = 50 * MIB

Job = Callable[[], object]


def say(text: str) -> None:
    print(f"tools/gpu-check: {text}", file=sys.stderr, flush=True)


def recording_jobs(programs: Path, chips: str, stage: Path) -> list[Job]:
    """The tests that are left out compile nothing, or miss on purpose."""
    command = [str(programs / "conformance-cuda"), "--gtest_filter=-Tolerance.*:Rules/*"]
    shards = 8
    variables = {
        "INGOT_TEST_RECORD": str(stage / layout.RECORDINGS),
        "INGOT_TEST_CHIPS": chips,
        "GTEST_TOTAL_SHARDS": str(shards),
    }
    return [partial(run, command, variables | {"GTEST_SHARD_INDEX": str(i)}) for i in range(shards)]


def building_jobs(compiler: Compiler, python: Path, stage: Path) -> list[Job]:
    comparisons, workloads = stage / layout.COMPARISONS, stage / layout.WORKLOADS
    comparisons.mkdir()
    workloads.mkdir()
    flags = [f"--ingot={compiler.ingot}", f"--target={compiler.target}"]
    command = [str(python), "-m", "benchmarks.torch_compare", *flags, f"--build-into={comparisons}"]
    jobs: list[Job] = [partial(run, command, environment.module_variables())]
    for name, workload in (GPU_WORKLOADS | TINY_WORKLOADS).items():
        jobs.append(
            partial(compiler.build, workload.model.file, workload.defines(), workloads / name)
        )
    (stage / layout.SETTINGS).mkdir()
    for name, (model, defines) in settings.list_builds().items():
        jobs.append(partial(compiler.build, model, defines, stage / layout.SETTINGS / name))
    return jobs


def describe_origin(target: str) -> str:
    try:
        commit = run(["git", "-C", ROOT, "describe", "--always", "--dirty"]).strip()
    except environment.CommandError:
        commit = "unknown"
    return f"commit {commit}, built for {target}"


def fill(stage: Path, programs: Path, python: Path, chips: str) -> None:
    target = "cuda:" + ",".join(f"sm_{chip}" for chip in chips.split(","))
    jobs = building_jobs(Compiler(programs / "ingot", target), python, stage)
    jobs += recording_jobs(programs, chips, stage)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda job: job(), jobs))

    shutil.copy(programs / layout.REPLAY, stage)
    folders = [layout.COMPARISONS, layout.SETTINGS, layout.WORKLOADS]
    trainers = [file for folder in folders for file in (stage / folder).iterdir()]
    run(["llvm-strip-22", stage / layout.REPLAY, *trainers])
    for folder in ("tools/benchmarks", "tools/gpucheck", "models"):
        shutil.copytree(ROOT / folder, stage / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (stage / layout.ORIGIN).write_text(describe_origin(target))


def pack(stage: Path, bundle: Path) -> None:
    """The files are one stream, so each executable's runtime is stored as a repeat of the last."""
    with (
        zipfile.ZipFile(bundle, "w") as archive,
        tempfile.NamedTemporaryFile() as payload,
    ):
        with tarfile.open(payload.name, "w:xz", preset=3) as files:
            files.add(stage, ".")
        archive.write(payload.name, PAYLOAD)
        archive.write(Path(__file__).with_name("unpack.py"), "__main__.py")


def build_bundle(bundle: Path, programs: Path, python: Path, chips: str) -> None:
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gpu-check-", dir=bundle.parent) as folder:
        stage, draft = Path(folder, "stage"), Path(folder, "draft")
        stage.mkdir()
        say("compiling the conformance suite and the models")
        fill(stage, programs, python, chips)
        say("compressing")
        pack(stage, draft)
        size = draft.stat().st_size
        if size >= SIZE_LIMIT:
            sys.exit(f"the bundle takes {size / MIB:.1f} MiB, over its {SIZE_LIMIT // MIB} MiB")
        draft.replace(bundle)
    say(f"wrote {bundle} ({size / MIB:.1f} MiB); beside a GPU, run: python3 {bundle.name}")


def rehearse(bundle: Path, python: Path, flags: list[str]) -> int:
    """From a copy in an empty folder, so that the bundle can lean on nothing here."""
    report = bundle.with_name("gpu-rehearsal.md")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(bundle, folder)
        command = [ROOT / "test/cuda-sim", python, "-I", copy, "--report", report, *flags]
        machine = {"INGOT_SIM_MACHINE": str(ROOT / "test/simulator/machines/nvswitch.txt")}
        words = [str(word) for word in command]
        return subprocess.run(words, cwd=folder, env=machine | dict(os.environ)).returncode


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument(
        "-o", type=Path, default=BUILD / "gpu-check.pyz", help="default: build/gpu-check.pyz"
    )
    parser.add_argument("--chips", default="80,90,100", help="default: %(default)s")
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
    programs = environment.find_ingot(arguments.ingot).parent
    if not arguments.ingot:
        simulator = ["cuda-simulator"] if rehearsing else []
        run_aloud([ROOT / "tools/build", "conformance-cuda", layout.REPLAY, *simulator])
    given = environment.find_torch_python(arguments.python)
    python = Path(shutil.which(given) or given).absolute()
    bundle = arguments.o.absolute()
    build_bundle(bundle, programs, python, arguments.chips)
    if rehearsing:
        sys.exit(rehearse(bundle, python, arguments.rehearse))

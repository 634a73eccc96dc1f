"""Runs commands, and finds, builds or installs the two sides of a comparison."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent.parent
BUILD = ROOT / "build"

Command = Sequence[str | int | Path]


class CommandError(SystemExit):
    """Ends the script with the command's own message, unless it is caught."""


def run(command: Command, variables: Mapping[str, str] | None = None) -> str:
    """Gives the command's standard output, and shows the rest only if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, env={**os.environ, **(variables or {})}, capture_output=True, text=True
        )
    except OSError as error:
        raise CommandError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise CommandError(
            f"{shlex.join(words)} failed with status {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stdout


def run_aloud(command: Command) -> None:
    """For slow commands, whose progress goes to standard error."""
    status = subprocess.run([str(word) for word in command], stdout=sys.stderr).returncode
    if status != 0:
        raise CommandError(f"{command[0]} failed with status {status}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the build folder: a large model's checkpoints would not fit a /tmp held in memory."""
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
        yield Path(folder)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python",
        type=Path,
        help="an interpreter that has the peers "
        "(default: install them, several GB, in build/torch-venv)",
    )
    parser.add_argument("--ingot", type=Path, help="the compiler (default: build it)")


def find_ingot(given: Path | None, *beside: str) -> Path:
    """`beside` names other programs of the build that are needed."""
    if given:
        return given.absolute()
    run_aloud([ROOT / "tools/setup", "test"])
    run_aloud([ROOT / "tools/build", "ingot", *beside])
    return BUILD / "bin/ingot"


def find_torch_python(given: Path | None, modules: Sequence[str] = ("torch",)) -> Path:
    if given:
        run([given, "-c", f"import {', '.join(modules)}"])
        return given
    venv = BUILD / "torch-venv"
    wanted, installed = PACKAGE / "requirements.txt", venv / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        run_aloud([ROOT / "tools/setup", "venv", "peers"])
        run_aloud([sys.executable, "-m", "venv", "--clear", venv])
        run_aloud([venv / "bin/pip", "install", "-r", wanted])
        shutil.copy(wanted, installed)
    return venv / "bin/python"


def library_folders() -> list[str]:
    return list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))


def holds_stand_ins(folder: str) -> bool:
    """Whether this is the folder that `test/cuda-sim` puts on the library path."""
    return Path(folder).name == "simulator" and Path(folder, "libcuda.so.1").exists()


def module_variables() -> dict[str, str]:
    """What another interpreter needs to import this package and PyTorch."""
    paths = [str(PACKAGE.parent), os.environ.get("PYTHONPATH", "")]
    libraries = library_folders()
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        # PyTorch cannot load beside the simulator's libraries, which only trainers get back.
        "LD_LIBRARY_PATH": os.pathsep.join(f for f in libraries if not holds_stand_ins(f)),
        "TRAINER_LIBRARY_PATH": os.pathsep.join(libraries),
    }


def continue_in(python: Path, module: str, arguments: Sequence[str]) -> NoReturn:
    """Replaces this process with a module, under the interpreter that has PyTorch."""
    command = [str(python), "-m", module, *arguments]
    os.execvpe(python, command, {**os.environ, **module_variables()})


def trainer_variables() -> dict[str, str]:
    path = os.environ.get("TRAINER_LIBRARY_PATH")
    return {"LD_LIBRARY_PATH": path} if path else {}

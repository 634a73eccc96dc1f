"""What a part of the check works with. It prints its findings, in Markdown."""

import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.environment import CommandError
from gpucheck import layout
from gpucheck.machine import Card


class ObstacleError(Exception):
    """This machine lacks something that a part or a case needs."""


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_verbatim(text: str) -> None:
    print("", *(f"    {line}" for line in text.splitlines()), "", sep="\n")


@dataclass(frozen=True)
class Session:
    bundle: Path
    card: Card
    globs: list[str]
    scratch: Path
    """The part's own folder."""

    def unpack(self, folder: str) -> Path:
        return layout.unpack(self.bundle, folder)

    def choose(self, names: Iterable[str]) -> list[str]:
        chosen = [name for name in names if any(fnmatchcase(name, g) for g in self.globs)]
        if not chosen:
            raise ObstacleError("--only matches none of its cases")
        return chosen

    def check_each(self, names: Iterable[str], check: Callable[[str], bool]) -> bool:
        """Tells whether all that could run passed. A case that fails does not stop the next."""
        verdicts = []
        for name in self.choose(names):
            try:
                verdicts.append(check(name))
            except CommandError as error:
                print_verbatim(f"FAIL {name}: {error}")
                verdicts.append(False)
            except ObstacleError as obstacle:
                print(f"\n{name} was not run: {obstacle}.\n")
        if not verdicts:
            raise ObstacleError("none of its cases can run here")
        return all(verdicts)

    def prepare_replicas(self) -> None:
        """Takes the bundle's own Open MPI if the machine has none."""
        if self.card.count < 2:
            raise ObstacleError("it needs two GPUs")
        if shutil.which("mpirun"):
            return
        root = self.unpack(layout.MPI)
        os.environ.update(OPAL_DESTDIR=str(root), PMIX_DESTDIR=str(root))
        for name, folder in (("PATH", "usr/bin"), ("LD_LIBRARY_PATH", "lib")):
            os.environ[name] = os.pathsep.join(filter(None, [os.getenv(name), f"{root}/{folder}"]))

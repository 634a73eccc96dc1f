"""The programs that a bundle brings along, for a machine that has only NVIDIA's software."""

import io
import re
import shutil
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from benchmarks.environment import run

# Debian's own, which is one file beside its library.
PYTHON = Path("/usr/bin/python3")
LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))

# Python finds the archive at the file's end, and the shell stops reading before it.
LAUNCHER = """#!/bin/sh
if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
  exec python3 "$0" "$@"
fi
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT
sed 1,/^exit$/d "$0" | head -c {size} | tar -xzf - -C "$folder" &&
  LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$folder/lib "$folder/bin/python3" "$0" "$@"
exit
"""


def copy_libraries(programs: list[Path], folder: Path) -> None:
    """All that they load but the C library."""
    folder.mkdir(exist_ok=True)
    for name, path in set(re.findall(r"(\S+) => (/\S+)", run(["ldd", *programs]))):
        if not re.match(r"lib(c|m|dl|rt|pthread|util)\.so", name):
            shutil.copy(path, folder / name)


def make_launcher() -> bytes:
    """A shell script, followed by a Python for it to fall back on."""
    interpreter = PYTHON.resolve()
    unused = ["__pycache__", "test", "config-*", "distutils", "ensurepip", "idlelib", "lib2to3"]
    unused += ["pydoc_data", "unittest", "asyncio", "xml", "email", "sitecustomize.py", "*.so"]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "bin").mkdir()
        shutil.copy(interpreter, root / "bin/python3")
        source, library = Path("/usr/lib", interpreter.name), root / "lib" / interpreter.name
        shutil.copytree(source, library, ignore=shutil.ignore_patterns(*unused))
        needed = ("_contextvars", "_ctypes", "_lzma")
        modules = [next(source.glob(f"lib-dynload/{each}.*")) for each in needed]
        for module in modules:
            shutil.copy(module, library / "lib-dynload")
        copy_libraries([interpreter, *modules], root / "lib")
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(root, ".")
    return LAUNCHER.format(size=packed.tell()).encode() + packed.getvalue()


def copy_open_mpi(root: Path) -> None:
    """Debian's, under its own paths, without the plug-ins for networks and other schedulers."""
    unused = ["*ucx*", "*uct*", "*ofi*", "*psm*", "*openib*", "*usnic*", "*verbs*", "*romio*"]
    unused += ["*treematch*", "*compress*", "*munge*", "*.la"]
    for folder in (LIBRARIES / "openmpi/lib/openmpi3", LIBRARIES / "pmix2/lib/pmix"):
        shutil.copytree(
            folder, root / folder.relative_to("/"), ignore=shutil.ignore_patterns(*unused)
        )
    for folder in (Path("/usr/share/openmpi"), LIBRARIES / "pmix2/share"):
        shutil.copytree(folder, root / folder.relative_to("/"), ignore_dangling_symlinks=True)
    (root / "usr/bin").mkdir()
    mpirun = Path(shutil.copy("/usr/bin/orterun", root / "usr/bin/mpirun"))
    copy_libraries([mpirun, *root.rglob("*.so")], root / "lib")

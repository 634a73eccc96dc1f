"""Fails if a file under the given root includes what its folder may not, or closes a cycle."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

MLIR = ("dialects/", "mlir/", "llvm/")
BASE = ("runtime/abi/", "runtime/support/")
COMPILER = (*MLIR, "compiler/", "runtime/abi/", "frontend/Model.h", "frontend/syntax/Snapshot.h")
# A file follows the first row that its path starts with.
ALLOWED = {
    "dialects/": MLIR,
    "frontend/": (*MLIR, "frontend/", "runtime/abi/"),
    "compiler/": COMPILER,
    "runtime/abi/": ("runtime/abi/",),
    "runtime/support/": BASE,
    "runtime/engine/": (*BASE, "runtime/engine/"),
    "runtime/io/": (*BASE, "runtime/io/"),
    "runtime/trainer/": ("runtime/",),
    # The timer loads a compiled matmul as the conformance suite does.
    "tools/benchmarks/": (
        *(*COMPILER, "tools/benchmarks/", "runtime/"),
        "test/conformance/LoadedProgram.h",
    ),
    "tools/": (*MLIR, "tools/", "frontend/", "compiler/", "runtime/"),
    # The judges share no code with the compiler.
    "test/reference/": (*MLIR, "test/reference/"),
    "test/simulator/": ("test/simulator/", "runtime/"),
}
# Only these may include from each folder, whatever their rows allow.
USERS = {
    "compiler/targets/cpu/": ("compiler/targets/",),
    "compiler/targets/cuda/": ("compiler/targets/",),
    "compiler/inspect/": ("compiler/inspect/", "tools/"),
}
GOVERNED = (*MLIR, "frontend/", "compiler/", "runtime/", "tools/", "test/")
LAYERED = ("compiler/", "frontend/", "runtime/")


def may_include(name, included):
    if ".." in included:
        return False
    allowed = next((row for folder, row in ALLOWED.items() if name.startswith(folder)), ())
    return not included.startswith(GOVERNED) or (
        included.startswith(allowed)
        and all(name.startswith(USERS[folder]) for folder in USERS if included.startswith(folder))
    )


root = Path(sys.argv[1])
faults = []
uses = defaultdict(set)
paths = {path for folder in (*ALLOWED, *LAYERED) for path in root.glob(f"{folder}**/*")}
for path in sorted(paths):
    if path.suffix not in (".h", ".cpp", ".td", ".in"):
        continue
    name = str(path.relative_to(root))
    for included in re.findall(r'^#?\s*include\s*["<](.*)[">]', path.read_text(), re.M):
        if not may_include(name, included):
            faults.append(f"{name} may not include {included}")
        user, used = (str(Path(each).parent) for each in (name, included))
        if name.startswith(LAYERED) and user != used:
            uses[user].add(used)
try:
    graphlib.TopologicalSorter({user: sorted(used) for user, used in uses.items()}).prepare()
except graphlib.CycleError as cycle:
    faults.append(f"a cycle of folders: {' -> '.join(reversed(cycle.args[1]))}")
sys.exit("\n".join(faults) or None)

"""Fails if a file under the given root includes what its folder may not, or closes a cycle."""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

# A file follows the first row that its path starts with.
ALLOWED = {
    "dialects/": ("dialects/", "mlir/", "llvm/"),
    "frontend/": ("frontend/", "dialects/", "runtime/abi/", "mlir/", "llvm/"),
    "compiler/": ("compiler/", "dialects/", "runtime/abi/", "mlir/", "llvm/"),
    "runtime/abi/": ("runtime/abi/",),
    "runtime/support/": ("runtime/support/", "runtime/abi/"),
    "runtime/": ("runtime/",),
    # The timer loads a compiled matmul as the conformance suite does.
    "tools/benchmarks/": (
        *("tools/benchmarks/", "compiler/", "dialects/", "runtime/", "mlir/", "llvm/"),
        "test/conformance/LoadedProgram.h",
    ),
    "tools/": ("tools/", "frontend/", "compiler/", "dialects/", "runtime/", "mlir/", "llvm/"),
    # The judges share no code with the compiler.
    "test/reference/": ("test/reference/", "dialects/", "mlir/", "llvm/"),
    "test/simulator/": ("test/simulator/", "runtime/"),
}
GOVERNED = ("dialects/", "frontend/", "compiler/", "runtime/", "tools/", "test/", "mlir/", "llvm/")
# The front end is not among these: builtins and the elaborator call each other.
LAYERED = ("compiler/", "runtime/")

root = Path(sys.argv[1])
faults = []
uses = defaultdict(set)
for path in sorted({path for folder in ALLOWED for path in root.glob(f"{folder}**/*")}):
    if path.suffix not in (".h", ".cpp", ".td", ".in"):
        continue
    name = str(path.relative_to(root))
    allowed = next(row for folder, row in ALLOWED.items() if name.startswith(folder))
    for included in re.findall(r'^#?\s*include\s*["<](.*)[">]', path.read_text(), re.M):
        if ".." in included or (included.startswith(GOVERNED) and not included.startswith(allowed)):
            faults.append(f"{name} may not include {included}")
        user, used = (str(Path(each).parent) for each in (name, included))
        if name.startswith(LAYERED) and user != used:
            uses[user].add(used)
try:
    graphlib.TopologicalSorter({user: sorted(used) for user, used in uses.items()}).prepare()
except graphlib.CycleError as cycle:
    faults.append(f"a cycle of folders: {' -> '.join(reversed(cycle.args[1]))}")
sys.exit("\n".join(faults) or None)

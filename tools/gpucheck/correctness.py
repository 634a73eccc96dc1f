"""The parts of the check that replay the project's two large suites."""

import os
import subprocess
import sys
from importlib.util import find_spec

from benchmarks import environment
from gpucheck import layout
from gpucheck.session import ObstacleError, Session, print_verbatim

# Comparisons that would keep the simulator busy for many minutes.
NEED_HARDWARE = ["dropout", "gpt"]


def check_conformance(session: Session) -> bool:
    folder = session.unpack(layout.RECORDINGS)
    cases = session.choose(sorted({path.name for path in folder.iterdir()} - {layout.REPLAY}))
    left, failures = cases, 0
    notes: set[str] = set()
    while left:
        # It stops at a failure, after which the cases that are left get a new process.
        batch = left[:20]
        done = subprocess.run(
            [folder / layout.REPLAY, *batch], cwd=folder, capture_output=True, text=True
        )
        passed = sum(line.startswith("ok ") for line in done.stdout.splitlines())
        # Such as that the driver refused a cubin, which a pass would otherwise hide.
        lines = done.stderr.splitlines()
        notes.update(line for line in lines if line.startswith(("note:", "warning:")))
        if done.returncode != 0 or passed < len(batch):
            failures += 1
            passed = min(passed, len(batch) - 1)
            error = "\n".join(line for line in lines if line not in notes)
            print_verbatim(f"FAIL {batch[passed]}, with status {done.returncode}\n{error}")
            passed += 1
        left = left[passed:]
        tried = len(cases) - len(left)
        print(f"- {tried - failures} of the first {tried} of {len(cases)} compiled graphs conform.")
    if notes:
        print_verbatim("\n".join(sorted(notes)))
    return failures == 0


def compare_with_pytorch(session: Session) -> bool:
    if not find_spec("torch"):
        raise ObstacleError(f"{sys.executable} has no PyTorch")
    folder = session.unpack(layout.COMPARISONS)
    left_out = NEED_HARDWARE if session.card.simulated else []
    names = sorted({path.name for path in folder.iterdir()} - set(left_out))
    print("The reference is PyTorch on the CPU, in f32.")
    if left_out:
        print(f"Left out for their size: {', '.join(left_out)}.")
    print("\n```")
    command = [sys.executable, "-u", "-m", "benchmarks.torch_compare", f"--prebuilt={folder}"]
    variables = {**os.environ, **environment.module_variables()}
    status = subprocess.run([*command, *session.choose(names)], env=variables).returncode
    print("```")
    return status == 0

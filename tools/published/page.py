"""Runs the commands of docs/fine-tuning.md, at smaller sizes."""

import json
import math
import os
import re
import sys
from pathlib import Path

import numpy as np
import torch

from benchmarks.environment import ROOT, run
from published.language import load, loss_of
from published.session import TEXT, Session

CONTEXT = 32
SMALLER = {
    r"-D context=\d+": f"-D context={CONTEXT}",
    r"-D batch=\d+": "-D batch=2",
    r"--steps \d+": "--steps 6",
    r"--validate-every \d+": "--validate-every 3 --save-every 0",
    r"--count \d+": "--count 4",
    r"max_new_tokens=\d+": "max_new_tokens=4",
}


def extract_script(session: Session) -> str:
    page = (ROOT / "docs/fine-tuning.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))
    for pattern, smaller in SMALLER.items():
        script, count = re.subn(pattern, smaller, script)
        if count == 0:
            raise SystemExit(f"docs/fine-tuning.md no longer has '{pattern}'")
    script = script.replace("ingot build", f"ingot build --target {session.compiler.target}")
    return re.sub(r"^\./tuner \w+", rf"\g<0> --threads {session.threads}", script, flags=re.M)


def check_page(session: Session) -> None:
    folder = session.folder
    (folder / "models").symlink_to(ROOT / "models")
    (folder / "input.txt").write_text(" ".join(TEXT.read_text().split()[:1500]))
    (folder / "page.sh").write_text(extract_script(session))
    path = [str(session.compiler.ingot.parent), str(Path(sys.executable).parent)]
    variables = {
        "PATH": os.pathsep.join([*path, os.environ["PATH"]]),
        "OMP_NUM_THREADS": str(session.threads),
    }
    printed = run(["env", "-C", folder, "bash", "-euo", "pipefail", "page.sh"], variables)

    # The first line of JSON scores the published weights, and the last the tuned ones.
    scores = [json.loads(line) for line in printed.splitlines() if line.startswith('{"loss"')]
    before, after = scores[0]["loss"], scores[-1]["loss"]
    session.report(after < before, "the page's commands", f"loss {before:.3f} to {after:.3f}")

    stream = torch.from_numpy(np.load(folder / "tokens.npy"))
    held = stream[-math.ceil(len(stream) / 10) :][: scores[-1]["samples"] * CONTEXT + 1]
    with torch.no_grad():
        theirs = loss_of(load(folder / "tuned"), held[:-1].view(-1, CONTEXT), held[1:])
    session.report_difference("loss, loaded back", torch.tensor(after), theirs)

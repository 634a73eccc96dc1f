"""Short runs of small models, whose results on the CPU the bundle holds."""

import json
import random
import shutil
import string
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data_files import write_idx, write_npy
from benchmarks.environment import ROOT, Command, CommandError
from benchmarks.results import Results, find_distance, read_results
from gpucheck import layout
from gpucheck.session import ObstacleError, Session, print_header, print_row, print_verbatim

# A gradient passes through about 16 matmuls, whose operands keep so many bits.
BOUNDS = {"f32": 1e-4, "tf32": 16 * 2**-11, "f16": 16 * 2**-11, "bf16": 16 * 2**-8}


@dataclass(frozen=True)
class Case:
    model: str
    defines: Mapping[str, object]
    options: tuple[str, ...] = ()

    def changed(self, **defines: object) -> "Case":
        return Case(self.model, {**self.defines, **defines}, self.options)

    @property
    def file(self) -> Path:
        return ROOT / self.model

    @property
    def bound(self) -> float:
        return BOUNDS[str(self.defines.get("precision", "f32"))]


# Under SGD rounding errors do not grow as they do under Adam. The context spans several of
# attention's tiles, and ends within one. A vocabulary of 1030 is padded in 16 bits.
STEPS = {"steps": 3, "optimizer": "sgd(0.5)"}
GPT = Case(
    "models/gpt.ingot",
    {"width": 64, "heads": 1, "depth": 1, "context": 136, "batch": 2, "drop": 0.1, **STEPS},
)
LLAMA = Case(
    "models/llama.ingot",
    {"vocab": 1030, "width": 32, "hidden": 48, "heads": 4, "kv_heads": 2, "depth": 1}
    | {"context": 16, "batch": 2, **STEPS},
)
# The library applies this one's GELU, and sums the gradients of its biases.
GPT2 = Case(
    "models/gpt2.ingot",
    {"vocab": 1030, "width": 64, "heads": 2, "depth": 1, "positions": 40, "context": 40}
    | {"batch": 2, **STEPS},
)
MLP = Case(
    "models/mlp.ingot",
    {"hidden": 16, "batch": 8, **STEPS, "optimizer": "sgd(0.05)"},
    ("--set", "dir=images"),
)
CNN = Case("test/images/Inputs/small.ingot", {})
LSTM = Case("models/lstm.ingot", {"width": 16, "context": 11, "batch": 3, **STEPS})

CASES = {
    layout.SMALL: {
        **{f"gpt-{precision}": GPT.changed(precision=precision) for precision in BOUNDS},
        "gpt2-bf16": GPT2.changed(precision="bf16"),
        "llama-bf16": LLAMA.changed(precision="bf16"),
        "mlp-f32": MLP,
        "cnn-f32": CNN.changed(norm="batch_norm"),
        "cnn-bf16": CNN.changed(precision="bf16"),
    },
    layout.SETTINGS: {
        "accumulation": GPT.changed(batch=3, micro_batch=2),
        "recomputation": LLAMA.changed(depth=4, recompute="full"),
        "offload": LLAMA.changed(offload="parameters", micro_batch=1),
        "plain-attention-f32": GPT.changed(attention="plain"),
        "plain-attention-bf16": GPT.changed(attention="plain", precision="bf16"),
        "gpt2-f16": GPT2.changed(precision="f16"),
        "cnn-f16": CNN.changed(precision="f16"),
        "cnn-tf32": CNN.changed(precision="tf32"),
        "lstm-f32": LSTM.changed(recompute="full"),
        "lstm-bf16": LSTM.changed(precision="bf16"),
    },
    layout.REPLICAS: {
        f"replicas-{count}{suffix}": case.changed(replicas=count, batch=2 * count)
        for count in range(2, 9)
        for suffix, case in (
            ("", LLAMA),
            ("-shard", LLAMA.changed(shard=True, micro_batch=1)),
            ("-full", LLAMA.changed(shard="full", offload="optimizer", micro_batch=1)),
            ("-norm", CNN.changed(norm="batch_norm")),
        )
    },
}

SANITIZED = ["gpt-bf16", "gpt-f32", "gpt2-bf16", "llama-bf16", "cnn-f32", "cnn-bf16"]


def write_data(folder: Path) -> None:
    source = random.Random(0)
    text = "".join(source.choices(string.ascii_lowercase, k=3000))
    (folder / "tinyshakespeare.txt").write_text(text)
    write_npy(folder / "tokens.npy", "i", (1000,), 1030, source)
    images = folder / "images"
    images.mkdir()
    for name in ("train", "t10k"):
        write_idx(images / f"{name}-images-idx3-ubyte.gz", (40, 28, 28), source.randbytes(40 * 784))
        labels = bytes(source.choices(range(10), k=40))
        write_idx(images / f"{name}-labels-idx1-ubyte.gz", (40,), labels)


def train(executable: Path, case: Case, data: Path, out: Path, wrapper: Command = ()) -> str:
    """Gives all that it printed."""
    flags: Command = ["--out", out, "--overwrite", "--validate-every", 0, "--timeout", 60]
    words = [str(word) for word in [*wrapper, executable, "train", *flags, *case.options]]
    done = subprocess.run(
        words, cwd=data, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode != 0:
        raise CommandError(f"status {done.returncode}\n{done.stdout}")
    return done.stdout


def read_run(folder: Path) -> Results:
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    losses = [line.get("validation", line)["loss"] for line in lines]
    return read_results(losses, folder / "weights.safetensors")


def find_refusals(printed: str) -> str:
    """A run that the driver or a library sends another way is right, but slow."""
    return "\n".join(line for line in printed.splitlines() if " refuses " in line)


def compare(group: str, session: Session, prefix: str = "") -> bool:
    """Runs the cases whose names start with `prefix`."""
    names = session.choose(name for name in CASES[group] if name.startswith(prefix))
    folder = session.unpack(group)

    def check(name: str) -> bool:
        case, out = CASES[group][name], session.scratch / name
        refusals = find_refusals(train(folder / name, case, folder, out))
        error = find_distance(read_run(out), read_run(folder / f"{name}.cpu"))
        passed = error <= case.bound and not refusals
        print_row(name, f"{error:.1e}", f"{case.bound:.1e}", "ok" if passed else "FAIL")
        if refusals:
            print_verbatim(refusals)
        return passed

    print("The largest relative L2 error among the losses and weights, against the CPU's.")
    print_header("Case", "Error", "Bound", "Verdict")
    return session.check_each(names, check)


def sanitize(session: Session) -> bool:
    program = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if not program:
        raise ObstacleError("compute-sanitizer is not on the PATH")
    folder = session.unpack(layout.SMALL)

    def check(label: str) -> bool:
        tool, name = label.split(":")
        wrapper = [program, "--tool", tool, "--error-exitcode", "9", "--print-limit", "5"]
        case, out = CASES[layout.SMALL][name], session.scratch / name
        printed = train(folder / name, case, folder, out, wrapper)
        print_row(tool, name, printed.splitlines()[-1].strip("= "))
        return True

    print_header("Tool", "Case", "It says")
    tools = ("memcheck", "synccheck", "racecheck")
    return session.check_each([f"{tool}:{name}" for tool in tools for name in SANITIZED], check)

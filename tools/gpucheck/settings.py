"""The part of the check that trains under settings that must not change what is learned."""

import json
import math
import random
import string
import tempfile
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data_files import npy_header
from benchmarks.environment import ROOT, CommandError, run
from benchmarks.results import Results, find_distance, read_results
from gpucheck import layout
from gpucheck.machine import Card, find_obstacle
from gpucheck.report import Report

MODEL = ROOT / "test/Inputs/ragged.ingot"
VOCAB, CONTEXT, SAMPLES = 64, 6, 53

# Multiples of 8, so that the products can use tensor cores.
SIZES = {"vocab": VOCAB, "width": 32, "depth": 1}

GPT = ROOT / "models/gpt.ingot"
# The context spans several of attention's tiles, and ends within one.
GPT_SIZES = {"width": 64, "heads": 1, "depth": 1, "context": 200, "batch": 2, "steps": 3}
PLAIN = "plain"


@dataclass(frozen=True)
class Variant:
    defines: Mapping[str, object]
    bound: float = 1e-5
    """On the relative distance from the reference."""
    reference: str = PLAIN
    model: Path = MODEL

    @property
    def replicas(self) -> int:
        return int(str(self.defines.get("replicas", 1)))


def rounding(bits: int) -> float:
    """A gradient passes through about 16 products, whose operands keep so many bits."""
    return 16 * 2.0**-bits


def attend(path: str, precision: str, bits: int) -> Variant:
    defines = {**GPT_SIZES, "optimizer": "sgd(0.5)", "precision": precision, "attention": path}
    return Variant(defines, rounding(bits), f"plain-attention-{precision}", GPT)


REFERENCES = {
    PLAIN: Variant({}),
    "plain-attention-bf16": attend("plain", "bf16", 8),
    "plain-attention-f16": attend("plain", "f16", 11),
}
VARIANTS = {
    "bf16": Variant({"precision": "bf16"}, rounding(8)),
    "f16": Variant({"precision": "f16"}, rounding(11)),
    "tf32": Variant({"precision": "tf32"}, rounding(11)),
    "fused-attention-bf16": attend("fused", "bf16", 8),
    "fused-attention-f16": attend("fused", "f16", 11),
    "accumulation": Variant({"micro_batch": 4}),
    "recomputation": Variant({"recompute": "full"}),
    "replicas-2": Variant({"replicas": 2}),
    "replicas-2-shard": Variant({"replicas": 2, "shard": "true", "micro_batch": 2}),
    "replicas-2-f16": Variant({"replicas": 2, "precision": "f16"}, rounding(11)),
    "replicas-4-shard": Variant({"replicas": 4, "shard": "true"}),
}


def list_builds() -> dict[str, tuple[Path, dict[str, object]]]:
    """The model and the definitions of each executable."""
    return {
        name: (variant.model, {**SIZES, **variant.defines})
        for name, variant in (REFERENCES | VARIANTS).items()
    }


def find_executable(name: str) -> Path:
    return ROOT / layout.SETTINGS / name


def write_npy(path: Path, rows: list[list[int]]) -> None:
    data = array("i", [value for row in rows for value in row]).tobytes()
    path.write_bytes(npy_header("<i4", (len(rows), len(rows[0]))) + data)


def write_data(folder: Path) -> None:
    """Sequences of any length, whose padding is masked, and a text for the GPT."""
    source = random.Random(0)
    tokens = [source.choices(range(VOCAB), k=CONTEXT) for _ in range(SAMPLES)]
    targets = []
    for row in tokens:
        length = source.randint(0, CONTEXT)
        targets.append(
            [(token + 1) % VOCAB for token in row[:length]] + [-100] * (CONTEXT - length)
        )
    write_npy(folder / "tokens.npy", tokens)
    write_npy(folder / "targets.npy", targets)
    text = "".join(source.choices(string.ascii_lowercase, k=4000))
    (folder / "tinyshakespeare.txt").write_text(text)


def train(name: str, folder: Path) -> Results:
    flags = ["--out", name, "--validate-every", "0", "--timeout", "120"]
    run(["env", "-C", folder, find_executable(name), "train", *flags])
    lines = map(json.loads, (folder / name / "metrics.jsonl").read_text().splitlines())
    losses = [line.get("validation", line)["loss"] for line in lines]
    return read_results(losses, folder / name / "weights.safetensors")


def check_settings(names: list[str], report: Report, card: Card) -> bool:
    report.add_heading("Precision, attention, accumulation, recomputation and replicas")
    report.add("The largest relative L2 error of the losses and weights over 20 steps of SGD,")
    report.add("against one device in f32. Fused attention takes 3 steps, against the plain path.")
    report.add("")
    report.add_row("Setting", "Error", "Bound", "Verdict")
    report.add_row(*["---"] * 4)
    passed, errors = True, []
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        write_data(folder)
        references: dict[str, Results] = {}
        for name in names:
            variant = VARIANTS[name]
            if obstacle := find_obstacle(card, variant.replicas):
                report.add_row(name, "", "", f"not run: {obstacle}")
                continue
            try:
                if variant.reference not in references:
                    references[variant.reference] = train(variant.reference, folder)
                distance = find_distance(train(name, folder), references[variant.reference])
            except CommandError as error:
                errors.append(str(error))
                distance = math.inf
            good = distance <= variant.bound
            passed &= good
            report.add_row(
                name, f"{distance:.1e}", f"{variant.bound:.1e}", "ok" if good else "FAIL"
            )
    for message in errors:
        report.add_verbatim(f"\n{message}")
    return passed

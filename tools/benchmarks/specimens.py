"""Checks that the peers train the same models as Ingot, by the same recipes.

Each side takes a few steps on one batch of a tiny instance, from the same weights. The first loss
tests the model, and how far the loss then falls tests the gradients and the optimizer.
"""

import random
from array import array
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.data_files import write_npy
from benchmarks.environment import Command, CommandError
from benchmarks.peers import Peer
from benchmarks.trainer import Compiler, Trainer
from benchmarks.workloads import SPECIMENS, LanguageModel, Model, without_data

STEPS = 4
LOSS_LIMIT, FALL_LIMIT = 1e-5, 1e-2


@dataclass(frozen=True)
class Specimen:
    name: str
    weights: Path
    batch: list[Path]
    losses: list[float]


def _write_batch(model: Model, folder: Path) -> list[Path]:
    """Each file is named after an input."""
    source = random.Random(0)
    if isinstance(model, LanguageModel):
        ids = ("i", (model.batch, model.context), model.vocab)
        inputs: dict[str, tuple[str, tuple[int, ...], int]] = {"tokens": ids, "targets": ids}
    else:
        inputs = {
            "image": ("B", (model.batch, *model.image), 256),
            "label": ("i", (model.batch,), model.classes),
        }
    return [write_npy(folder / f"{name}.npy", *kind, source) for name, kind in inputs.items()]


def _add_noise(weights: Path, noisy: Path) -> None:
    """Fresh weights give nearly uniform predictions, whatever the layers compute."""
    content = weights.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    source = random.Random(0)
    values = array("f", (x + source.gauss(0, 0.1) for x in array("f", content[start:])))
    noisy.write_bytes(content[:start] + values.tobytes())


def train_specimen(compiler: Compiler, name: str, parent: Path) -> Specimen:
    model, folder = SPECIMENS[name], parent / name
    folder.mkdir()
    (folder / "parts").symlink_to(model.file.with_name("parts"))
    batch = _write_batch(model, folder)
    readers = "".join(f'  {file.stem} = npy("{file}")\n' for file in batch)
    source = without_data(model.file)
    (folder / "model.ingot").write_text(f"{source}\ndata train {{\n{readers}}}\n")
    compiler.build(folder / "model.ingot", asdict(model), folder / "trainer")

    trainer, weights = Trainer(folder / "trainer", folder), folder / "start.safetensors"
    _add_noise(trainer.train(STEPS, ["--stop-after", 0]).weights, weights)
    flags: Command = ["--weights", weights]
    return Specimen(name, weights, batch, [s["loss"] for s in trainer.train(STEPS, flags).steps])


def check_peer(peer: Peer, specimens: Sequence[Specimen]) -> None:
    for each in specimens:
        ours, theirs = (
            each.losses,
            peer.call("train_specimen", each.name, STEPS, each.weights, each.batch),
        )
        fall, their_fall = ours[0] - ours[-1], theirs[0] - theirs[-1]
        if not (
            abs(theirs[0] - ours[0]) <= LOSS_LIMIT * ours[0]
            and abs(their_fall - fall) <= FALL_LIMIT * abs(fall)
        ):
            raise CommandError(
                f"{peer.greeting} does not train a tiny {each.name} as Ingot does: "
                f"its losses are {theirs}, and Ingot's {ours}"
            )

"""ResNet-18, against `timm`."""

from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image

from benchmarks.environment import Command
from published.gradients import differentiate, report_gradients
from published.session import Session, download

NAME = "resnet18.a1_in1k"
BATCH, SIZE = 4, 224


def load(weights: Path) -> Any:
    """It refuses a file that lacks a tensor, or has one too many."""
    return timm.create_model(NAME, checkpoint_path=weights).eval()


def write_images(folder: Path) -> torch.Tensor:
    """One image for each class: noise at three scales, as photographs have detail at many."""
    torch.manual_seed(0)
    layers = [torch.rand(BATCH, 3, cells, cells) for cells in (4, 28, SIZE)]
    layers = [torch.nn.functional.interpolate(x, SIZE, mode="bilinear") for x in layers]
    images = (255 * torch.stack(layers).mean(0)).to(torch.uint8).permute(0, 2, 3, 1).contiguous()
    for split in "train", "val":
        for label, image in enumerate(images):
            (folder / split / str(label)).mkdir(parents=True)
            Image.fromarray(image.numpy()).save(folder / split / str(label) / "image.png")
    return images


def logits_of(model: Any, images: torch.Tensor) -> torch.Tensor:
    dtype = model.fc.weight.dtype
    mean, std = (torch.tensor(model.pretrained_cfg[key], dtype=dtype) for key in ("mean", "std"))
    return model(((images.to(dtype) / 255 - mean) / std).permute(0, 3, 1, 2).contiguous())


def check_resnet(session: Session) -> None:
    published = download(f"timm/{NAME}") / "model.safetensors"
    images = write_images(session.folder)
    defines = {"batch": BATCH, "augment": "false"}
    flags: Command = ["--weights", published, "--set", f"dir={session.folder}"]

    ours = session.build("resnet.ingot", defines, flags)
    untrained = logits_of(load(published), images).detach()
    session.report_difference("outputs", ours.predict(images), untrained)

    labels = torch.arange(BATCH)
    single, double = (
        differentiate(torch.nn.functional.cross_entropy(logits_of(model, images), labels), model)
        for model in (load(published).train(), load(published).double().train())
    )
    report_gradients(session, session.gradients("resnet.ingot", defines, flags), single, double)

    weights = ours.train(2).weights
    session.report_reloaded(
        ours.predict(images, ["--weights", weights]),
        logits_of(load(weights), images).detach(),
        untrained,
    )

"""The language models, against `transformers` and `peft`."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.environment import Command
from published.gradients import differentiate, report_gradients
from published.session import TEXT, Session, download

SMOL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH, CONTEXT, STEPS, RATE = 2, 32, 10, 1e-3
SIZES = {"batch": BATCH, "context": CONTEXT}


def load(folder: Path) -> Any:
    """In evaluation mode, and so with no dropout."""
    model, found = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    if found["missing_keys"] or found["mismatched_keys"]:
        raise SystemExit(f"the weights in {folder} do not fit: {found}")
    return model.eval()


def widen(model: Any) -> Any:
    """`transformers` keeps a Llama's norms and angles in f32, even in an f64 model."""
    config = model.config
    if config.model_type == "llama":
        for name, old in list(model.named_modules()):
            if name.endswith("norm"):
                new = torch.nn.RMSNorm(config.hidden_size, config.rms_norm_eps)
                new.weight = old.weight
                model.set_submodule(name, new)
        halves = torch.arange(0, config.head_dim, 2).double() / config.head_dim
        frequencies = config.rope_parameters["rope_theta"] ** -halves
        angles = torch.outer(torch.arange(CONTEXT).double(), frequencies).repeat(1, 2)[None]
        model.model.rotary_emb.forward = lambda *_, **__: (angles.cos(), angles.sin())
    return model.double()


def encode(folder: Path, count: int) -> torch.Tensor:
    words = " ".join(TEXT.read_text().split())
    return torch.tensor(AutoTokenizer.from_pretrained(folder)(words).input_ids[:count])


def logits_of(model: Any, tokens: torch.Tensor) -> torch.Tensor:
    with torch.no_grad():
        return model(tokens).logits


def loss_of(model: Any, tokens: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(model(tokens).logits.flatten(0, 1), targets.flatten())


def check_language_model(
    session: Session, file: str, name: str, defines: Mapping[str, object]
) -> None:
    published = download(name)
    length = STEPS * BATCH * CONTEXT
    stream = encode(published, length * 5 // 4)
    np.save(session.folder / "tokens.npy", stream.numpy())
    tokens = stream[:length].view(STEPS, BATCH, CONTEXT)
    targets = stream[1 : length + 1].view(STEPS, BATCH, CONTEXT)

    defines = {**defines, **SIZES, "shuffled": "false"}
    flags: Command = ["--weights", published, "--set", f"corpus={session.folder}/tokens.npy"]
    ours = session.build(file, {**defines, "optimizer": f"sgd({RATE})", "clip": "none"}, flags)
    theirs = load(published)
    untrained = logits_of(theirs, tokens[0])
    session.report_difference("outputs", ours.predict(tokens[0]), untrained)

    # GPT-2's published names are those inside `transformer`.
    single, double = (
        differentiate(loss_of(model, tokens[0], targets[0]), getattr(model, "transformer", model))
        for model in (theirs, widen(load(published)))
    )
    report_gradients(session, session.gradients(file, defines, flags), single, double)

    optimizer = torch.optim.SGD(theirs.parameters(), RATE)
    losses = []
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = loss_of(theirs, tokens[step], targets[step])
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    run = ours.train(STEPS)
    our_losses = torch.tensor([step["loss"] for step in run.steps])
    session.report_difference("losses of ten steps", our_losses, torch.tensor(losses))

    saved = session.folder / "saved"
    saved.mkdir()
    shutil.copyfile(published / "config.json", saved / "config.json")
    (saved / "model.safetensors").symlink_to(run.weights)
    session.report_reloaded(
        ours.predict(tokens[0], ["--weights", run.weights]),
        logits_of(load(saved), tokens[0]),
        untrained,
    )


def check_lora(session: Session) -> None:
    """Every row is the same, so that the held-out one is known."""
    published = download(SMOL_LM)
    stream = encode(published, CONTEXT + 1)
    places = torch.arange(CONTEXT)
    tokens = stream[None, :-1]
    targets = torch.where((places >= 11) & (places < 27), stream[None, 1:], -100)
    np.save(session.folder / "tokens.npy", tokens.repeat(10, 1).numpy())
    np.save(session.folder / "targets.npy", targets.repeat(10, 1).numpy())

    ours = session.build(
        "lora.ingot", SIZES, ["--weights", published, "--set", f"dir={session.folder}"]
    )
    run = ours.train(3, ["--fresh", "*.lora_*"])
    trained = run.weights.with_name("trained.safetensors")

    adapter = session.folder / "adapter"
    projections = ["q_proj", "k_proj", "v_proj", "o_proj"]
    LoraConfig(r=8, lora_alpha=16, target_modules=projections).save_pretrained(adapter)
    (adapter / "adapter_model.safetensors").symlink_to(trained)
    base = load(published)
    untrained, before = logits_of(base, tokens), loss_of(base, tokens, targets).item()
    theirs = PeftModel.from_pretrained(base, adapter).eval()
    session.report_difference(
        "losses on the answer",
        torch.tensor([run.steps[0]["loss"], run.validations[-1]["loss"]]),
        torch.tensor([before, loss_of(theirs, tokens, targets).item()]),
    )
    session.report_reloaded(
        ours.predict(tokens, ["--weights", trained]), logits_of(theirs, tokens), untrained
    )

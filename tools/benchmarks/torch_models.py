"""mlp.ingot, cnn.ingot and gpt.ingot in PyTorch, as functions of weights with Ingot's names."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.workloads import Gpt, Mlp

Weights = dict[str, Tensor]


def trainable(weights: Weights) -> Weights:
    return {name: value.clone().requires_grad_() for name, value in weights.items()}


def cosine(rate: float, step: int, steps: int, warmup: int = 0, floor: float = 0) -> float:
    if step < warmup:
        return rate * (step + 1) / warmup
    return floor + (rate - floor) * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def _linear(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])


def _layer_norm(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.layer_norm(
        x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"]
    )


def mlp_weights(mlp: Mlp) -> Weights:
    weights = {}
    for name, (outputs, inputs) in mlp.layers().items():
        for key, value in torch.nn.Linear(inputs, outputs).state_dict().items():
            weights[f"{name}.{key}"] = value
    return weights


def mlp_loss(weights: Weights, images: Tensor, labels: Tensor) -> Tensor:
    x = (images / 255).flatten(1)
    x = _linear(weights, "fc1", x).relu_()
    x = _linear(weights, "fc2", x).relu_()
    return functional.cross_entropy(_linear(weights, "head", x), labels)


def cnn_weights() -> Weights:
    layers = {
        "conv1": torch.nn.Conv2d(1, 32, 3, bias=False).to(memory_format=torch.channels_last),
        "bn1": torch.nn.BatchNorm2d(32),
        "conv2": torch.nn.Conv2d(32, 64, 3, bias=False).to(memory_format=torch.channels_last),
        "bn2": torch.nn.BatchNorm2d(64),
        "fc": torch.nn.Linear(7 * 7 * 64, 128),
        "head": torch.nn.Linear(128, 10),
    }
    return {name: w.detach() for name, w in torch.nn.ModuleDict(layers).named_parameters()}


def cnn_state(device: str = "cpu") -> Weights:
    return {
        f"bn{i}.running_{name}": torch.full((32 * i,), start, device=device)
        for i in (1, 2)
        for name, start in (("mean", 0.0), ("var", 1.0))
    }


def cnn_loss(weights: Weights, images: Tensor, labels: Tensor, training: bool = True) -> Tensor:
    """`weights` includes the state. The channels stay last in memory, as Ingot's are."""
    x = (images / 255)[..., None].permute(0, 3, 1, 2)
    for i in (1, 2):
        x = functional.conv2d(x, weights[f"conv{i}.weight"], padding=1)
        norm = (weights[f"bn{i}.{n}"] for n in ("running_mean", "running_var", "weight", "bias"))
        x = functional.max_pool2d(functional.batch_norm(x, *norm, training).relu_(), 2)
    x = _linear(weights, "fc", x.permute(0, 2, 3, 1).flatten(1)).relu_()
    return functional.cross_entropy(_linear(weights, "head", x), labels)


def gpt_weights(gpt: Gpt) -> Weights:
    width, small = gpt.width, 0.02 / math.sqrt(2 * gpt.depth)
    weights = {
        "wte": 0.02 * torch.randn(gpt.vocab, width),
        "wpe": 0.02 * torch.randn(gpt.context, width),
    }

    def add(name: str, weight: Tensor) -> None:
        weights[f"{name}.weight"] = weight
        weights[f"{name}.bias"] = torch.zeros(len(weight))

    for i in range(gpt.depth):
        add(f"h.{i}.ln_1", torch.ones(width))
        add(f"h.{i}.qkv", 0.02 * torch.randn(3 * width, width))
        add(f"h.{i}.proj", small * torch.randn(width, width))
        add(f"h.{i}.ln_2", torch.ones(width))
        add(f"h.{i}.up", 0.02 * torch.randn(4 * width, width))
        add(f"h.{i}.down", small * torch.randn(width, 4 * width))
    add("ln_f", torch.ones(width))
    return weights


def attention(
    q: Tensor, k: Tensor, v: Tensor, heads: int, causal: bool = False, mask: Tensor | None = None
) -> Tensor:
    """On [batch, time, heads * size]. Keys and values may have fewer heads."""
    size = q.shape[-1] // heads
    q, k, v = (x.unflatten(-1, (-1, size)).transpose(1, 2) for x in (q, k, v))
    mixed = functional.scaled_dot_product_attention(
        q, k, v, attn_mask=mask, is_causal=causal, enable_gqa=k.shape[1] != heads
    )
    return mixed.transpose(1, 2).flatten(2)


def gpt_loss(gpt: Gpt, weights: Weights, tokens: Tensor, targets: Tensor) -> Tensor:
    x = functional.embedding(tokens, weights["wte"]) + weights["wpe"]
    for i in range(gpt.depth):
        qkv = _linear(weights, f"h.{i}.qkv", _layer_norm(weights, f"h.{i}.ln_1", x))
        q, k, v = qkv.chunk(3, dim=-1)
        x = x + _linear(weights, f"h.{i}.proj", attention(q, k, v, gpt.heads, causal=True))
        hidden = _linear(weights, f"h.{i}.up", _layer_norm(weights, f"h.{i}.ln_2", x))
        x = x + _linear(weights, f"h.{i}.down", functional.gelu(hidden, approximate="tanh"))
    logits = functional.linear(_layer_norm(weights, "ln_f", x), weights["wte"])
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

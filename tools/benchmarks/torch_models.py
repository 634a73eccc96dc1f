"""The benchmark's models in PyTorch, as functions of weights with Ingot's names."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.workloads import Gpt, Llama, Lstm, Mlp, ResNet

Weights = dict[str, Tensor]


def trainable(weights: Weights) -> Weights:
    return {name: value.clone().requires_grad_() for name, value in weights.items()}


def linear(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, weights[f"{name}.weight"], weights.get(f"{name}.bias"))


def layer_norm(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.layer_norm(
        x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"]
    )


def _batch_norm(weights: Weights, name: str, x: Tensor, training: bool = True) -> Tensor:
    parts = (weights[f"{name}.{n}"] for n in ("running_mean", "running_var", "weight", "bias"))
    return functional.batch_norm(x, *parts, training)


def mlp_weights(mlp: Mlp) -> Weights:
    weights = {}
    for name, (outputs, inputs) in mlp.layers().items():
        for key, value in torch.nn.Linear(inputs, outputs).state_dict().items():
            weights[f"{name}.{key}"] = value
    return weights


def mlp_loss(weights: Weights, images: Tensor, labels: Tensor) -> Tensor:
    x = (images / 255).flatten(1)
    x = linear(weights, "fc1", x).relu_()
    x = linear(weights, "fc2", x).relu_()
    return functional.cross_entropy(linear(weights, "head", x), labels)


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


def cnn_state() -> Weights:
    return {
        f"bn{i}.running_{name}": torch.full((32 * i,), start)
        for i in (1, 2)
        for name, start in (("mean", 0.0), ("var", 1.0))
    }


def cnn_logits(weights: Weights, images: Tensor, training: bool) -> Tensor:
    """`weights` includes the state. The channels stay last in memory, as Ingot's are."""
    x = (images / 255)[..., None].permute(0, 3, 1, 2)
    for i in (1, 2):
        x = functional.conv2d(x, weights[f"conv{i}.weight"], padding=1)
        x = functional.max_pool2d(_batch_norm(weights, f"bn{i}", x, training).relu_(), 2)
    x = linear(weights, "fc", x.permute(0, 2, 3, 1).flatten(1)).relu_()
    return linear(weights, "head", x)


def cnn_loss(weights: Weights, images: Tensor, labels: Tensor, training: bool = True) -> Tensor:
    return functional.cross_entropy(cnn_logits(weights, images, training), labels)


def resnet_loss(net: ResNet, weights: Weights, images: Tensor, labels: Tensor) -> Tensor:
    """As `cnn_logits`."""

    def convolve(name: str, norm: str, x: Tensor, stride: int = 1) -> Tensor:
        weight = weights[f"{name}.weight"]
        x = functional.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        return _batch_norm(weights, norm, x)

    x = ((images / 255 - torch.tensor(net.mean)) / torch.tensor(net.deviation)).permute(0, 3, 1, 2)
    x = functional.max_pool2d(convolve("conv1", "bn1", x, 2).relu_(), 3, stride=2, padding=1)
    for block in net.blocks():
        name = block.name
        y = convolve(f"{name}.conv1", f"{name}.bn1", x, block.stride).relu_()
        y = convolve(f"{name}.conv2", f"{name}.bn2", y)
        if block.stride > 1:
            x = convolve(f"{name}.downsample.0", f"{name}.downsample.1", x, block.stride)
        x = y.add_(x).relu_()
    return functional.cross_entropy(linear(weights, "fc", x.mean((2, 3))), labels)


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


def gpt_block(gpt: Gpt, weights: Weights, i: int, x: Tensor) -> Tensor:
    qkv = linear(weights, f"h.{i}.qkv", layer_norm(weights, f"h.{i}.ln_1", x))
    q, k, v = qkv.chunk(3, dim=-1)
    x = x + linear(weights, f"h.{i}.proj", attention(q, k, v, gpt.heads, causal=True))
    hidden = linear(weights, f"h.{i}.up", layer_norm(weights, f"h.{i}.ln_2", x))
    return x + linear(weights, f"h.{i}.down", functional.gelu(hidden, approximate="tanh"))


def gpt_loss(
    gpt: Gpt,
    weights: Weights,
    tokens: Tensor,
    targets: Tensor,
    block: Callable[[Gpt, Weights, int, Tensor], Tensor] = gpt_block,
) -> Tensor:
    x = functional.embedding(tokens, weights["wte"]) + weights["wpe"]
    for i in range(gpt.depth):
        x = block(gpt, weights, i, x)
    logits = functional.linear(layer_norm(weights, "ln_f", x), weights["wte"])
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def llama_loss(llama: Llama, weights: Weights, tokens: Tensor, targets: Tensor) -> Tensor:
    size = llama.width // llama.heads
    frequencies = 1 / llama.rope_base ** (torch.arange(0, size, 2) / size)
    angles = torch.arange(llama.context)[:, None, None] * frequencies
    cos, sin = angles.cos(), angles.sin()

    def rotate(x: Tensor) -> Tensor:
        a, b = x.unflatten(-1, (-1, size)).chunk(2, dim=-1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], dim=-1).flatten(2)

    def dense(name: str, x: Tensor) -> Tensor:
        return functional.linear(x, weights[f"model.{name}.weight"])

    def norm(name: str, x: Tensor) -> Tensor:
        return functional.rms_norm(x, x.shape[-1:], weights[f"model.{name}.weight"], llama.norm_eps)

    x = functional.embedding(tokens, weights["model.embed_tokens.weight"])
    for i in range(llama.depth):
        layer = f"layers.{i}"
        y = norm(f"{layer}.input_layernorm", x)
        q, k, v = (dense(f"{layer}.self_attn.{part}_proj", y) for part in "qkv")
        mixed = attention(rotate(q), rotate(k), v, llama.heads, causal=True)
        x = x + dense(f"{layer}.self_attn.o_proj", mixed)
        y = norm(f"{layer}.post_attention_layernorm", x)
        gate, up = (dense(f"{layer}.mlp.{part}_proj", y) for part in ("gate", "up"))
        x = x + dense(f"{layer}.mlp.down_proj", functional.silu(gate) * up)
    logits = dense("embed_tokens", norm("norm", x))
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def lstm_layers(lstm: Lstm) -> torch.nn.ModuleDict:
    layers = {
        "embed": torch.nn.Embedding(lstm.vocab, lstm.width),
        "lstm": torch.nn.LSTM(lstm.width, lstm.width, batch_first=True),
        "head": torch.nn.Linear(lstm.width, lstm.vocab),
    }
    return torch.nn.ModuleDict(layers)


def lstm_loss(layer: torch.nn.Module, weights: Weights, tokens: Tensor, targets: Tensor) -> Tensor:
    """`layer` is a `torch.nn.LSTM`, which runs with these weights in place of its own."""
    own = {name: weights[f"lstm.{name}"] for name, _ in layer.named_parameters()}
    x = functional.embedding(tokens, weights["embed.weight"])
    logits = linear(weights, "head", torch.func.functional_call(layer, own, x)[0])
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

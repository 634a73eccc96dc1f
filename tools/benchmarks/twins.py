"""The models of `architectures.py` in PyTorch, as functions of weights with Ingot's names.

Each takes its sizes from its weights, and its noise from its batch: `normal` and `uniform`.
"""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.experiment import Batch
from benchmarks.torch_models import Weights, cnn_logits, layer_norm, linear


@dataclass(frozen=True)
class Result:
    loss: Tensor
    outputs: Batch = field(default_factory=dict)
    """What a score is made of."""


def _within(weights: Weights, scope: str) -> Weights:
    return {n.removeprefix(f"{scope}."): w for n, w in weights.items() if n.startswith(f"{scope}.")}


def _rms_norm(weights: Weights, name: str, x: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weights[f"{name}.weight"])


def _layers(weights: Weights) -> list[Weights]:
    count = len({name.split(".")[1] for name in weights if name.startswith("h.")})
    return [_within(weights, f"h.{i}") for i in range(count)]


def _surprise(weights: Weights, x: Tensor, targets: Tensor) -> Tensor:
    logits = linear(weights, "head", _rms_norm(weights, "norm", x))
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def _windowed_attention(qkv: Tensor, heads: int = 4, window: int = 32) -> Tensor:
    q, k, v = qkv.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    places, size = torch.arange(q.shape[2]), q.shape[3]
    angles = places[:, None] / 10000 ** (torch.arange(0, size, 2) / size)
    cos, sin = angles.cos(), angles.sin()

    def rotate(x: Tensor) -> Tensor:
        a, b = x.chunk(2, -1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)

    distance = places[:, None] - places
    seen = (distance >= 0) & (distance < window)
    mixed = functional.scaled_dot_product_attention(rotate(q), rotate(k), v, attn_mask=seen)
    return mixed.transpose(1, 2).flatten(2)


@torch.compiler.disable  # type: ignore[untyped-decorator, unused-ignore]
def _experts(rows: Tensor, counts: Tensor, gate_up: Tensor, down: Tensor) -> Tensor:
    """The rows are in the order of their experts. On a CPU, this loop beats `grouped_mm`."""
    answers = []
    for own, first, second in zip(rows.split(counts.tolist()), gate_up, down, strict=True):
        gate, up = functional.linear(own, first).chunk(2, -1)
        answers.append(functional.linear(functional.silu(gate) * up, second))
    return torch.cat(answers)


def _mixture(weights: Weights, x: Tensor, chosen: int = 2) -> tuple[Tensor, Tensor]:
    odds = linear(weights, "router", x).softmax(-1)
    count = odds.shape[-1]
    shares, choice = odds.topk(chosen)
    load = functional.one_hot(choice, count).float()
    imbalance = count * (load.mean((1, 2)) * odds.mean(1)).sum(-1).mean()

    order = choice.flatten().argsort()
    rows = x.flatten(0, 1).index_select(0, order // chosen)
    answers = _experts(rows, load.sum((0, 1, 2)).long(), weights["gate_up"], weights["down"])
    answers = answers * functional.normalize(shares, 1, -1).flatten()[order, None]
    summed = torch.zeros_like(x.flatten(0, 1)).index_add(0, order // chosen, answers)
    return summed.view_as(x), imbalance


def moe(weights: Weights, batch: Batch) -> Result:
    x, imbalance = functional.embedding(batch["tokens"], weights["embed.weight"]), torch.zeros(())
    for layer in _layers(weights):
        qkv = linear(layer, "qkv", _rms_norm(layer, "norm_1", x))
        x = x + linear(layer, "proj", _windowed_attention(qkv))
        mixed, own = _mixture(_within(layer, "mixture"), _rms_norm(layer, "norm_2", x))
        x, imbalance = x + mixed, imbalance + own
    surprise = _surprise(weights, x, batch["targets"])
    return Result(surprise + 0.01 * imbalance, {"surprise": surprise})


def ssm(weights: Weights, batch: Batch) -> Result:
    x = functional.embedding(batch["tokens"], weights["embed.weight"])
    for layer in _layers(weights):
        u, gate = linear(layer, "in", _rms_norm(layer, "norm", x)).chunk(2, -1)
        padded = functional.pad(u.mT, (3, 0))
        u = functional.conv1d(padded, layer["conv.weight"], layer["conv.bias"], groups=u.shape[-1])
        u = functional.silu(u).mT
        pace, write, read = linear(layer, "select", u).chunk(3, -1)
        delta = functional.softplus(linear(layer, "delta", pace) + layer["delta_bias"])
        decay = -layer["log_decay"].exp()
        h, ys = decay.new_zeros(len(x), *decay.shape), []
        for own_delta, push, own_write, own_read in zip(
            *(each.unbind(1) for each in (delta, delta * u, write, read)), strict=True
        ):
            h = (own_delta[:, None] * decay).exp() * h + own_write[..., None] * push[:, None]
            ys.append((own_read[..., None] * h).sum(1))
        y = torch.stack(ys, 1) + layer["skip"] * u
        x = x + linear(layer, "out", y * functional.silu(gate))
    return Result(_surprise(weights, x, batch["targets"]))


def _conv(weights: Weights, name: str, x: Tensor, stride: int = 1) -> Tensor:
    weight, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias")
    return functional.conv2d(x, weight, bias, stride, padding=1)


def _channels_first(x: Tensor) -> Tensor:
    """They stay last in memory."""
    return x.permute(0, 3, 1, 2)


def diffusion(weights: Weights, batch: Batch) -> Result:
    weights = _within(weights, "unet")
    picture, noise, angle = (
        batch["image"] / 127.5 - 1,
        batch["normal"],
        batch["uniform"] * math.pi / 2,
    )
    c, s = angle.cos()[:, None, None], angle.sin()[:, None, None]
    phases = angle[:, None] * torch.arange(1, 9)
    clock = functional.silu(linear(weights, "clock", torch.cat([phases.sin(), phases.cos()], -1)))

    def stage(name: str, x: Tensor, stride: int = 1) -> Tensor:
        own = _within(weights, name)
        x = functional.group_norm(
            _conv(own, "conv", x, stride), 4, own["norm.weight"], own["norm.bias"]
        )
        return functional.silu(x + linear(own, "time", clock)[..., None, None])

    fine = stage("fine", _channels_first((c * picture + s * noise)[..., None]))
    middle = stage("middle", fine, 2)
    coarse = stage("deep", stage("coarse", middle, 2))
    middle = stage("up", middle + functional.interpolate(coarse, scale_factor=2))
    velocity = _conv(weights, "out", fine + functional.interpolate(middle, scale_factor=2))
    return Result(functional.mse_loss(velocity[:, 0], c * noise - s * picture))


def gan(weights: Weights, batch: Batch) -> Result:
    """One backward pass serves both networks: the gradient changes sign between them."""

    def critic(x: Tensor) -> Tensor:
        for i in (1, 2):
            x = functional.leaky_relu(_conv(weights, f"critic.down{i}", x, 2), 0.2)
        return linear(weights, "critic.head", x.permute(0, 2, 3, 1).flatten(1))

    def grow(name: str, x: Tensor) -> Tensor:
        own = _within(weights, f"generator.{name}")
        return functional.conv_transpose2d(x, own["weight"], own["bias"], stride=2, padding=1)

    real = _channels_first(batch["image"][..., None] / 255)
    x = linear(weights, "generator.fc", batch["normal"]).relu().unflatten(1, (7, 7, -1))
    fake = grow("up2", grow("up1", _channels_first(x)).relu()).sigmoid()
    between = real + batch["uniform"] * (fake.detach() - real)
    # Only torch.func's second derivative compiles, and the other is the faster in eager mode.
    if torch.compiler.is_compiling():
        slope = torch.func.grad(lambda x: critic(x).sum())(between)
    else:
        (slope,) = torch.autograd.grad(
            critic(between.requires_grad_()).sum(), between, create_graph=True
        )
    penalty = ((slope.square().sum((1, 2, 3)) + 1e-12).sqrt() - 1).square().mean()
    praise = critic(2 * fake.detach() - fake).mean()
    loss = praise - critic(real).mean() + 10 * penalty - praise.detach()
    return Result(loss, {"fake": fake, "real": real})


def distill(weights: Weights, batch: Batch, temperature: int = 2) -> Result:
    hidden = functional.gelu(linear(weights, "student.fc", batch["image"].flatten(1) / 255))
    logits = linear(weights, "student.head", hidden)
    with torch.no_grad():
        lesson = (
            cnn_logits(_within(weights, "teacher"), batch["image"], False) / temperature
        ).softmax(-1)
    loss = temperature**2 * functional.cross_entropy(logits / temperature, lesson)
    return Result(
        loss + functional.cross_entropy(logits, batch["label"]),
        {"right": logits.argmax(-1) == batch["label"]},
    )


def recommender(weights: Weights, batch: Batch, sparse: bool = False) -> Result:
    taste, style = (
        functional.embedding(batch[name], weights[f"{name}.weight"], sparse=sparse)
        for name in ("user", "film")
    )
    guess = weights["usual"] + taste[:, 0] + style[:, 0] + (taste[:, 1:] * style[:, 1:]).sum(-1)
    error = functional.mse_loss(guess, batch["rating"])
    return Result(
        error + 0.08 * (taste.square() + style.square()).sum(-1).mean(), {"squares": error}
    )


def forecaster(weights: Weights, batch: Batch) -> Result:
    def convolve(name: str, x: Tensor, stride: int = 1, dilation: int = 1) -> Tensor:
        own = _within(weights, name)
        return functional.conv1d(x.mT, own["weight"], own["bias"], stride, dilation=dilation).mT

    history, future = batch["history"], batch["future"]
    level = history[:, -future.shape[1] :, 0].mean(1, keepdim=True)
    x = convolve(
        "patches", torch.cat([history[..., :1] - level[..., None], history[..., 1:]], -1), 8
    )
    for i in range(3):
        y = layer_norm(weights, f"norm{i}", x)
        x = x + functional.gelu(
            convolve(f"conv{i}", functional.pad(y, (0, 0, 2 << i, 0)), dilation=1 << i)
        )
    forecast = level + linear(weights, "head", x.flatten(1))
    return Result(
        functional.huber_loss(forecast, future),
        {"squares": (forecast - future).detach().square().mean()},
    )

"""The standard library and the tensor functions, each beside its PyTorch equivalent."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, optim
from torch.nn import functional

from benchmarks.case import WIDTH, Case, Scope
from benchmarks.experiment import MakeOptimizer
from benchmarks.torch_models import attention
from benchmarks.workloads import cosine


def _batch_norm(s: Scope, frozen: bool = False, **options: float) -> Tensor:
    tensors = (s[name] for name in ("running_mean", "running_var", "weight", "bias"))
    training = s.training and not frozen
    return functional.batch_norm(s.x.mT, *tensors, training=training, **options).mT


def _cross_entropy(s: Scope, **options: float) -> Tensor:
    return functional.cross_entropy(s.x.mT, s.label, reduction="none", **options)


def _dropout_power(s: Scope) -> Tensor:
    """The two sides draw different masks, so they compare a mean over many draws."""
    many = s.x[..., None].expand(*s.x.shape, 16384)
    return functional.dropout(many, 0.25, s.training).square().mean(-1)


def _rope(s: Scope) -> Tensor:
    """As a product of complex numbers, whose parts are the two halves of each of two heads."""
    real, imaginary = s.x.unflatten(-1, (2, -1)).chunk(2, -1)
    pairs = real.shape[-1]
    angles = torch.arange(s.x.shape[1])[:, None, None] * 100 ** (-torch.arange(pairs) / pairs)
    turned = torch.complex(real, imaginary) * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag], -1).flatten(2)


def _recurrent(name: str, layer: type[torch.nn.RNNBase]) -> Case:
    module = layer(WIDTH, 3, batch_first=True)
    shapes = {key: tuple(value.shape) for key, value in module.named_parameters()}
    return Case(
        f'{name}(x, 3, name = "l")',
        lambda s: torch.func.functional_call(module, {key: s[key] for key in shapes}, s.x)[0],
        shapes,
    )


AFFINE: dict[str, tuple[int, ...]] = {"weight": (WIDTH,), "bias": (WIDTH,)}
LINEAR: dict[str, tuple[int, ...]] = {"weight": (3, WIDTH), "bias": (3,)}
RUNNING = ("running_mean", "running_var")

LAYERS = {
    "linear": Case(
        'linear(x, 3, name = "l")', lambda s: functional.linear(s.x, s["weight"], s["bias"]), LINEAR
    ),
    "linear-no-bias": Case(
        'linear(x, 3, bias = false, name = "l")',
        lambda s: functional.linear(s.x, s["weight"]),
        {"weight": (3, WIDTH)},
    ),
    "embedding": Case(
        'x * embedding(label, 11, 8, name = "l")',
        lambda s: s.x * functional.embedding(s.label, s["weight"]),
        {"weight": (11, WIDTH)},
    ),
    "gru": _recurrent("gru", torch.nn.GRU),
    "lstm": _recurrent("lstm", torch.nn.LSTM),
    # Inputs this small show each norm's default epsilon.
    "layer_norm": Case(
        'layer_norm(x / 300, name = "l")',
        lambda s: functional.layer_norm(s.x / 300, [WIDTH], s["weight"], s["bias"]),
        AFFINE,
    ),
    "rms_norm": Case(
        'rms_norm(x / 300, name = "l")',
        lambda s: functional.rms_norm(s.x / 300, [WIDTH], s["weight"]),
        {"weight": (WIDTH,)},
    ),
    "batch_norm": Case('batch_norm(x, name = "l")', _batch_norm, AFFINE, RUNNING, steps=3),
    "batch_norm-options": Case(
        'batch_norm(x, eps = 0.5, momentum = 0.3, name = "l")',
        partial(_batch_norm, eps=0.5, momentum=0.3),
        AFFINE,
        RUNNING,
    ),
    "batch_norm-held": Case(
        'batch_norm(x, training = false, name = "l")',
        partial(_batch_norm, frozen=True),
        AFFINE,
        RUNNING,
    ),
    "dropout": Case(
        "mean(dropout(reshape(x, x.shape + [1]) + 0 * arange(16384), 0.25) ** 2, axis = -1)",
        _dropout_power,
        limit=0.05,
    ),
    "attention": Case(
        "attention(x, sin(x), x * target, 2)",
        lambda s: attention(s.x, s.x.sin(), s.x * s.target, 2),
    ),
    "attention-causal": Case(
        "attention(x, sin(x), x * target, 2, causal = true)",
        lambda s: attention(s.x, s.x.sin(), s.x * s.target, 2, causal=True),
    ),
    "attention-masked": Case(
        "attention(x, sin(x), x * target, 2, mask = reshape(mask, [-1, 1, 5, 5]))",
        lambda s: attention(s.x, s.x.sin(), s.x * s.target, 2, mask=s.mask[:, None]),
    ),
    "rope": Case("rope(x, 2, base = 100)", _rope),
    "attention-grouped": Case(
        "attention(x, x[:, :, :4], x[:, :, 4:], 4, kv_heads = 2)",
        lambda s: attention(s.x, s.x[..., :4], s.x[..., 4:], 4),
    ),
}

ACTIVATIONS = {
    "relu": Case("relu(x)", lambda s: s.x.relu()),
    "gelu": Case("gelu(x)", lambda s: functional.gelu(s.x)),
    "gelu-approximate": Case(
        "gelu(x, approximate = true)", lambda s: functional.gelu(s.x, approximate="tanh")
    ),
    "silu": Case("silu(x)", lambda s: functional.silu(s.x)),
    "sigmoid": Case("sigmoid(x)", lambda s: s.x.sigmoid()),
    "tanh": Case("tanh(x)", lambda s: s.x.tanh()),
    "softmax": Case("softmax(x)", lambda s: s.x.softmax(-1)),
    "softmax-axis": Case("softmax(x, axis = 1)", lambda s: s.x.softmax(1)),
    "log_softmax": Case("log_softmax(x)", lambda s: s.x.log_softmax(-1)),
}

LOSSES = {
    "cross_entropy": Case("cross_entropy(x, label)", _cross_entropy),
    "cross_entropy-smoothed": Case(
        "cross_entropy(x, label, label_smoothing = 0.1)",
        partial(_cross_entropy, label_smoothing=0.1),
    ),
    "cross_entropy-soft": Case(
        "cross_entropy(x, softmax(target))",
        lambda s: functional.cross_entropy(s.x.mT, s.target.softmax(-1).mT, reduction="none"),
    ),
    "binary_cross_entropy": Case(
        "binary_cross_entropy(x * 50, target) / 50",
        lambda s: (
            functional.binary_cross_entropy_with_logits(s.x * 50, s.target, reduction="none") / 50
        ),
    ),
    "mse": Case("mse(x, target)", lambda s: functional.mse_loss(s.x, s.target, reduction="none")),
    "huber": Case(
        "huber(x, target)", lambda s: functional.huber_loss(s.x, s.target, reduction="none")
    ),
    "huber-delta": Case(
        "huber(x, target, delta = 0.3)",
        lambda s: functional.huber_loss(s.x, s.target, reduction="none", delta=0.3),
    ),
}

TENSOR_FUNCTIONS = {
    "elementwise": Case(
        "exp(-abs(x)) + log(x * x + 1) * sign(x) + sqrt(x * x + 2) * sin(x) + cos(x)",
        lambda s: (
            (-s.x.abs()).exp()
            + (s.x * s.x + 1).log() * s.x.sign()
            + (s.x * s.x + 2).sqrt() * s.x.sin()
            + s.x.cos()
        ),
    ),
    "operators": Case(
        "x % 0.7 + x // 0.7 + (target + 1) ** x + x / (target + 1) + detach(x) * x",
        lambda s: (
            s.x % 0.7
            + s.x.detach() // 0.7
            + (s.target + 1) ** s.x
            + s.x / (s.target + 1)
            + s.x.detach() * s.x
        ),
    ),
    "choices": Case(
        "where(x > target, clip(x, -0.5, 0.9), minimum(x, -target)) + maximum(x, target)",
        lambda s: (
            torch.where(s.x > s.target, s.x.clip(-0.5, 0.9), s.x.minimum(-s.target))
            + s.x.maximum(s.target)
        ),
    ),
    "reductions": Case(
        "sum(x, axis = 1) / 5 + max(x, axis = 1) * min(x, axis = -2) + mean(x, axis = 1) ** 2",
        lambda s: s.x.sum(1) / 5 + s.x.amax(1) * s.x.amin(-2) + s.x.mean(1) ** 2,
    ),
    "argmax": Case("x[:, :, 0] * argmax(x) / 8", lambda s: s.x[..., 0] * s.x.argmax(-1) / 8),
    "joins": Case(
        "concat([flatten(stack([x, target], axis = 2)),"
        " flatten(pad(x, [[0, 0], [1, 2], [0, 1]]))])",
        lambda s: torch.cat(
            [
                torch.stack([s.x, s.target], 2).flatten(1),
                functional.pad(s.x, (0, 1, 1, 2)).flatten(1),
            ],
            -1,
        ),
    ),
    "slices": Case(
        "x[:, ::-1, 1::3] @ transpose(x[:, -2:, :3]) + split(x, 4)[2]",
        lambda s: s.x.flip(1)[..., 1::3] @ s.x[:, -2:, :3].mT + s.x.chunk(4, -1)[2],
    ),
}


def _optimizer(
    recipe: str,
    make: MakeOptimizer,
    clip: float | None = None,
    schedule: Callable[[int], float] | None = None,
) -> Case:
    return Case(
        'tanh(linear(x, 3, name = "l"))',
        lambda s: functional.linear(s.x, s["weight"], s["bias"]).tanh(),
        LINEAR,
        recipe=f"optimizer = {recipe}" + (f"\n  clip = {clip}" if clip else ""),
        optimizer=make,
        steps=6,
        clip=clip,
        schedule=schedule,
    )


def _decay_matrices(weights: list[Tensor]) -> optim.Optimizer:
    vectors = {"params": [w for w in weights if w.dim() < 2], "weight_decay": 0}
    matrices = {"params": [w for w in weights if w.dim() >= 2], "weight_decay": 0.5}
    return optim.AdamW([vectors, matrices], lr=0.02)


OPTIMIZERS = {
    "sgd-momentum": _optimizer("sgd(0.2, momentum = 0.9)", lambda w: optim.SGD(w, 0.2, 0.9)),
    "sgd-nesterov-decay": _optimizer(
        "sgd(0.2, momentum = 0.8, nesterov = true, decay = 0.1)",
        lambda w: optim.SGD(w, 0.2, 0.8, nesterov=True, weight_decay=0.1),
    ),
    "sgd-clipped": _optimizer("sgd(0.5)", lambda w: optim.SGD(w, 0.5), clip=0.3),
    "sgd-cosine": _optimizer(
        "sgd(cosine(0.5, warmup = 2, floor = 0.1))",
        optim.SGD,
        schedule=lambda step: cosine(0.5, step, 6, warmup=2, floor=0.1),
    ),
    "adam": _optimizer("adam(0.02)", lambda w: optim.Adam(w, 0.02)),
    "adam-decay": _optimizer(
        "adam(0.02, decay = 0.1)", lambda w: optim.Adam(w, 0.02, weight_decay=0.1)
    ),
    "adamw": _optimizer("adamw(0.02)", lambda w: optim.AdamW(w, 0.02)),
    "adamw-options": _optimizer(
        "adamw(0.02, betas = [0.8, 0.9], eps = 0.01, decay = 0.5)",
        lambda w: optim.AdamW(w, 0.02, (0.8, 0.9), 0.01, 0.5),
    ),
    "adamw-matrices": _optimizer(
        "adamw(0.02, decay = 0.5, decay_vectors = false)", lambda w: _decay_matrices(list(w))
    ),
}

CASES = LAYERS | ACTIVATIONS | LOSSES | TENSOR_FUNCTIONS | OPTIMIZERS

"""Sorting, scans, attention's scores and the like, each beside its PyTorch equivalent.

In these cases `floor` makes ties, and the root of a negative number makes NaN.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, optim
from torch.nn import functional

from benchmarks.case import BATCH, TIME, WIDTH, Case, Scope
from benchmarks.experiment import MakeOptimizer

HOLES = "floor(3 * sqrt(target - 0.2))"
CLASS_WEIGHTS = "weight = arange(8) / 4 + 0.1"


def _holes(s: Scope) -> Tensor:
    return (3 * (s.target - 0.2).sqrt()).floor()


def _with_holes(expression: str, forward: Callable[[Tensor], Tensor]) -> Case:
    """Of `h`, which has ties and NaN. A NaN in the result counts as 7."""
    return Case(
        f"x[:, :1, :1] * shown({expression})",
        lambda s: s.x[:, :1, :1] * forward(_holes(s)).nan_to_num(7),
        declarations="fn shown(y) { return where(y == y, y, 7) }",
        statements=f"h = {HOLES}",
    )


def _sorted(x: Tensor, descending: bool = False) -> Tensor:
    return torch.cat(tuple(x.sort(stable=True, descending=descending)), -1)


ORDER = {
    "sort": Case("sort(x, 1)[0]", lambda s: s.x.sort(1)[0]),
    "sort-ties-nan": _with_holes("concat(sort(h))", _sorted),
    "sort-descending-ties-nan": _with_holes(
        "concat(sort(h, descending = true))", partial(_sorted, descending=True)
    ),
    "sort-length-1": Case("concat(sort(x[..., :1]))", lambda s: _sorted(s.x[..., :1])),
    "sort-the-batch": Case("sort(x, 0)[0]", lambda s: s.x.sort(0)[0]),
    "argsort-ties-nan": _with_holes("argsort(h, 1)", lambda h: h.argsort(dim=1, stable=True)),
    "topk": Case("concat(topk(x, 3))", lambda s: torch.cat(tuple(s.x.topk(3)), -1)),
    # PyTorch's topk leaves the order of ties open.
    "topk-ties-nan": _with_holes(
        "concat(topk(h, 3))",
        lambda h: torch.cat([h.topk(3)[0], h.argsort(descending=True, stable=True)[..., :3]], -1),
    ),
    "topk-length-1": Case("concat(topk(x[..., :1], 1))", lambda s: _sorted(s.x[..., :1])),
    "take_along_axis": Case(
        "take_along_axis(x, label[:, None] % 5 + arange(1)[:, None])",
        lambda s: s.x.take_along_dim(s.label[:, None] % 5, -1),
    ),
    "take_along_axis-rows": Case(
        "take_along_axis(x, label[..., None] % 5, 1)",
        lambda s: s.x.take_along_dim(s.label[..., None] % 5, 1),
    ),
    "scatter_add": Case(
        "scatter_add(x, cast(3 * target, i32), sin(x))",
        lambda s: s.x.scatter_add(-1, (3 * s.target).long(), s.x.sin()),
    ),
    "scatter_add-rows-nan": _with_holes(
        "scatter_add(zeros([4, 9, 8]), zeros([4, 5, 1], i32) + 2 * (arange(5)[:, None] % 3), h, 1)",
        lambda h: torch.zeros(BATCH, 9, WIDTH).index_add(1, 2 * (torch.arange(TIME) % 3), h),
    ),
    "scatter_add-length-1": Case(
        "scatter_add(x[..., :1], zeros_like(x, i32), x)",
        lambda s: s.x[..., :1].scatter_add(-1, torch.zeros_like(s.x).long(), s.x),
    ),
    "cumsum": Case(
        "cumsum(x) + cumsum(x, 1) + cumsum(target > 0.5)",
        lambda s: s.x.cumsum(-1) + s.x.cumsum(1) + (s.target > 0.5).cumsum(-1),
    ),
    "cumsum-nan": _with_holes(
        "cumsum(h) + cumsum(h[..., :1])", lambda h: h.cumsum(-1) + h[..., :1]
    ),
    "one_hot": Case("x * one_hot(label, 8)", lambda s: s.x * functional.one_hot(s.label, WIDTH)),
    "triangles": Case(
        "tril(x) + triu(x * x, 2) + tril(x[..., :1], -1)",
        lambda s: s.x.tril() + (s.x * s.x).triu(2) + s.x[..., :1].tril(-1),
    ),
    "triangles-nan": _with_holes("triu(h, -1)", lambda h: h.triu(-1)),
}


def _einsum(equation: str, operands: str) -> Case:
    """`operands` are `x` and `target`, cut in a way that reads the same in both languages."""
    cuts = {
        "x": lambda s: s.x,
        "target": lambda s: s.target,
        "x[..., :5]": lambda s: s.x[..., :5],
        "x[:, :1]": lambda s: s.x[:, :1],
    }
    return Case(
        f'einsum("{equation}", {operands.replace("|", ", ")})',
        lambda s: torch.einsum(equation, *(cuts[name](s) for name in operands.split("|"))),
    )


def _experts(expression: str, choose: Callable[[Scope], Tensor], each: bool = False) -> Case:
    def forward(s: Scope) -> Tensor:
        x = torch.stack([s.x, s.x.sin()], 2) if each else s.x[:, :, None]
        return (s["weight"][choose(s)] @ x[..., None])[..., 0]

    return Case(
        f'experts({"stack([x, sin(x)], 2)" if each else "x"}, matrices(name = "l"), {expression})',
        forward,
        {"weight": (11, 3, WIDTH)},
        declarations="fn matrices() { param weight: [11, 3, 8] = zeros(); return weight }",
    )


PRODUCTS = {
    "einsum": _einsum("btd,bsd->bst", "x|target"),
    "einsum-three": _einsum("...td,...sd,...se->...te", "x|target|x"),
    "einsum-diagonal": _einsum("btt,btd->bd", "x[..., :5]|target"),
    "einsum-length-1": _einsum("btd,btd->bt", "x[:, :1]|x"),
    "experts": _experts("topk(target, 2)[1]", lambda s: s.target.topk(2)[1]),
    "experts-own-rows": _experts("topk(target, 2)[1]", lambda s: s.target.topk(2)[1], each=True),
    "experts-empty-groups": _experts(
        "0 * label[..., None] + 4", lambda s: 0 * s.label[..., None] + 4
    ),
    "conv1d": Case(
        'conv1d(x, 6, 3, stride = 2, padding = 1, groups = 2, name = "l")',
        lambda s: functional.conv1d(s.x.mT, s["weight"], s["bias"], 2, 1, groups=2).mT,
        {"weight": (6, 4, 3), "bias": (6,)},
    ),
    "conv1d-causal-length-1": Case(
        'conv1d(x[:, :1], 3, 2, padding = "causal", dilation = 2, name = "l")',
        lambda s: (
            functional.conv1d(
                functional.pad(s.x[:, :1].mT, (2, 0)), s["weight"], s["bias"], dilation=2
            ).mT
        ),
        {"weight": (3, WIDTH, 2), "bias": (3,)},
    ),
}

STATISTICS = {
    "var-std": Case(
        "var(x, 1) + std(x, -2, correction = 0) + std(x)",
        lambda s: s.x.var(1) + s.x.std(-2, correction=0) + s.x.std(),
    ),
    "std-of-equals": Case(
        "std(floor(target / 9) * x, -1) + x[..., 0]", lambda s: (0 * s.x).std(-1) + s.x[..., 0]
    ),
    "var-nan-length-1": _with_holes(
        "concat([var(h, -1, true), std(h[..., :1], -1, true)])",
        lambda h: torch.cat([h.var(-1, keepdim=True), h[..., :1].std(-1, keepdim=True)], -1),
    ),
    "any-all-nan": _with_holes(
        "any(h - 1, 1, true) + 2 * all(h - 1, -1, true)",
        lambda h: (h - 1).any(1, True) + 2.0 * (h - 1).all(-1, True),
    ),
    "logsumexp": Case(
        "logsumexp(100 * x) / 100 + logsumexp(x[..., :1])",
        lambda s: (100 * s.x).logsumexp(-1) / 100 + s.x[..., 0],
    ),
    "logsumexp-nan-inf": _with_holes(
        "clip(logsumexp(log(h[..., :2]), -1, true), -9)",
        lambda h: h[..., :2].log().logsumexp(-1, True).clip(-9),
    ),
    "normalize": Case(
        "normalize(x) + normalize(x, 1, 1) + normalize(x, 3) + normalize(x, inf)",
        lambda s: sum(
            functional.normalize(s.x, *each) for each in ((2, -1), (1, 1), (3, -1), (math.inf, -1))
        ),
    ),
    "normalize-zeros-nan": _with_holes(
        "normalize(h[..., :2])", lambda h: functional.normalize(h[..., :2], dim=-1)
    ),
    "rsqrt": Case("rsqrt(x * x + 0.1)", lambda s: (s.x * s.x + 0.1).rsqrt()),
    "softplus": Case(
        "softplus(40 * x) / 40 + softplus(x, 2, 1)",
        lambda s: functional.softplus(40 * s.x) / 40 + functional.softplus(s.x, 2, 1),
    ),
    "logsigmoid": Case("logsigmoid(50 * x) / 50", lambda s: functional.logsigmoid(50 * s.x) / 50),
    "leaky_relu-elu": Case(
        "leaky_relu(x) + elu(50 * x, 2) / 50",
        lambda s: functional.leaky_relu(s.x) + functional.elu(50 * s.x, 2) / 50,
    ),
    "activations-nan": _with_holes(
        "concat([softplus(h), logsigmoid(h), leaky_relu(h), elu(h)])",
        lambda h: torch.cat(
            [
                f(h)
                for f in (
                    functional.softplus,
                    functional.logsigmoid,
                    functional.leaky_relu,
                    functional.elu,
                )
            ],
            -1,
        ),
    ),
}


def _attend(
    s: Scope, window: int = TIME, documents: bool = False, softcap: float = 0, bias: bool = False
) -> Tensor:
    q, k, v = (x.unflatten(-1, (2, -1)).transpose(1, 2) for x in (s.x, s.x.sin(), s.x * s.target))
    scores = q @ k.mT / 2
    scores = softcap * (scores / softcap).tanh() if softcap else scores
    scores = scores + s.x[:, None, :, :TIME] if bias else scores
    seen = torch.ones(TIME, TIME, dtype=torch.bool).tril().triu(1 - window)
    if documents:
        seen = seen & (s.label[:, None, :, None] % 2 == s.label[:, None, None] % 2)
    return (scores.masked_fill(~seen, -math.inf).softmax(-1) @ v).transpose(1, 2).flatten(2)


def _attention(arguments: str, forward: Callable[[Scope], Tensor]) -> Case:
    return Case(f"attention(x, sin(x), x * target, 2, causal = true, {arguments})", forward)


def _rope(scaling: str, speeds: list[float], gain: float = 1) -> Case:
    """`speeds` and `gain` are those of `transformers`, for heads of 8 and a base of 100."""

    def forward(s: Scope) -> Tensor:
        turned = torch.complex(*s.x.chunk(2, -1)) * torch.exp(
            1j * s.label[..., None] * torch.tensor(speeds)
        )
        return gain * torch.cat([turned.real, turned.imag], -1)

    return Case(f"rope(x, 1, 100, label, {scaling})", forward)


ATTENTION = {
    "attention-window": _attention("window = 2", partial(_attend, window=2)),
    "attention-window-1": _attention("window = 1", partial(_attend, window=1)),
    "attention-document": _attention("document = label % 2", partial(_attend, documents=True)),
    "attention-softcap": _attention("softcap = 0.7", partial(_attend, softcap=0.7)),
    "attention-all-changes": _attention(
        "window = 3, document = label % 2, softcap = 0.7, bias = x[:, None, :, :5]",
        partial(_attend, window=3, documents=True, softcap=0.7, bias=True),
    ),
    "rope-positions": _rope('{"rope_type": "default"}', [1, 0.316227766, 0.1, 0.0316227766]),
    "rope-linear": _rope(
        '{"type": "linear", "factor": 4}', [0.25, 0.0790569415, 0.025, 0.00790569415]
    ),
    "rope-llama3": _rope(
        '{"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,'
        ' "original_max_position_embeddings": 48}',
        [1, 0.1701123, 0.0125, 0.0039528473],
    ),
    "rope-yarn": _rope(
        '{"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 256}',
        [1, 0.25693506, 0.0625, 0.013834965],
        1.1386294,
    ),
}


def _weighted(settings: str = "", smoothing: float = 0) -> Case:
    return Case(
        f"cross_entropy(x, where(label == 3, -100, label), {smoothing}, {CLASS_WEIGHTS})",
        lambda s: functional.cross_entropy(
            s.x.mT,
            s.label,
            torch.arange(WIDTH) / 4 + 0.1,
            ignore_index=3,
            label_smoothing=smoothing,
        ),
        objective="minimize y where label != 3",
        recipe=f"optimizer = sgd(1.0); {settings}",
    )


def _penalty(s: Scope) -> Tensor:
    x = s.x if s.x.requires_grad else s.x.clone().requires_grad_()
    y = (functional.layer_norm(x, [WIDTH]).softmax(-1) * x.cumsum(1).tanh()).logsumexp(-1)
    return torch.autograd.grad(y.sum(), x, create_graph=True)[0]


def _table(recipe: str, make: MakeOptimizer, rows: int, sparse: bool = False) -> Case:
    """Of an embedding alone. With many rows, its update is compact."""
    return Case(
        f'embedding(label * label, {rows}, 8, name = "l")',
        lambda s: functional.embedding(s.label * s.label, s["weight"], sparse=sparse),
        {"weight": (rows, WIDTH)},
        recipe=f"optimizer = {recipe}",
        optimizer=make,
        steps=6,
    )


LAZY = "adamw(0.05, eps = 1e-3, decay = 0, lazy = true)"

TRAINING = {
    "cross_entropy-weighted": _weighted(),
    "cross_entropy-weighted-smoothed": _weighted(smoothing=0.2),
    "cross_entropy-weighted-split": _weighted("replicas = 2; micro_batch = 1"),
    "cross_entropy-weighted-soft": Case(
        f"cross_entropy(x, softmax(target), {CLASS_WEIGHTS})",
        lambda s: functional.cross_entropy(
            s.x.mT, s.target.softmax(-1).mT, torch.arange(WIDTH) / 4 + 0.1
        ),
        objective="minimize y",
    ),
    "grad": Case(
        "grad(logsumexp(softmax(layer_norm(x, affine = false)) * tanh(cumsum(x, 1))), x)", _penalty
    ),
    "gradient": Case(
        "rounded(x) * x",
        lambda s: (s.x + (s.x.floor() - s.x).detach()) * s.x,
        declarations="fn rounded(x) { return floor(x) }\ngradient rounded(x, y, dy) { return dy }",
    ),
    "adagrad": _table("adagrad(0.1)", partial(optim.Adagrad, lr=0.1), 50),
    "adagrad-compact": _table("adagrad(0.1)", partial(optim.Adagrad, lr=0.1), 500),
    "adamw-lazy": _table(LAZY, partial(optim.SparseAdam, lr=0.05, eps=1e-3), 50, sparse=True),
    "adamw-lazy-compact": _table(
        LAZY, partial(optim.SparseAdam, lr=0.05, eps=1e-3), 500, sparse=True
    ),
    "adamw-lazy-compact-split": _table(
        f"{LAZY}; replicas = 2; micro_batch = 1",
        partial(optim.SparseAdam, lr=0.05, eps=1e-3),
        500,
        sparse=True,
    ),
}

FUNCTION_CASES = ORDER | PRODUCTS | STATISTICS | ATTENTION | TRAINING

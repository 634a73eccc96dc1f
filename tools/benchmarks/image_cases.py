"""The layers over images, each beside its PyTorch equivalent."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.case import Case, Scope

CHANNELS = 4
IMAGES = "stack([x, x * x, target * x, x[:, ::-1] + target], -1)"


def _case(call: str, layer: Callable[..., Tensor], **weights: tuple[int, ...]) -> Case:
    """`call` takes images of [5, 8, 4]; `layer` takes them channels first, then the weights."""

    def forward(s: Scope) -> Tensor:
        images = torch.stack([s.x, s.x * s.x, s.target * s.x, s.x.flip(1) + s.target], 1)
        return layer(images, **{name: s[name] for name in weights}).permute(0, 2, 3, 1)

    return Case(f'{IMAGES} |> {call[:-1]}, name = "l")', forward, weights)


IMAGE_CASES = {
    "conv2d": _case(
        "conv2d(5, 3, stride = 2, padding = 1)",
        partial(functional.conv2d, stride=2, padding=1),
        weight=(5, CHANNELS, 3, 3),
        bias=(5,),
    ),
    "conv2d-same-grouped": _case(
        'conv2d(6, [2, 3], padding = "same", dilation = [3, 2], groups = 2, bias = false)',
        partial(functional.conv2d, padding="same", dilation=(3, 2), groups=2),
        weight=(6, 2, 2, 3),
    ),
    "conv2d-depthwise": _case(
        "conv2d(8, 3, [1, 2], 1, groups = 4, bias = false)",
        partial(functional.conv2d, stride=(1, 2), padding=1, groups=4),
        weight=(8, 1, 3, 3),
    ),
    "conv_transpose2d": _case(
        "conv_transpose2d(6, 3, 2, 1, [1, 0], groups = 2)",
        partial(functional.conv_transpose2d, stride=2, padding=1, output_padding=(1, 0), groups=2),
        weight=(CHANNELS, 3, 3, 3),
        bias=(6,),
    ),
    "conv_transpose2d-dilated": _case(
        "conv_transpose2d(3, 2, [1, 2], output_padding = 2, bias = false, dilation = 3)",
        partial(functional.conv_transpose2d, stride=(1, 2), output_padding=2, dilation=3),
        weight=(CHANNELS, 3, 2, 2),
    ),
    "max_pool": _case(
        "max_pool(3, 2, 1)", partial(functional.max_pool2d, kernel_size=3, stride=2, padding=1)
    ),
    "max_pool-ceil": _case(
        "max_pool(2, padding = 1, dilation = [1, 2], ceil_mode = true)",
        partial(functional.max_pool2d, kernel_size=2, padding=1, dilation=(1, 2), ceil_mode=True),
    ),
    "avg_pool": _case("avg_pool(2)", partial(functional.avg_pool2d, kernel_size=2)),
    "avg_pool-ceil": _case(
        "avg_pool(3, 2, 1, true)", lambda x: functional.avg_pool2d(x, 3, 2, 1, True)
    ),
    "avg_pool-unpadded": _case(
        "avg_pool(3, 2, 1, true, false)", lambda x: functional.avg_pool2d(x, 3, 2, 1, True, False)
    ),
    "upsample": _case("upsample([2, 1.5])", partial(functional.interpolate, scale_factor=(2, 1.5))),
    "upsample-bilinear": _case(
        'upsample([1.5, 2], "bilinear")',
        partial(functional.interpolate, scale_factor=(1.5, 2), mode="bilinear"),
    ),
    "upsample-corners": _case(
        'upsample(size = [7, 5], mode = "bilinear", align_corners = true)',
        partial(functional.interpolate, size=(7, 5), mode="bilinear", align_corners=True),
    ),
    "group_norm": _case(
        "group_norm(2)",
        partial(functional.group_norm, num_groups=2),
        weight=(CHANNELS,),
        bias=(CHANNELS,),
    ),
}

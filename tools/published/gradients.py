"""Holds Ingot's f32 gradients and PyTorch's against PyTorch's f64 ones."""

import math
from collections.abc import Mapping

import torch

from published.session import Session

# Two sums of the same f32 terms in different orders err by about as much, not equally.
ALLOWED_RATIO = 4

Tensors = Mapping[str, torch.Tensor]


def differentiate(loss: torch.Tensor, module: torch.nn.Module) -> Tensors:
    names, parameters = zip(*module.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))


def relative_errors(found: Tensors, exact: Tensors) -> tuple[float, float]:
    """The L2 error of the whole gradient, and that of its worst tensor."""
    errors = [float((found[name].double() - exact[name]).norm()) for name in exact]
    sizes = [float(tensor.norm()) for tensor in exact.values()]
    worst = max(error / size for error, size in zip(errors, sizes, strict=True))
    return math.hypot(*errors) / math.hypot(*sizes), worst


def report_gradients(session: Session, ours: Tensors, single: Tensors, double: Tensors) -> None:
    for what, our_error, their_error in zip(
        ("gradient", "worst tensor of it"),
        relative_errors(ours, double),
        relative_errors(single, double),
        strict=True,
    ):
        figures = f"{our_error:.1e} from f64; PyTorch's f32 is {their_error:.1e}"
        session.report(our_error <= ALLOWED_RATIO * their_error, what, figures)

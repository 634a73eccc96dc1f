"""A training step in PyTorch."""

from collections.abc import Callable, Sequence
from functools import partial

import torch

from benchmarks import torch_models
from benchmarks.workloads import Cnn, Gpt, Llama, Lstm, Mlp, Model, Recipe, ResNet, is_state

Loss = Callable[..., torch.Tensor]
Batch = tuple[torch.Tensor, torch.Tensor]
Update = Callable[[int, Batch], torch.Tensor]


class Bound(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A function with its weights, in the form that DDP and FSDP wrap."""

    def __init__(self, function: Loss, weights: torch_models.Weights) -> None:
        super().__init__()
        self.function, self.names = function, list(weights)
        for number, weight in enumerate(weights.values()):
            self.register_parameter(str(number), weight)

    def forward(self, *arguments: object) -> torch.Tensor:
        weights = {name: getattr(self, str(number)) for number, name in enumerate(self.names)}
        return self.function(weights, *arguments)


def _bind(loss: Loss, weights: torch_models.Weights) -> Loss:
    """Among replicas, the backward pass of the result also averages the gradients."""
    if not torch.distributed.is_initialized():
        return partial(loss, weights)
    shared: Loss = torch.nn.parallel.DistributedDataParallel(
        Bound(loss, weights), gradient_as_bucket_view=True
    )
    return shared


def choose_loss(model: Model) -> Loss:
    match model:
        case Mlp():
            return torch_models.mlp_loss
        case Cnn():
            return torch_models.cnn_loss
        case ResNet():
            return partial(torch_models.resnet_loss, model)
        case Gpt():
            return partial(torch_models.gpt_loss, model)
        case Llama():
            return partial(torch_models.llama_loss, model)
        case Lstm():
            return partial(torch_models.lstm_loss, torch_models.lstm_layers(model)["lstm"])


def make_update(model: Model, steps: int, loss: Loss, tensors: torch_models.Weights) -> Update:
    """A step on a given batch, by the model file's recipe. It gives the loss."""
    state = {name: value for name, value in tensors.items() if is_state(name)}
    weights = {name: torch.nn.Parameter(w) for name, w in tensors.items() if name not in state}
    objective = _bind(lambda weights, *batch: loss(weights | state, *batch), weights)
    return follow_recipe(model.recipe, steps, objective, list(weights.values()))


def follow_recipe(
    recipe: Recipe, steps: int, objective: Loss, weights: Sequence[torch.Tensor]
) -> Update:
    by_decay: dict[float, list[torch.Tensor]] = {}
    for weight in weights:
        by_decay.setdefault(recipe.decay_of(weight.dim()), []).append(weight)
    groups = [{"params": each, "weight_decay": decay} for decay, each in by_decay.items()]
    optimizer = torch.optim.AdamW(groups, betas=recipe.betas, fused=True)

    def update(number: int, batch: Batch) -> torch.Tensor:
        value = objective(*batch)
        value.backward()
        if recipe.clip:
            torch.nn.utils.clip_grad_norm_(weights, recipe.clip, foreach=True)
        for group in optimizer.param_groups:
            group["lr"] = recipe.rate_at(number, steps)
        optimizer.step()
        optimizer.zero_grad()
        return value.detach()

    return update


def use_threads(threads: int | None) -> None:
    # As Ingot does. Threads inherit the mode, so it is set before they start.
    torch.set_flush_denormal(True)
    if threads:
        torch.set_num_threads(threads)

"""A training step in JAX: one jitted function, which updates its arguments in place."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
from jax import Array
from jax import numpy as jnp

from benchmarks.jax_models import Tensors, choose_loss
from benchmarks.workloads import Model, Recipe, is_state

ADAM_EPS = 1e-8

# The weights, the running statistics, and AdamW's two moments.
Training = tuple[Tensors, Tensors, Tensors, Tensors]


def _clip(gradients: Tensors, limit: float) -> Tensors:
    norm = jnp.sqrt(sum(jnp.vdot(each, each) for each in gradients.values()))
    scale = jnp.minimum(1, limit / (norm + 1e-6))
    return {name: scale * each for name, each in gradients.items()}


def _adamw(
    recipe: Recipe, training: Training, gradients: Tensors, rate: Array, count: Array
) -> Training:
    weights, state, means, squares = (dict(part) for part in training)
    first, second = recipe.betas
    step_size, correction = rate / (1 - first**count), 1 / (1 - second**count)
    for name, gradient in gradients.items():
        means[name] = first * means[name] + (1 - first) * gradient
        squares[name] = second * squares[name] + (1 - second) * gradient * gradient
        change = step_size * means[name] / (jnp.sqrt(squares[name] * correction) + ADAM_EPS)
        weights[name] = weights[name] * (1 - rate * recipe.decay_of(gradient.ndim)) - change
    return weights, state, means, squares


def make_update(model: Model, steps: int, arrays: Mapping[str, Any]) -> Callable[..., float]:
    """Gives `update(number, inputs, labels)`, which returns the loss once all the step is done."""
    recipe, loss = model.recipe, choose_loss(model)

    @partial(jax.jit, donate_argnums=0)  # type: ignore[misc, untyped-decorator, unused-ignore]
    def step(
        training: Training, rate: Array, count: Array, *batch: Array
    ) -> tuple[Training, Array]:
        weights, state, means, squares = training
        differentiate = jax.value_and_grad(lambda w: loss(w | state, *batch), has_aux=True)
        (value, updated), gradients = differentiate(weights)
        if recipe.clip:
            gradients = _clip(gradients, recipe.clip)
        return _adamw(recipe, (weights, updated, means, squares), gradients, rate, count), value

    weights: Tensors = {}
    state: Tensors = {}
    for name, array in arrays.items():
        laid_out = array.transpose(2, 3, 1, 0) if array.ndim == 4 else array
        (state if is_state(name) else weights)[name] = jnp.array(laid_out)
    zeros = partial(jax.tree.map, jnp.zeros_like, weights)
    training = (weights, state, zeros(), zeros())

    def update(number: int, *batch: Any) -> float:
        nonlocal training
        training, value = step(training, recipe.rate_at(number, steps), number + 1.0, *batch)
        # All results of one call become ready together.
        return float(value)

    return update

"""The benchmark's models in JAX, as functions of tensors with Ingot's names.

Convolutions' weights are [rows, columns, inputs, outputs], which XLA prefers on a CPU. A loss
also gives the new running statistics, if its model has any.
"""

from collections.abc import Callable
from functools import partial

import jax
from jax import Array, lax
from jax import numpy as jnp

from benchmarks.workloads import Cnn, Gpt, Llama, Lstm, Mlp, Model, ResNet

Tensors = dict[str, Array]
Loss = Callable[[Tensors, Array, Array], tuple[Array, Tensors]]

NORM_EPS, MOMENTUM = 1e-5, 0.1


def _linear(tensors: Tensors, name: str, x: Array) -> Array:
    return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]


def _cross_entropy(logits: Array, labels: Array) -> Array:
    chosen = jnp.take_along_axis(logits, labels[..., None], axis=-1)[..., 0]
    return jnp.mean(jax.nn.logsumexp(logits, axis=-1) - chosen)


def _standardize(tensors: Tensors, name: str, x: Array, mean: Array, variance: Array) -> Array:
    scale = lax.rsqrt(variance + NORM_EPS) * tensors[f"{name}.weight"]
    return (x - mean) * scale + tensors[f"{name}.bias"]


def _layer_norm(tensors: Tensors, name: str, x: Array) -> Array:
    return _standardize(tensors, name, x, x.mean(-1, keepdims=True), x.var(-1, keepdims=True))


def _convolve(
    tensors: Tensors, state: Tensors, name: str, norm: str, x: Array, stride: int = 1
) -> Array:
    """A convolution and its batch_norm, whose new statistics go to `state`."""
    weight = tensors[f"{name}.weight"]
    padding = [(len(weight) // 2,) * 2] * 2
    x = lax.conv_general_dilated(
        x, weight, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    mean, variance, count = x.mean((0, 1, 2)), x.var((0, 1, 2)), x.size // x.shape[-1]
    for part, value in (("mean", mean), ("var", variance * count / (count - 1))):
        key = f"{norm}.running_{part}"
        state[key] = (1 - MOMENTUM) * tensors[key] + MOMENTUM * value
    return _standardize(tensors, norm, x, mean, variance)


def _split_heads(x: Array, size: int) -> Array:
    return x.reshape(*x.shape[:2], -1, size)


def _attention(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(*q.shape[:2], -1)


def _mlp_loss(tensors: Tensors, images: Array, labels: Array) -> tuple[Array, Tensors]:
    x = (images / 255).reshape(len(images), -1)
    for name in ("fc1", "fc2"):
        x = jax.nn.relu(_linear(tensors, name, x))
    return _cross_entropy(_linear(tensors, "head", x), labels), {}


def _cnn_loss(tensors: Tensors, images: Array, labels: Array) -> tuple[Array, Tensors]:
    state: Tensors = {}
    x = (images / 255)[..., None]
    for i in (1, 2):
        x = jax.nn.relu(_convolve(tensors, state, f"conv{i}", f"bn{i}", x))
        batch, rows, columns, channels = x.shape
        # On a CPU the gradient of this is faster than that of reduce_window.
        x = x.reshape(batch, rows // 2, 2, columns // 2, 2, channels).max((2, 4))
    x = jax.nn.relu(_linear(tensors, "fc", x.reshape(len(x), -1)))
    return _cross_entropy(_linear(tensors, "head", x), labels), state


def _resnet_loss(
    net: ResNet, tensors: Tensors, images: Array, labels: Array
) -> tuple[Array, Tensors]:
    state: Tensors = {}
    convolve = partial(_convolve, tensors, state)
    x = (images / 255 - jnp.array(net.mean)) / jnp.array(net.deviation)
    x = jax.nn.relu(convolve("conv1", "bn1", x, 2))
    padding = [(0, 0), (1, 1), (1, 1), (0, 0)]
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
    for block in net.blocks():
        name = block.name
        y = jax.nn.relu(convolve(f"{name}.conv1", f"{name}.bn1", x, block.stride))
        y = convolve(f"{name}.conv2", f"{name}.bn2", y)
        if block.stride > 1:
            x = convolve(f"{name}.downsample.0", f"{name}.downsample.1", x, block.stride)
        x = jax.nn.relu(x + y)
    return _cross_entropy(_linear(tensors, "fc", x.mean((1, 2))), labels), state


def _gpt_loss(gpt: Gpt, tensors: Tensors, tokens: Array, targets: Array) -> tuple[Array, Tensors]:
    x = tensors["wte"][tokens] + tensors["wpe"]
    for i in range(gpt.depth):
        qkv = _linear(tensors, f"h.{i}.qkv", _layer_norm(tensors, f"h.{i}.ln_1", x))
        q, k, v = (_split_heads(part, gpt.width // gpt.heads) for part in jnp.split(qkv, 3, -1))
        x = x + _linear(tensors, f"h.{i}.proj", _attention(q, k, v))
        hidden = _linear(tensors, f"h.{i}.up", _layer_norm(tensors, f"h.{i}.ln_2", x))
        x = x + _linear(tensors, f"h.{i}.down", jax.nn.gelu(hidden, approximate=True))
    return _cross_entropy(_layer_norm(tensors, "ln_f", x) @ tensors["wte"].T, targets), {}


def _llama_loss(
    llama: Llama, tensors: Tensors, tokens: Array, targets: Array
) -> tuple[Array, Tensors]:
    size = llama.width // llama.heads
    frequencies = 1 / llama.rope_base ** (jnp.arange(0, size, 2) / size)
    angles = jnp.arange(llama.context)[:, None, None] * frequencies
    cos, sin = jnp.cos(angles), jnp.sin(angles)

    def rotate(x: Array) -> Array:
        a, b = jnp.split(x, 2, -1)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    def dense(name: str, x: Array) -> Array:
        return x @ tensors[f"model.{name}.weight"].T

    def norm(name: str, x: Array) -> Array:
        scale = lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + llama.norm_eps)
        return x * scale * tensors[f"model.{name}.weight"]

    x = tensors["model.embed_tokens.weight"][tokens]
    for i in range(llama.depth):
        layer = f"layers.{i}"
        y = norm(f"{layer}.input_layernorm", x)
        q, k, v = (_split_heads(dense(f"{layer}.self_attn.{p}_proj", y), size) for p in "qkv")
        x = x + dense(f"{layer}.self_attn.o_proj", _attention(rotate(q), rotate(k), v))
        y = norm(f"{layer}.post_attention_layernorm", x)
        gate, up = (dense(f"{layer}.mlp.{part}_proj", y) for part in ("gate", "up"))
        x = x + dense(f"{layer}.mlp.down_proj", jax.nn.silu(gate) * up)
    return _cross_entropy(dense("embed_tokens", norm("norm", x)), targets), {}


def _lstm_loss(tensors: Tensors, tokens: Array, targets: Array) -> tuple[Array, Tensors]:
    def turn(carry: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
        h, cell = carry
        enter, keep, new, leave = jnp.split(x + h @ tensors["lstm.weight_hh_l0"].T, 4, axis=-1)
        cell = jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(enter) * jnp.tanh(new)
        h = jax.nn.sigmoid(leave) * jnp.tanh(cell)
        return (h, cell), h

    x = tensors["embed.weight"][tokens.T]
    bias = tensors["lstm.bias_ih_l0"] + tensors["lstm.bias_hh_l0"]
    start = jnp.zeros_like(x[0])
    _, states = lax.scan(turn, (start, start), x @ tensors["lstm.weight_ih_l0"].T + bias)
    return _cross_entropy(_linear(tensors, "head", states), targets.T), {}


def choose_loss(model: Model) -> Loss:
    match model:
        case Mlp():
            return _mlp_loss
        case Cnn():
            return _cnn_loss
        case ResNet():
            return partial(_resnet_loss, model)
        case Gpt():
            return partial(_gpt_loss, model)
        case Llama():
            return partial(_llama_loss, model)
        case Lstm():
            return _lstm_loss

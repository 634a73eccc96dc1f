"""The shipped networks in NumPy and f64, under their publishers' names.

Each takes `w(name, *shape)`, which gives a weight, and returns the logits.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def attend(q, k, v, heads, allowed):
    """One head at a time. `allowed` is [batch, queries, keys], or broadcasts to that."""
    size = q.shape[-1] // heads
    kv_heads = k.shape[-1] // size
    keys, values = np.split(k, kv_heads, -1), np.split(v, kv_heads, -1)
    results = []
    for head, query in enumerate(np.split(q, heads, -1)):
        shared = head * kv_heads // heads
        scores = np.where(allowed, query @ keys[shared].swapaxes(1, 2) / size**0.5, -1e30)
        results.append((softmax(scores) * allowed) @ values[shared])
    return np.concatenate(results, -1)


def rotate(x, heads, base):
    """A head's halves are the real and imaginary parts of numbers that turn with time."""
    real, imaginary = np.split(x.reshape(*x.shape[:2], heads, -1), 2, -1)
    speeds = base ** -np.linspace(0, 1, real.shape[-1], endpoint=False)
    turned = (real + 1j * imaginary) * np.exp(1j * np.arange(x.shape[1])[:, None, None] * speeds)
    return np.concatenate([turned.real, turned.imag], -1).reshape(x.shape)


def gpt2(w, tokens):
    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w(f"{name}.weight", 12) + w(f"{name}.bias", 12)

    def dense(x, name, features):
        return x @ w(f"{name}.weight", x.shape[-1], features) + w(f"{name}.bias", features)

    time = tokens.shape[1]
    x = w("wte.weight", 23, 12)[tokens] + w("wpe.weight", 9, 12)[:time]
    for h in "h.0", "h.1":
        q, k, v = np.split(dense(norm(x, f"{h}.ln_1"), f"{h}.attn.c_attn", 36), 3, -1)
        x = x + dense(attend(q, k, v, 3, np.tri(time)), f"{h}.attn.c_proj", 12)
        y = dense(norm(x, f"{h}.ln_2"), f"{h}.mlp.c_fc", 48)
        y = y / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y**3)))
        x = x + dense(y, f"{h}.mlp.c_proj", 12)
    return norm(x, "ln_f") @ w("wte.weight", 23, 12).T


def llama(w, tokens, tied=False, rank=0):
    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w(f"{name}.weight", 24)

    def dense(x, name, features):
        weight = w(f"{name}.weight", features, x.shape[-1])
        if rank and "self_attn" in name:
            down = w(f"{name}.lora_A.weight", rank, x.shape[-1])
            weight = weight + 0.5 * w(f"{name}.lora_B.weight", features, rank) @ down
        return x @ weight.T

    embeddings = w("model.embed_tokens.weight", 23, 24)
    x = embeddings[tokens]
    for h in "model.layers.0", "model.layers.1":
        y = norm(x, f"{h}.input_layernorm")
        q = rotate(dense(y, f"{h}.self_attn.q_proj", 24), 6, 1e5)
        k = rotate(dense(y, f"{h}.self_attn.k_proj", 8), 2, 1e5)
        v = dense(y, f"{h}.self_attn.v_proj", 8)
        x = x + dense(attend(q, k, v, 6, np.tri(x.shape[1])), f"{h}.self_attn.o_proj", 24)
        y = norm(x, f"{h}.post_attention_layernorm")
        gate, up = dense(y, f"{h}.mlp.gate_proj", 40), dense(y, f"{h}.mlp.up_proj", 40)
        x = x + dense(gate / (1 + np.exp(-gate)) * up, f"{h}.mlp.down_proj", 24)
    x = norm(x, "model.norm")
    return dense(x, "lm_head", 23) if not tied else x @ embeddings.T


def lora(w, tokens):
    return llama(lambda name, *shape: w(f"base_model.model.{name}", *shape), tokens, True, 4)


def masked(w, tokens):
    """See masked.ingot."""
    x = w("embed.weight", 23, 8)[tokens]
    q = rotate(x[:, -5:] @ w("q.weight", 16, 8).T, 4, 100)
    k = rotate(x @ w("k.weight", 8, 8).T, 2, 100)
    allowed = (tokens[:, None, :] > 18) & (np.arange(5) != 3)[:, None]
    return attend(q, k, x @ w("v.weight", 8, 8).T, 4, allowed) @ w("head.weight", 23, 16).T


def resnet(w, images, training=True):
    def windows(x, kernel, stride, fill):
        margin = (kernel // 2, kernel // 2)
        padded = np.pad(x, [(0, 0), margin, margin, (0, 0)], constant_values=fill)
        return sliding_window_view(padded, (kernel, kernel), (1, 2))[:, ::stride, ::stride]

    def conv_norm(x, conv, norm, features, kernel, stride):
        weight = w(f"{conv}.weight", features, x.shape[-1], kernel, kernel)
        x = np.tensordot(windows(x, kernel, stride, 0), weight, ([3, 4, 5], [1, 2, 3]))
        mean, variance = w(f"{norm}.running_mean", features), w(f"{norm}.running_var", features)
        if training:
            mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
        x = (x - mean) / np.sqrt(variance + 1e-5)
        return x * w(f"{norm}.weight", features) + w(f"{norm}.bias", features)

    x = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = windows(conv_norm(x, "conv1", "bn1", 4, 7, 2).clip(0), 3, 2, -np.inf).max((4, 5))
    for h, features, stride in ("layer1.0", 4, 1), ("layer2.0", 8, 2), ("layer2.1", 8, 1):
        y = conv_norm(x, f"{h}.conv1", f"{h}.bn1", features, 3, stride).clip(0)
        y = conv_norm(y, f"{h}.conv2", f"{h}.bn2", features, 3, 1)
        if stride > 1:
            x = conv_norm(x, f"{h}.downsample.0", f"{h}.downsample.1", features, 1, stride)
        x = (x + y).clip(0)
    return x.mean((1, 2)) @ w("fc.weight", 3, 8).T + w("fc.bias", 3)

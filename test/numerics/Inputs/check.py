"""Holds single steps to values that are worked out here, in f64.

Usage: check.py TARGET CHECK..., in an empty folder. CUDA needs the simulator.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import decode, load_doubles, stored

TARGET = sys.argv[1]
# One step replaces each parameter with its gradient, and `record` keeps a forward value.
FRAME = """
input x: f32{shape}
data train {{ x = npy("x.npy"); shuffle = false }}
optimizer reveal(weight, grad) {{ return grad }}
fn record(value) {{ state seen: value.shape = zeros(); seen <- cast(value, f32) }}
{declarations}
model {{
{body}
}}
train {{ batch = {batch}; steps = 1; optimizer = reveal() }}
"""


def attempt(body, x, *flags, declarations="", **settings):
    x = np.array(x, np.float32)
    np.save("x.npy", x)
    Path("m.ingot").write_text(
        FRAME.format(shape=list(x.shape[1:]), batch=len(x), declarations=declarations, body=body)
    )
    command = ["ingot", "train", "m.ingot", "--target", TARGET, "--out", "run", *flags]
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["rm", "-rf", "run"], check=True)
    return subprocess.run(command + defines, capture_output=True, text=True)


def train(*arguments, **settings):
    done = attempt(*arguments, **settings)
    assert done.returncode == 0, done.stderr
    tensors = load_doubles("run/weights.safetensors")
    return {name.removesuffix(".seen"): value for name, value in tensors.items()}


def evaluate(expressions, x, before="", **settings):
    """The value of each expression, all in one model."""
    lines = [f'record({each}, name = "v{i}")' for i, each in enumerate(expressions)]
    body = "\n".join([before, *lines, "param w: [] = 0; minimize w"])
    got = train(body, x, **settings)
    return {each: got[f"v{i}"] for i, each in enumerate(expressions)}


def logged(field):
    return [json.loads(line)[field] for line in Path("run/metrics.jsonl").read_text().splitlines()]


def rounded(values, kind):
    values = np.array(values, np.float32)
    if kind == "f16":
        return values.astype(np.float16).astype(float)
    bits = values.view(np.uint32)
    return ((bits + (bits >> 16 & 1) + 0x7FFF) & 0xFFFF0000).view(np.float32).astype(float)


def check_derivatives():
    """A matmul that adds nothing to a gradient changes nothing in it, though it rounds."""
    cases = {
        "softmax": ("softmax(z)", "-log(p[:, 1])", [1, -1]),
        "sigmoid": ("sigmoid(z * 0.35)", "-log(1 - p[:, 0])", [0.35 / (1 + np.exp(-7)), 0]),
        "tanh": ("tanh(z * 0.2)", "-log(1 - p[:, 0])", [0.2 * (1 + np.tanh(4)), 0]),
        # Both results round to 0 in f16.
        "relu": ("relu(z * 1e-9 + 1e-8)", "log(p[:, 0])", [1 / 30, 0]),
        "reshaped": ("reshape(softmax(z[:, None]), [1, 2])", "-log(p[:, 1])", [1, -1]),
    }
    body = ""
    for name, (squashed, loss, _) in cases.items():
        body += f"param {name}_b: [2] = zeros(); param {name}_w: [2, 2] = zeros()\n"
        body += f"z = x + {name}_b; p = {squashed}; minimize {loss}; minimize p @ {name}_w\n"
    for precision in "bf16", "f16":
        got = train(body, [[20, 0]], precision=precision, loss_scale="none")
        for name, (_, _, gradient) in cases.items():
            # 1 - p is above 2^-11, so in f32 it keeps 13 bits.
            assert_allclose(got[f"{name}_b"], gradient, rtol=2.0**-12, err_msg=name)


def check_users():
    """A loss reads a matmul's result in f32, though a metric or another matmul rounds it."""
    body = """
      param u: [2, 2] = zeros(); param w: [2, 2] = zeros()
      param first: [2] = 1000.25; param second: [2] = 1000.25
      p, q = x @ u + first, 2 * (x @ u + second)
      minimize sum((p - 1000) ** 2, 1); metric spread = softmax(p)
      minimize sum((q - 2000) ** 2, 1); minimize q @ w"""
    for precision in "bf16", "f16":
        got = train(body, [[1, 1]], precision=precision, loss_scale="none")
        assert (list(got["first"]), list(got["second"])) == ([0.5, 0.5], [2, 2]), precision


def check_scalars():
    """A number or a scalar beside a 16-bit tensor is not rounded, but the result is."""
    x = np.array([[0, 0.001, 0.1, 0.5, 1000, 2049, 3000, 19000]])
    expressions = ["low * 1e5", "1e5 * low", "low * 100000", "low * big", "low * 0.3", "low * 0.5"]
    expressions += ["high * 1e-8", "high / 1e5", "high / big", "high / count", "1e5 / high"]
    expressions += ["high - 65530", "1e5 // high"]
    for kind in "f16", "bf16":
        before = f"low, high = split(cast(x, {kind}), 2); count = tensor(100000)"
        low, high = np.split(rounded(x, kind), 2, 1)
        names = {"low": low, "high": high, "big": 1e5, "count": 1e5}
        for each, got in evaluate(expressions, x, before, declarations="option big = 1e5").items():
            assert_array_equal(got, rounded(eval(each, names), kind), each)

    # A comparison rounds the number, and a scalar's gradient is summed in f32.
    body = """
      h = cast(x, f16); record(h == 0.1, name = "equal")
      param s: [] = 1; minimize sum(cast(h * s, f32), 1)"""
    got = train(body, [[0.1, 60000, 60000]])
    assert_array_equal(got["equal"], [[1, 0, 0]])
    assert_allclose(got["s"], 120000.1, rtol=2.0**-22)


def check_overflow():
    """No step within a library function overflows 16 bits, and none draws a 1."""
    pixels = 30000 + 32 * np.arange(18.0).reshape(2, 3, 3, 1)
    whole, padded = "avg_pool(h, 3)", "avg_pool(h, 3, 1, 1, count_include_pad = false)[:, 0, 0]"
    draws = [f"max(rand_like(zeros([100000], {kind})))" for kind in ("f16", "bf16")]
    got = evaluate([whole, padded, *draws], pixels, "h = cast(x, f16)")
    assert_array_equal(got[whole].ravel(), rounded(pixels.mean((1, 2, 3)), "f16"))
    assert_array_equal(got[padded].ravel(), rounded(pixels[:, :2, :2].mean((1, 2, 3)), "f16"))
    assert [got[each] for each in draws] == [1 - 2.0**-11, 1 - 2.0**-8]

    body = "param b: [1] = zeros(); minimize b + abs(batch_norm(cast(x, f16), affine = false))"
    train(body, [[-1000], [1000]])
    assert_allclose(logged("loss"), 1)

    body = "param b: [2] = zeros(); minimize sum(gelu(cast(x + b, f16), approximate = true), 1)"
    assert_array_equal(train(body, [[2000, -2000]])["b"], [1, 0])


def check_subnormals():
    """Numbers below 1.2e-38 count where a model can tell them from 0."""
    body = "param z: [4] = zeros(); minimize -log_softmax(z + log(x + 1e-45))[:, 0]"
    assert_allclose(train(body, [[0, 0, 0, 0]])["z"], [-0.75, 0.25, 0.25, 0.25], rtol=1e-6)
    # The logits are near -103, where f32 has steps of 2^-17.
    assert_allclose(logged("loss"), np.log(4), atol=2.0**-17)

    tiny = float(np.float32(1e-40))
    stated = {
        "log(x + 1e-45)": -149 * np.log(2),
        "x / (x + 1e-40)": 0,
        "log(clip(x, min = 1e-40))": np.log(tiny),
        "sqrt(x + 1e-40)": np.sqrt(tiny),
    }
    # These state no such number, so each is alone in its model.
    found = [
        {"log(sigmoid(x - 88))": -88},
        {"log(exp(x - 90))": -90},
        {"log(softmax(concat([x, x - 90])))[:, 1]": -90},
        {"log(x + guard)": np.log(tiny)},
    ]
    for cases in stated, *found:
        for expression, got in evaluate(cases, [[0]], declarations="option guard = 1e-40").items():
            assert_allclose(got, cases[expression], rtol=1e-6, err_msg=expression)

    # The search for a NaN's cause computes as the step did.
    body = "param w: [] = 0; minimize w + sqrt(log(x + 1e-45) + 100)"
    assert "`sqrt` makes NaN" in attempt(body, [0], "--find-nan").stdout

    # Enough for several threads. The gradient is computed within the update's kernels.
    body = "param z: [200000] = zeros(); minimize sum(log(z + x + 1e-38), 1) * 1e-36"
    assert_allclose(train(body, [[0]], "--threads", "3")["z"], 100, rtol=1e-6)

    # The update can tell as well: no gradient, over an epsilon, moves nothing.
    body = "param w: [2] = ones(); minimize sum(w * x, 1)"
    assert_allclose(train(body, [[0, 1]], optimizer="adam(0.5, eps = 1e-40)")["w"], [1, 0.5], 1e-6)

    # Where only the model can, a decaying moment still ends at 0.
    body = "param w: [] = 0; minimize w * x + 0 * log(x + 1e-45)"
    train(body, [1] + [0] * 130, optimizer="sgd(1, momentum = 0.5)", batch=1, steps=131)
    (moment,) = (v for k, v in stored("run/checkpoint.ckpt", 16).items() if "momentum" in k)
    assert decode(*moment) == 0


def check_schedules():
    """The rate reaches its peak and never passes it."""
    body, option = "param b: [] = 0; minimize x - b", "option warm = 2"
    peak = np.float32(0.001)
    for warmup, steps, flags, updates in (
        ("1.5", 6, [], 1.5),
        ("warm", 6, ["--set", "warm=2.25"], 2.25),
        ("0.03 * steps", 5, [], 0.15),
        ("0.03 * steps", 50, [], 1.5),
        ("11", 12, [], 11),
    ):
        optimizer = f"sgd(cosine(0.001, warmup = {warmup}, floor = 0.0003))"
        flags = "--steps", str(steps), *flags
        train(body, [0], *flags, declarations=option, optimizer=optimizer)
        step = np.arange(steps)
        fall = 0.0003 + 0.0007 * (1 + np.cos(np.pi * (step - updates) / (steps - updates))) / 2
        rise = 0.001 * np.minimum((step + 1) / updates, 1)
        assert_allclose(logged("rate"), np.where(step < updates, rise, fall), rtol=1e-6)
        assert np.float32(logged("rate")).max() <= peak, warmup


def check_norm():
    """The error tells a gradient that is too large from one that is not finite."""
    body = "param v: [] = 0; param w: [2048] = zeros(); minimize sum(w * x, 1) + v * x[:, 0]"
    too_large = "step 1: the gradient is finite but too large"
    splits = [{}] if TARGET != "cpu" else [{}, {"replicas": 2, "shard": "true"}]
    for split in splits:
        for first, last, message in (
            (0, 1e20, too_large),
            # Each parameter's own sum is finite.
            (1.5e19, 0, too_large),
            (1e20, np.inf, "step 1: the gradient is not finite for 'w'"),
        ):
            done = attempt(body, [[first, *[0] * 2046, last]] * 2, clip=1, **split)
            assert done.returncode == 1 and message in done.stderr, done.stderr
            assert ("scale the data or the loss" in done.stderr) == (message == too_large)
            assert ("NaN in the data" in done.stderr) == (message != too_large)


def check_kinks():
    """The slopes that the manual states."""
    body = """
      param a: [3] = [-1, 0, 1]; param b: [2] = ones(); param c: [] = 0
      minimize sum(clip(a, -1, 1)) + max(b) + relu(c) + abs(c) + maximum(c, 0)"""
    got = train(body, [0])
    assert (list(got["a"]), list(got["b"]), got["c"]) == ([1, 1, 1], [0.5, 0.5], 0.5)


for name in sys.argv[2:]:
    globals()[f"check_{name}"]()

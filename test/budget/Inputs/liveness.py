"""Properties of the memory plan, which must hold on both targets.

liveness.py MODEL BATCH [NAME=VALUE...]    for one model
liveness.py SEEDS                          for that many random stacks of layers
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

TARGETS = ["cpu", "cuda:sm_90"]

LAYERS = [
    "x |> linear({width}) |> relu()",
    "x + (x |> layer_norm() |> linear({wide}) |> gelu() |> linear({width}, bias = false))",
    "x + (x |> rms_norm() |> linear({wide}) |> gelu(approximate = true) |> linear({width}))",
    "x + linear(silu(linear(x, {wide})) * linear(x, {wide}, bias = false), {width})",
    "x + attention(linear(x, {width}), linear(x, {width}), x, 2, causal = true)",
    "x + dropout(tanh(x @ transpose(shared)), 0.1)",
    "x + conv2d(x[:, :, None], {width}, [3, 1], padding = [1, 0])[:, :, 0]",
    "softmax(x) * linear(x, {width})",
]


def write_stack(seed):
    """Gives the model's file, its batch and its settings."""
    source = random.Random(seed)
    width = source.choice([32, 48, 64])
    sizes = {"width": width, "wide": width * source.choice([2, 3, 4])}
    kinds = source.sample(LAYERS, source.randint(1, 4))
    lines = [
        f"input tokens: i32[{source.choice([128, 200, 256])}]",
        'data train { tokens = npy("tokens.npy") }',
    ]
    for number, kind in enumerate(kinds):
        lines.append(f"fn kind{number}(x, shared) {{ return {kind.format(**sizes)} }}")
    lines += [
        "model {",
        f"  param shared: [{width}, {width}] = normal(0.1)",
        f"  x = embedding(tokens, 50, {width})",
    ]
    for _ in range(source.randint(16, 28)):
        lines.append(f"  x = kind{source.randrange(len(kinds))}(x, shared)")
    lines += [
        "  minimize cross_entropy(linear(x + shared[0], 50), tokens)",
        "}",
        "train { batch = 1; steps = 1; optimizer = adam(0.01) }",
    ]
    model = Path(f"stack{seed}.ingot")
    model.write_text("\n".join(lines) + "\n")
    return model, source.choice([4, 6, 8]), [f"precision={source.choice(['f32', 'bf16', 'f16'])}"]


def ingot(command, model, target, defines):
    words = [word for define in defines for word in ("-D", define)]
    command = ["ingot", *command, model, "--target", target, *words]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def explain(*case):
    return json.loads(ingot(["explain", "--json"], *case))


def count_alive(*case):
    """The bytes of temporaries that outlast the first matmul of the backward pass, read off the
    planned commands."""
    text = ingot(["ir", "--after", "plan-memory", "--locations"], *case)
    places = dict(re.findall(r"^(#loc\d*) = (.*)", text, re.M))
    matmuls = re.findall(r"nn.routine (?:matmul|library) (@\w+)", text)

    def is_backward(place):
        spelt = places[place]
        return '"backward"' in spelt or any(map(is_backward, re.findall(r"#loc\d*", spelt)))

    for commands in re.findall(r"exec.commands train.*?\n  }", text, re.S):
        launches = re.findall(r"launch (@\w+) reads (.*) writes (.*) loc\((#loc\d*)\)", commands)
        for turn, (routine, _, _, place) in enumerate(launches):
            if routine in matmuls and is_backward(place):
                slices = r"temporary \d+ \+ (\d+) holds (\d+)"
                made = {s for _, _, out, _ in launches[:turn] for s in re.findall(slices, out)}
                read = {s for _, reads, _, _ in launches[turn:] for s in re.findall(slices, reads)}
                # What a loop carries is the gradients' sums.
                sums = re.findall(slices, "".join(re.findall(r"exec.loop .*", commands)))
                return sum(int(size) for size, _ in (made & read) - set(sums))
    sys.exit("there is no backward pass")


def check(model, batch, defines):
    splits = [
        [f"batch={3 * batch}", f"micro_batch={batch}"],
        [f"batch={2 * batch}", "replicas=2"],
        [f"batch={4 * batch}", f"micro_batch={batch}", "replicas=2", "shard=true"],
    ]
    for target in TARGETS:
        full = [*defines, "recompute=full"]
        alone = explain(model, target, [*full, f"batch={batch}"])["memory"]["activations"]
        for split in splits:
            ratio = explain(model, target, full + split)["memory"]["activations"] / alone
            print(model, target, *defines, *split, f"has {ratio:.2f} of the activations")
            assert ratio <= 1.25
        for split in ([f"batch={batch}"], splits[-1]):
            layers = explain(model, target, defines + split)["layers"]
            saved = sum(layer["saved_bytes"] for layer in layers if layer["depth"] == 0)
            ratio = saved / count_alive(model, target, defines + split)
            print(model, target, *defines, *split, f"saves {ratio:.2f} of what is alive")
            assert 0.9 <= ratio <= 1.1


if len(sys.argv) == 2:
    for seed in range(int(sys.argv[1])):
        check(*write_stack(seed))
else:
    check(sys.argv[1], int(sys.argv[2]), sys.argv[3:])

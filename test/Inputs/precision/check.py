"""Trains small models in each precision, and checks what must not change.

Usage: check.py MODELS sums|exact|close|frozen [cuda], in a folder that holds the tests' data
sets. For `cuda` it must run under the simulator.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).parents[1]))
from tensor_files import load_doubles, stored

Tensors = dict[str, NDArray[np.float64]]

HERE = Path(__file__).parent
MODELS = Path(sys.argv[1])
TARGET = sys.argv[3] if len(sys.argv) > 3 else "cpu"
# The distance from 1 to the next number that a matmul's operand can be.
LAST_PLACE = {"f32": 2.0**-23, "tf32": 2.0**-10, "bf16": 2.0**-7, "f16": 2.0**-10}
# On a CPU, check_close shows that tf32 is f32.
DISTINCT = [precision for precision in LAST_PLACE if precision != "tf32" or TARGET != "cpu"]


def rounds(precision: str) -> bool:
    return precision != "f32" and (precision != "tf32" or TARGET != "cpu")


def build(model: Path, **settings: object) -> None:
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(
        ["ingot", "build", model, "--target", TARGET, "-o", "model", *defines], check=True
    )


def train(*flags: str, out: str = "run") -> Tensors:
    mode = [] if "--resume" in flags else ["--overwrite"]
    subprocess.run(["./model", "train", "--out", out, *mode, *flags], check=True)
    return load_doubles(f"{out}/weights.safetensors")


def error(got: NDArray[np.float64], want: NDArray[np.float64]) -> float:
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))


def has_16_bits(numbers: NDArray[np.float64]) -> bool:
    """Whether no number has more fraction bits than an f16."""
    return not (numbers.astype(np.float32).view(np.uint32) & 0x1FFF).any()


def check_sums() -> None:
    """1024 equal gradients add up to 1024 times one, within a batch and across micro-batches."""
    np.save("ids.npy", np.zeros(1024, np.int32))
    np.save("all.npy", np.ones(1024, np.float32))
    np.save("one.npy", (np.arange(1024) == 5).astype(np.float32))
    for precision in DISTINCT:
        one: Tensors = {}
        for micro_batch in (1024, 1) if precision.endswith("16") else (1,):
            scale = 1024 if precision == "f16" else "none"
            build(
                HERE / "sums.ingot", precision=precision, micro_batch=micro_batch, loss_scale=scale
            )
            if not one:
                one = train("--set", "shares=one.npy")
            for name, total in train().items():
                # Each of 1024 additions in f32 errs by at most 2^-24.
                assert error(total, 1024 * one[name]) < 2.0**-14, (precision, micro_batch, name)
        # These are sums of products, which 16 bits could not hold.
        for name in "table", "shift", "norm.weight", "hidden.weight":
            assert not has_16_bits(one[name]), (precision, name)


def check_exact() -> None:
    """Masks hide all, and indices, counts, angles, targets and pinned calls stay f32."""
    random = np.random.default_rng(0)
    x = random.normal(size=(2, 4, 8)).astype(np.float32)
    target = (1000 + random.normal(size=(2, 4, 8))).astype(np.float32)
    positions = 100001 + np.arange(8, dtype=np.int32).reshape(2, 4)
    keep = np.ones((2, 4, 4), bool)
    keep[:, :, 1] = keep[:, 2] = False
    for name, array in (
        ("features", x),
        ("targets", target),
        ("positions", positions),
        ("keep", keep),
    ):
        np.save(name, array)
    projected = x @ (np.cos(np.arange(64.0).reshape(8, 8)) / 3).T
    time = np.arange(1031.0)
    rotated = np.stack([np.cos(time) - np.sin(time), np.cos(time) + np.sin(time)], -1)

    for precision in DISTINCT:
        build(HERE / "exact.ingot", precision=precision, loss_scale=1024)
        got = {name.removesuffix(".seen"): value for name, value in train().items()}
        assert_array_equal(got["mixed"], got["quiet"])
        assert got["mixed"][:, [0, 1, 3]].all() and not got["mixed"][:, 2].any()
        for name, hidden in ("q", 2), ("k", 1), ("v", 1):
            assert list(got[name].any(axis=1)) == [row != hidden for row in range(4)], name

        assert_allclose(got["angles"], positions[:, :, None] * [1, 0.001], rtol=2.0**-22)
        assert_allclose(got["rotated"][0], rotated, atol=1e-5)
        assert_array_equal(got["count"], 2063)
        assert_array_equal(got["index"], 6031)
        assert_allclose(got["errors"], (got["prediction"] - target) ** 2, rtol=2.0**-21)
        assert not has_16_bits(got["prediction"])

        assert error(got["pinned_result"], projected) < 1e-6
        lowered = error(got["lowered_result"], projected)
        assert (lowered > 1e-5) == rounds(precision) and lowered < 2 * LAST_PLACE[precision]


def check_close() -> None:
    """A few steps of a GPT, with dropout, move the weights as they do in f32."""
    Path("short.txt").write_text(Path("text.txt").read_text()[:1200])
    flags = "--set", "corpus=short.txt", "--validate-every", "0"
    start: Tensors = {}
    want: Tensors = {}
    for precision in LAST_PLACE:
        sizes = {"width": 16, "heads": 2, "depth": 2, "context": 13, "batch": 5, "steps": 3}
        scale = 1024 if precision == "f16" else "none"
        settings = {
            "drop": 0.1,
            "optimizer": "sgd(0.1)",
            "precision": precision,
            "loss_scale": scale,
        }
        build(MODELS / "gpt.ingot", **sizes, **settings)
        start = start or train(*flags, "--stop-after", "0")
        got = train(*flags)
        want = want or got
        worst = np.max([error(got[n] - start[n], want[n] - start[n]) for n in want])
        print(f"{precision}: the updates are {worst:.1e} from f32's")
        # A gradient meets some 64 roundings of half a last place, which add up as a random walk.
        assert worst < 4 * LAST_PLACE[precision]
        assert (worst > 0) == rounds(precision)
    # A value that is computed again is rounded again, to the same bits.
    build(MODELS / "gpt.ingot", **sizes, **settings, recompute="full")
    for name, again in train(*flags).items():
        assert_array_equal(again, got[name], name)


def check_frozen() -> None:
    """Frozen weights are held in 16 bits, whether initialized, loaded from f32 or resumed."""
    sizes = {"hidden": 8, "batch": 50, "steps": 4, "freeze": '["fc1.*"]'}
    flags = "--set", "dir=images", "--validate-every", "0"
    build(MODELS / "mlp.ingot", **sizes)
    wide = train(*flags, "--stop-after", "0", "--seed", "1", out="wide")
    for precision in "bf16", "f16":
        build(MODELS / "mlp.ingot", **sizes, precision=precision)
        initial = train(*flags, "--stop-after", "0", "--seed", "1")
        loaded = *flags, "--weights", "wide/weights.safetensors"
        whole = train(*loaded)
        train(*loaded, "--stop-after", "2")
        resumed = train(*loaded, "--resume")
        for name, (kind, _, _) in stored("run/weights.safetensors").items():
            assert_array_equal(resumed[name], whole[name])
            assert kind == (precision.upper() if name.startswith("fc1") else "F32")
            if kind != "F32":
                assert_array_equal(whole[name], initial[name])
                assert 0 < error(whole[name], wide[name]) < LAST_PLACE[precision] / 2
        assert error(whole["head.bias"], wide["head.bias"]) > 1e-3


{"sums": check_sums, "exact": check_exact, "close": check_close, "frozen": check_frozen}[
    sys.argv[2]
]()

"""Writes the tests' data sets, good and bad, into the working directory."""

import gzip
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
x = random.normal(size=(53, 5)).astype(np.float32)
y = x[:, :3].argmax(axis=1)
np.save("x.npy", x)
np.save("y.npy", y)

np.save("y-high.npy", np.where(np.arange(53) == 41, 7, y))
np.save("y-wrong.npy", y + 3)
np.save("y-ignored.npy", np.where(np.arange(53) % 3 == 0, -100, y))
np.save("x-nan.npy", np.where(np.arange(53)[:, None] == 41, np.float32("nan"), x))
Path("x-cut.npy").write_bytes(Path("x.npy").read_bytes()[:-7])

words = ["ingot", "casts", "a", "model", "into", "one", "fast", "trainer.\n"]
Path("text.txt").write_text(" ".join(random.choice(words, 4000)))

Path("images").mkdir()
for prefix, count in ("train", 300), ("t10k", 131):
    labels = random.integers(10, size=count, dtype=np.uint8)
    pixels = random.integers(128, size=(count, 28, 28), dtype=np.uint8)
    pixels[np.arange(count), labels] = 255
    for name, array in ("images-idx3", pixels), ("labels-idx1", labels):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        Path(f"images/{prefix}-{name}-ubyte.gz").write_bytes(
            gzip.compress(header + array.tobytes())
        )

# Sequences of any length. The first three are empty, and so is the third batch of twelve.
tokens = random.integers(67, size=(53, 6))
lengths = random.integers(7, size=(53, 1))
lengths[:3] = lengths[24:36] = 0
targets = np.where(np.arange(6) < lengths, (tokens + 1) % 67, -100)
np.save("tokens.npy", tokens)
np.save("targets.npy", targets)
targets[22, 0] = 67
np.save("targets-high.npy", targets)

np.save("numbers.npy", np.arange(24))

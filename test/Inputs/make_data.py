"""Writes the tests' data sets, good and bad, into the working directory."""

from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
x = random.normal(size=(53, 5)).astype(np.float32)
y = x[:, :3].argmax(axis=1)
np.save("x.npy", x)
np.save("y.npy", y)

np.save("y-high.npy", np.where(np.arange(53) == 41, 7, y))
np.save("y-ignored.npy", np.where(np.arange(53) % 3 == 0, -100, y))
np.save("x-nan.npy", np.where(np.arange(53)[:, None] == 41, np.float32("nan"), x))
Path("x-cut.npy").write_bytes(Path("x.npy").read_bytes()[:-7])

words = ["ingot", "casts", "a", "model", "into", "one", "fast", "trainer.\n"]
Path("text.txt").write_text(" ".join(random.choice(words, 4000)))

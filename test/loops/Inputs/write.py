"""Writes sequences of the given length, some of whose targets were not measured."""

import sys

import numpy as np

random = np.random.default_rng(0)
shape = (40, int(sys.argv[1]))
np.save("xs.npy", random.normal(size=(*shape, 3)).astype(np.float32))
np.save("ids.npy", random.integers(7, size=shape))
np.save("ys.npy", np.where(random.random(shape) < 0.2, np.nan, random.normal(size=shape)))

"""Reads and writes safetensors files, with no code of the runtime's."""

import json
from pathlib import Path

import numpy as np

# NumPy has no bf16, so that is kept as the upper half of an f32.
TYPES = {
    "BOOL": "?",
    "U8": "u1",
    "I32": "<i4",
    "I64": "<i8",
    "F16": "<f2",
    "BF16": "<u2",
    "F32": "<f4",
}


def stored(path, skipped=0):
    """The type, the shape and the bytes of each tensor in the file after `skipped` bytes."""
    content = Path(path).read_bytes()[skipped:]
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    data = content[start:]
    return {
        name: (at["dtype"], at["shape"], data[slice(*at["data_offsets"])])
        for name, at in header.items()
    }


def decode(kind, shape, content):
    values = np.frombuffer(content, TYPES[kind])
    if kind == "BF16":
        values = (values.astype("<u4") << 16).view("<f4")
    return values.reshape(shape)


def encode(kind, values):
    """It truncates to bf16."""
    if kind == "BF16":
        values = values.astype("<f4").view("<u4") >> 16
    return values.astype(TYPES[kind]).tobytes()


def load(path):
    return {name: decode(*tensor) for name, tensor in stored(path).items()}


def load_doubles(path):
    return {name: values.astype(float) for name, values in load(path).items()}


def save(path, tensors, kind="F32", metadata=None):
    header = {"__metadata__": metadata} if metadata else {}
    data = b""
    for name, values in tensors.items():
        content = encode(kind, values)
        offsets = [len(data), len(data) + len(content)]
        header[name] = {"dtype": kind, "shape": values.shape, "data_offsets": offsets}
        data += content
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)

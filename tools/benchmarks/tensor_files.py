"""The .npy and safetensors formats, for machines that have no package but PyTorch."""

import json
import struct
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.data_files import npy_header
from benchmarks.torch_models import Weights

NPY_TYPES = {
    torch.bool: "|b1",
    torch.uint8: "|u1",
    torch.int32: "<i4",
    torch.int64: "<i8",
    torch.float32: "<f4",
}


def _encode(tensor: Tensor) -> bytearray:
    data = bytearray(tensor.numel() * tensor.element_size())
    torch.frombuffer(data, dtype=tensor.dtype).copy_(tensor.flatten())
    return data


def write_npy(path: Path, tensor: Tensor) -> None:
    path.write_bytes(npy_header(NPY_TYPES[tensor.dtype], (*tensor.shape,)) + _encode(tensor))


def write_safetensors(path: Path, tensors: Weights) -> None:
    """In f32."""
    entries, data = {}, bytearray()
    for name, tensor in tensors.items():
        start = len(data)
        data += _encode(tensor.float())
        entries[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    header = json.dumps(entries).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


def read_safetensors(path: Path) -> Weights:
    """Of f32. Where the format's own library is installed, it must read the same."""
    content = path.read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    entries, data = json.loads(content[8 : 8 + length]), bytearray(content[8 + length :])
    entries.pop("__metadata__", None)
    tensors = {}
    for name, entry in entries.items():
        values = torch.frombuffer(data[slice(*entry["data_offsets"])], dtype=torch.float32)
        tensors[name] = values.reshape(entry["shape"])
    if find_spec("safetensors"):
        from safetensors.torch import load_file

        torch.testing.assert_close(tensors, load_file(path), rtol=0, atol=0, equal_nan=True)
    return tensors

"""Writes made-up data, with no package but Python's own."""

import gzip
import math
import random
import struct
import zlib
from array import array
from pathlib import Path


def write_idx(path: Path, shape: tuple[int, ...], data: bytes) -> None:
    header = struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)
    path.write_bytes(gzip.compress(header + data, compresslevel=0))


def write_png(path: Path, size: int, source: random.Random) -> None:
    """A square of noise, in RGB and not compressed."""
    rows = b"".join(b"\0" + source.randbytes(3 * size) for _ in range(size))
    chunks = [
        b"IHDR" + struct.pack(">2I5B", size, size, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows, 0),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def npy_header(descr: str, shape: tuple[int, ...]) -> bytes:
    """All of a .npy file but its elements."""
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    header = f"{fields!r:117}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def write_npy(
    path: Path, code: str, shape: tuple[int, ...], limit: int, source: random.Random
) -> Path:
    """Random integers below `limit`. `code` is that of an `array`: B or i."""
    values = array(code, source.choices(range(limit), k=math.prod(shape)))
    path.write_bytes(npy_header({"B": "|u1", "i": "<i4"}[code], shape) + values.tobytes())
    return path

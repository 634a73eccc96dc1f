"""Writes NPZ files, and compressed files that are damaged or expand without end."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np

arrays = {"x": np.full(50, 3.0), "y": np.full(50, 3)}
np.savez("plain.npz", **arrays)
np.savez_compressed("packed.npz", **arrays)
whole = Path("plain.npz").read_bytes()
Path("cut.npz").write_bytes(whole[:-30])
Path("flipped.npz").write_bytes(whole[:-200] + b"x" + whole[-199:])

zeros = bytes(1 << 24)
for name, codec in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
    Path(f"bomb.{name}").write_bytes(codec.compress(zeros) * 1000)
    Path(f"cut.{name}").write_bytes(codec.compress(whole)[:-20])
with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("y.npy", zeros * 22)
with zipfile.ZipFile("book.xlsx", "w") as archive:
    archive.writestr("[Content_Types].xml", "")
    archive.writestr("xl/workbook.xml", "")

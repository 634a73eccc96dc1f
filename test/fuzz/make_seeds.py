"""Writes valid files into a folder for each target, under the working directory.

The trainer's files come from `run`, which must be there.
"""

import bz2
import gzip
import lzma
import shutil
import struct
from pathlib import Path

import numpy as np
from PIL import Image


def seed(target: str, name: str) -> Path:
    Path(target).mkdir(exist_ok=True)
    return Path(target, name)


numbers = np.arange(12).reshape(2, 3, 2)
for kind in "<i2", ">f8", "?", "<f2":
    np.save(seed("npy", f"{np.dtype(kind).name}.npy"), np.asfortranarray(numbers.astype(kind)))
seed("idx", "shorts").write_bytes(struct.pack(">HBBII4h", 0, 11, 2, 2, 2, 1, -2, 3, 4))
np.save(seed("tokens", "ids.npy"), numbers.ravel())
seed("tokens", "raw").write_bytes(np.arange(300, dtype="<u2").tobytes())
seed("tokens", "shard").write_bytes(struct.pack("<3i1012x2H", 20240520, 1, 2, 7, 9))

table = 'Title\na;b;c\n1,5;"x ""é""";3\nNA;y;1\n-1.234,5e1;;true\n'
seed("csv", "german").write_text(table, "utf-8-sig")
seed("csv", "amounts").write_text('a,b,c\n"($1,234.50)",x,yes\n5%,y\n"[1, 2]",z,no\n\nSource,,\n')
seed("csv", "dates").write_text(
    'a\tb\tc\n2024-01-02T03:04:05.5+01:00\t"x\t1\n1/2/24 3:04 PM\ty"\t2\n'
)
seed("csv", "spaces").write_text('"a" "b" "c"\n"1" 1.5  x 2\n')
records = [
    '{"a": NaN, "b": "x\\"}", "c": 1, "d": {"e": [{}]}}',
    '{"a": [[1], [2]], "b": 1, "c": true}',
]
seed("json", "lines").write_text("\n".join(records))
seed("json", "array").write_text("[" + ",\n".join(records) + "]")
seed("csv", "plain").write_text('a,b,c\r\n1.250,x,2\r\n"1,000",y,3\r\n')
seed("chars", "text").write_text(table + "€😀", "utf-8-sig")
for codec in gzip, bz2, lzma:
    seed("packed", codec.__name__).write_bytes(codec.compress(table.encode()) * 2)
seed("packed", "zstd").write_bytes(b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00ab")
np.savez_compressed(seed("packed", "arrays.npz"), x=numbers, y=numbers)

picture = Image.fromarray(np.random.default_rng(0).integers(256, size=(9, 11, 3), dtype=np.uint8))
exif = Image.Exif()
exif[0x112] = 6
for mode in "L", "RGB", "CMYK":
    picture.convert(mode).save(
        seed("pictures", f"{mode}.jpg"), exif=exif.tobytes(), progressive=mode == "RGB"
    )
for mode in "1", "LA", "P", "RGBA", "I":
    picture.convert(mode).save(seed("pictures", f"{mode}.png"), exif=exif.tobytes())
for extension in "webp", "gif", "tiff", "bmp", "ppm":
    for mode in "L", "RGB":
        picture.convert(mode).save(seed("pictures", f"{mode}.{extension}"))
picture.convert("F").save(seed("pictures", "deep.tiff"))

for model in Path(__file__).parents[2].glob("models/**/*.ingot"):
    shutil.copy(model, seed("model", model.name))
shutil.copy("run/weights.safetensors", seed("safetensors", "weights"))
seed("checkpoint", "last").write_bytes(Path("run/checkpoint.ckpt").read_bytes()[:-8])
released = Path(__file__).parents[1] / "compatibility/Inputs/0.1/checkpoint.ckpt"
seed("checkpoint", "version-1").write_bytes(released.read_bytes()[:-8])

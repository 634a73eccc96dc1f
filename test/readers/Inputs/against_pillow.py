"""Checks that `./echo predict` sees each kind of image as Pillow does."""

import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HEIGHT, WIDTH = 9, 12
random = np.random.default_rng(0)


def noise(height: int, width: int, channels: int = 3) -> Image.Image:
    return Image.fromarray(random.integers(256, size=(height, width, channels), dtype=np.uint8))


def write_png(path: Path, header: tuple[int, ...], rows: bytes) -> None:
    """For the kinds that Pillow cannot write."""
    content = b"\x89PNG\r\n\x1a\n"
    chunks = b"IHDR" + struct.pack(">IIBBBBB", *header), b"IDAT" + zlib.compress(rows), b"IEND"
    for chunk in chunks:
        content += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(content)


def expected(path: Path, mode: str) -> np.ndarray:
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):
        image = Image.fromarray(np.round(np.array(image) / 257).astype(np.uint8))
    image = image.convert("RGBA").convert(mode)
    width = max(WIDTH, image.width * HEIGHT // image.height)
    height = max(HEIGHT, image.height * WIDTH // image.width)
    bands = [band.resize((width, height), Image.BILINEAR) for band in image.split()]
    top, left = round((height - HEIGHT) / 2), round((width - WIDTH) / 2)
    return np.stack(bands, axis=-1)[top : top + HEIGHT, left : left + WIDTH]


folder = Path("kinds")
folder.mkdir()
for height, width in (9, 12), (1, 1), (4, 3), (50, 31), (20, 90), (2, 700):
    noise(height, width).save(folder / f"size-{height}.png")
for mode in "1", "L", "LA", "P", "RGBA":
    noise(20, 30, 3 if mode == "P" else 4).convert(mode).save(folder / f"mode-{mode}.png")
noise(20, 30).quantize(9).save(folder / "clear-palette.png", transparency=3, bits=4)
noise(20, 30).convert("L").save(folder / "clear-grey.png", transparency=128)
for mode in "L", "RGB":
    noise(20, 30).convert(mode).save(folder / f"mode-{mode}.jpg")
Image.frombytes("CMYK", (30, 20), noise(20, 30, 4).tobytes()).save(folder / "inks.jpg")
noise(20, 30).save(folder / "progressive.jpeg", progressive=True)
noise(20, 30).save(folder / "misnamed.jpg", format="png")
for orientation in range(1, 9):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x112] = orientation
    for extension in "jpg", "png":
        noise(20, 30).save(folder / f"turned-{orientation}.{extension}", exif=exif.tobytes())
deep = random.integers(1 << 16, size=(20, 30)).astype(">u2")
write_png(
    folder / "deep.png", (30, 20, 16, 0, 0, 0, 0), b"".join(b"\0" + r.tobytes() for r in deep)
)
write_png(folder / "interlaced.png", (2, 2, 8, 0, 0, 0, 1), bytes([0, 10, 0, 90, 0, 170, 250]))
write_png(Path("bomb.png"), (100000, 100000, 8, 0, 0, 0, 0), b"")

paths = sorted(folder.iterdir())
for name, mode in ("grey", "L"), ("colour", "RGB"), ("clear", "RGBA"):
    arguments = ["--input", f"{name}=kinds", "--output", f"{name}_seen", "-o", "seen.npy"]
    subprocess.run(["./echo", "predict", *arguments], check=True)
    results = np.load("seen.npy")
    assert len(results) == len(paths)
    for path, seen in zip(paths, results, strict=True):
        error = np.abs(seen.reshape(HEIGHT, WIDTH, -1) - expected(path, mode)).max()
        assert error == 0, f"{path} as {mode} is off by {error}"

"""Checks that `./echo predict` sees each kind of image as Pillow does."""

import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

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


def expected(path: Path, mode: str, is_float: bool) -> np.ndarray:
    image = Image.open(path)
    if path.stem.startswith("upside-down"):
        image = image.transpose(Image.ROTATE_180)
    elif image.format != "TIFF":  # Which turns as it loads.
        image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":
        values = np.array(image) / (1 if image.mode == "F" else 257)
        image = Image.fromarray(values.astype("f4") if is_float else np.round(values).astype("u1"))
    if image.mode == "F":
        image = [image, image, image, Image.new("F", image.size, 255)]
    else:
        image = image.convert("RGBA").convert(mode).split()
    return fit(image)


def fit(bands: list[Image.Image]) -> np.ndarray:
    image = bands[0]
    width = max(WIDTH, image.width * HEIGHT // image.height)
    height = max(HEIGHT, image.height * WIDTH // image.width)
    bands = [band.resize((width, height), Image.BILINEAR) for band in bands]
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
    for extension in "jpg", "png", "webp", "tiff":
        noise(20, 30).save(folder / f"turned-{orientation}.{extension}", exif=exif.tobytes())
deep = random.integers(1 << 16, size=(20, 30)).astype(">u2")
write_png(
    folder / "deep.png", (30, 20, 16, 0, 0, 0, 0), b"".join(b"\0" + r.tobytes() for r in deep)
)
Image.fromarray(deep.astype("<u2")).save(folder / "deep.tiff", compression="tiff_lzw")
Image.fromarray((deep / 300).astype("f4")).save(folder / "real.tiff")
for mode in "1", "L", "P", "RGB":
    for extension in "bmp", "gif", "tiff":
        noise(21, 30).convert(mode).save(folder / f"mode-{mode}.{extension}")
for name, mode in ("grey.pgm", "L"), ("colour.ppm", "RGB"), ("photo.jfif", "RGB"):
    noise(20, 30).convert(mode).save(folder / name)
noise(20, 30, 4).save(folder / "clear.tiff", compression="tiff_adobe_deflate")
noise(20, 30, 4).save(folder / "clear.webp", lossless=True)
noise(20, 30).quantize(9).save(folder / "clear.gif", transparency=3, interlace=False)
for extension in "gif", "webp", "tiff":
    noise(20, 30).save(folder / f"film.{extension}", save_all=True, append_images=[noise(20, 30)])
noise(20, 30).save(folder / "no-extension", format="webp")
noise(20, 30).save(folder / "scraped.jpg", format="bmp")

xmp = '<x:xmpmeta><rdf:Description tiff:Orientation="3"/></x:xmpmeta>'
exif = Image.Exif()
exif[0x112] = 3
profile = f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n"
for name, key, text in ("xmp", "XML:com.adobe.xmp", xmp), ("raw", "Raw profile type exif", profile):
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt(key, text, zip=name == "raw")
    noise(20, 30).save(folder / f"upside-down-{name}.png", pnginfo=texts)
plain = (folder / "mode-RGB.jpg").read_bytes()
packet = b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode()
marker = b"\xff\xe1" + struct.pack(">H", len(packet) + 2) + packet
(folder / "upside-down.jpg").write_bytes(plain[:2] + marker + plain[2:])
write_png(folder / "interlaced.png", (2, 2, 8, 0, 0, 0, 1), bytes([0, 10, 0, 90, 0, 170, 250]))
write_png(Path("bomb.png"), (100000, 100000, 8, 0, 0, 0, 0), b"")

paths = sorted(folder.iterdir(), key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(9), p.name))
for name, mode in ("grey", "L"), ("colour", "RGB"), ("clear", "RGBA"):
    arguments = ["--input", f"{name}=kinds", "--output", f"{name}_seen", "-o", "seen.npy"]
    subprocess.run(["./echo", "predict", *arguments], check=True)
    results = np.load("seen.npy")
    assert len(results) == len(paths)
    for path, seen in zip(paths, results, strict=True):
        error = np.abs(
            seen.reshape(HEIGHT, WIDTH, -1) - expected(path, mode, name == "clear")
        ).max()
        assert error < 1e-3, f"{path} as {mode} is off by {error}"

arguments = ["--input", "stretched=kinds/size-50.png", "--output", "stretched_seen"]
subprocess.run(["./echo", "predict", *arguments, "-o", "seen.npy"], check=True)
stretched = Image.open(folder / "size-50.png").resize((WIDTH, HEIGHT), Image.BILINEAR)
assert np.array_equal(np.load("seen.npy")[0], stretched)

"""Writes a table, shards of tokens and folders of images into the working directory."""

import gzip
from pathlib import Path

import numpy as np
from PIL import Image

random = np.random.default_rng(0)

rows = ["species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"]
centres = {"Adelie": (39, 18, 190, 3700), "Chinstrap": (49, 18, 196, 3700)}
for name, centre in (centres | {"Gentoo": (47, 15, 217, 5000)}).items():
    for values in random.normal(centre, (1.5, 0.7, 5, 300), (50, 4)):
        rows.append(f"{name},Dream," + ",".join(f"{value:.1f}" for value in values))
rows.insert(4, "Adelie,Dream,NA,NA,NA,NA")
table = "\n".join(rows) + "\n"
Path("penguins.csv").write_text(table)
german = "Größen\n\n" + table.replace(",", ";").replace(".", ",").replace("bill_", "Bill ")
Path("german.csv").write_bytes(gzip.compress(german.replace("\n", "\r\n").encode("utf-16")))

for shard in range(9):
    ids = ((np.arange(40 + shard) + shard) % 11).astype(np.uint16)
    Path(f"ids-{shard}.bin").write_bytes(gzip.compress(ids.tobytes()))
    ids[17] = 11 if shard == 6 else ids[17]
    ids.tofile(f"high-{shard}.bin")

for name, channel in ("red", 0), ("blue", 2):
    Path("pictures", name).mkdir(parents=True)
    for number in range(11):
        pixels = random.integers(100, size=(12 + number, 16, 3), dtype=np.uint8)
        pixels[..., channel] += 120
        pixels[:, :8, 1] += 150
        Image.fromarray(pixels).save(f"pictures/{name}/{number}.{'png' if number % 2 else 'JPG'}")
Path("pictures/red/.DS_Store").touch()

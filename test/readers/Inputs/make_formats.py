"""Writes one table in every format, and small Parquet files of many types."""

import bz2
import csv
import gzip
import json
import lzma
import random
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

draw = random.Random(0)
rows = [
    {
        "size": None if row % 17 == 3 else round(draw.uniform(0, 99), 2),
        "inner": {"count": draw.randrange(1000)},
        "day": date(2024, 1, 1) + timedelta(draw.randrange(400)),
        "path": [round(draw.random(), 4), row % 3],
        "town": draw.choice(["Oslo", "São Paulo", 'a "b", c', None]),
        "family": row // 3,
        "kind": draw.choice([2, 10, 33]),
    }
    for row in range(200)
]

with open("t.csv", "w", encoding="utf8", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(name.replace("inner", "inner.count") for name in rows[0])
    writer.writerows((row | {"inner": row["inner"]["count"]}).values() for row in rows)
Path("t.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
Path("t.json").write_text(json.dumps(rows, default=str, indent=2))

table = pa.Table.from_pylist(rows)
pq.write_table(table, "t.parquet", row_group_size=64)
narrow = table.set_column(0, "size", table["size"].cast("float32"))
narrow = narrow.set_column(4, "town", table["town"].dictionary_encode())
pq.write_table(narrow, "narrow.parquet", compression="zstd")
Path("parts [1]").mkdir()
for part in range(20):
    pq.write_table(table.slice(10 * part, 10), f"parts [1]/{part}.parquet")
Path("parquet.gz").write_bytes(gzip.compress(Path("t.parquet").read_bytes()))

text = Path("t.csv").read_bytes()
for name, pack in {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda piece: pa.compress(piece, "zstd", asbytes=True),
}.items():
    Path(f"t.{name}").write_bytes(pack(text[:999]) + pack(text[999:]))
with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.write("t.csv", "data/t.csv")
    archive.writestr("__MACOSX/._t.csv", "")

types = {
    "truth": [True],
    "half": pa.array([0.5]).cast("float16"),
    "price": [Decimal("12.34")],
    "day": [date(1971, 1, 1)],
    "moment": [datetime(1970, 1, 1, 18, tzinfo=UTC)],
    "outer": [{"inner": {"value": 7}}],
    "least": [-(2**63)],
    "most": pa.array([2**63 - 1], "uint64"),
    "cells": [[[1, 2, 3], [4, 5, 6]]],
}
pq.write_table(pa.table(types), "types.parquet")
pq.write_table(pa.table({"cells": [[[1, 2], [3, 4], [5, 6]]]}), "turned.parquet")
pairs = pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8()))
pq.write_table(pa.table({"cells": pairs}), "map.parquet")

"""Writes a table whose classes have awkward names, and the cells that those must become."""

import csv
from pathlib import Path

CELLS = {
    "Adelie": "Adelie",
    "12": "12",
    "-3": "-3",
    "B52": "B52",
    "May": "May",
    "Ædel 猫": "Ædel 猫",
    "a, b": '"a, b"',
    "a;b": '"a;b"',
    'the "best"': '"the ""best"""',
    "two\nlines": '"two\nlines"',
    "=1+1": "'=1+1",
    '=LINK("a","b")': '''"'=LINK(""a"",""b"")"''',
    "+A1": "'+A1",
    "-x": "'-x",
    "@SUM(1)": "'@SUM(1)",
    "'quoted": "'quoted",
    "+1": "+1",
    "+": "+",
    "--1": "'--1",
    "-1+1": "'-1+1",
    "007": "007",
    "1234567890123456789": "1234567890123456789",
    "1e5": "1e5",
    "1.50": "1.50",
    "3-4": "3-4",
    "2024-01-02": "2024-01-02",
    "SEPT2": "SEPT2",
    "9:30 PM": "9:30 PM",
    "€5": "€5",
    "true": "true",
}

with open("table.csv", "w", encoding="utf8", newline="") as table:
    rows = csv.writer(table)
    rows.writerow(["kind", "width", "height", "price"])
    for number, name in enumerate(CELLS):
        width, height = number, number * 7 % 5
        rows.writerow([name, width, height, 1000 + 30 * width - 20 * height])
Path("kinds.csv").write_text("\n".join(["kind", *CELLS.values(), ""]), "utf-8-sig")
Path("new.csv").write_text("height,width\n1,10\n,3\n4,20\nNA,NA\n")

"""Checks the TextMate grammar's patterns, which are also Python's, against the language."""

import json
import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rules = json.loads((root / "tools/editors/ingot.tmLanguage.json").read_text())["patterns"]


def scope(text, at=0):
    """That of the first rule that matches there."""
    starts = (r for r in rules if re.compile(r.get("match") or r["begin"]).match(text, at))
    return next(starts, {"name": "plain"})["name"].split(".")[0]


lexer = (root / "frontend/syntax/Lexer.cpp").read_text()
reserved = re.findall(r'"(\w+)"', re.search(r"ReservedWords =(.*?);", lexer, re.S)[1])
assert "return" in reserved
for word in reserved:
    assert scope(word) in ("keyword", "storage", "constant"), word

for text, wanted in {
    "# fn": "comment",
    '"a # b"': "string",
    "data train {": "keyword",
    "param w: [3]": "storage",
    "optimizer lion(w, g)": "storage",
    "optimizer = sgd()": "plain",
    "where label != -100": "keyword",
    "where(c, a, b)": "entity",
    "format": "plain",
    "bf16": "support",
    "1e-3": "constant",
    "|> relu()": "keyword",
}.items():
    assert scope(text) == wanted, text
assert scope("ln_1", 3) == "plain"

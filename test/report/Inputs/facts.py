"""Fails unless each Python expression holds of the reports in the working directory."""

import json
import re
import sys
from pathlib import Path


def facts(name):
    page = Path(f"{name}.html").read_text()
    return json.loads(re.search(r'<script id="facts"[^>]*>(.*?)</script>', page)[1])


def model(name):
    return facts(name)["model"]


def edges(name):
    """Each as `from>to`. A node with no name is known by the first letters at its place."""
    texts = {each["name"]: each["text"].split("\n") for each in model(name)["files"]}

    def word(node):
        file, line, column = node["line"].rsplit(":", 2)
        return node["name"] or re.match(r"\w+|.", texts[file][int(line) - 1][int(column) - 1 :])[0]

    nodes = model(name)["graph"]
    return {f"{word(nodes[source])}>{word(node)}" for node in nodes for source in node["from"]}


def buffers(name, kind=None):
    """Each as (first kernel, last kernel, bytes, type, layer)."""
    timeline = model(name)["timeline"]
    texts = timeline["texts"]
    return [
        (first, last, size, texts[type_], texts[timeline["kernels"][first][0]])
        for first, last, size, its_kind, type_ in timeline["buffers"]
        if kind in (None, texts[its_kind])
    ]


def peak(name):
    every = buffers(name)
    return max(sum(each[2] for each in every if each[0] <= now[0] <= each[1]) for now in every)


def backward(name):
    return next(each["backward"] for each in model(name)["timeline"]["lists"] if each["backward"])


def stage(name, called):
    return next(each for each in model(name)["passes"] if each["name"] == called)


def curve(name, called, group="train"):
    return next(each["points"] for each in facts(name)["curves"][group] if each["name"] == called)


for expression in sys.argv[1:]:
    if not eval(expression):
        sys.exit(f"this does not hold: {expression}")

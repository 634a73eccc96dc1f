"""Checks every page's links, and its `ingot` commands against the compiler's help.

Commands that only look at a shipped model are also run.
"""

import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(sys.argv[1]).resolve()


@cache
def flags_of(command):
    text = subprocess.check_output(["ingot", command, "--help"], text=True)
    return set(re.findall(r"--?[A-Za-z][a-z-]*", text))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_broken_links(page):
    for path, anchor in re.findall(r"[^[]\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link {path}#{anchor} leads nowhere"


def find_broken_commands(page):
    for line in re.findall(r"^(?:    )?(ingot [a-z]+ [^\\\n]*)", page.read_text(), re.M):
        words = shlex.split(line, comments=True)
        for flag in {word for word in words if word.startswith("-")} - flags_of(words[1]):
            yield f"`{line}` has the unknown flag {flag}"
        if words[1] in ("check", "explain", "ir") and words[2].startswith("models/"):
            words[2] = ROOT / words[2]
            if subprocess.run(words, stdout=subprocess.DEVNULL).returncode != 0:
                yield f"`{line}` fails"


faults = [
    f"{page}: {fault}"
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("test/*/*.md")])
    for fault in [*find_broken_links(page), *find_broken_commands(page)]
]
sys.exit("\n".join(faults) or None)

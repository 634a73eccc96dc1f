"""Removes from the given PTX files each kernel that equals an earlier one in all but its name."""

import re
import sys
from pathlib import Path

seen = set()


def keep_if_new(kernel):
    # Labels hold the kernel's number in its file.
    body = re.sub(r"(\$L__BB|__local_depot)\d+", r"\1", kernel[0].replace(kernel[1], ""))
    if body in seen:
        return ""
    seen.add(body)
    return kernel[0]


for path in map(Path, sys.argv[1:]):
    text = path.read_text()
    path.write_text(re.sub(r"(?ms)^\.visible \.entry (\w+).*?^\}$", keep_if_new, text))
assert seen, "no kernel was found"

"""Does what a page says, in the working directory.

A block fenced as `ingot NAME` is saved under that name, one as `sh` is run, and one as `output`
must be what the block before it ended by printing. The lines of one as `mlir` or `text` must be
among what it printed, in that order. There `...` is any text, and values may have other numbers.
"""

import re
import subprocess
import sys
from pathlib import Path


def to_pattern(line):
    return re.sub(r" ?\.\.\. ?", "{{.*}}", re.sub(r"%\d+", "{{%[0-9]+}}", line))


blocks = re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```", Path(sys.argv[1]).read_text(), re.M)
script = ["set -ex -o pipefail", "printed=$PWD/printed"]
for kind, name, text in blocks:
    if kind == "ingot":
        script.append(f"cat > {name} <<'END'\n{text}END")
    elif kind == "sh":
        script.append(f'{{\n{text}}} > "$printed"')
    elif kind == "output":
        lines = len(text.splitlines())
        script.append(f"diff <(tail -n {lines} \"$printed\") - <<'END'\n{text}END")
    elif kind in ("mlir", "text"):
        lines = [line for line in text.splitlines() if line.strip(" .")]
        checks = "".join(f"CHECK: {to_pattern(line)}\n" for line in lines)
        script.append(f"cat > checks <<'END'\n{checks}END\nFileCheck checks < \"$printed\"")
assert any(kind == "sh" for kind, _, _ in blocks), "the page has no commands"
sys.exit(subprocess.run(["bash", "-c", "\n".join(script)]).returncode)

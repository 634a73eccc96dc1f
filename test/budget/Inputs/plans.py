"""Fails unless each Python expression holds of what `ingot explain` says.

    plans.py MODEL [FLAG...] -- EXPRESSION...

The expressions can call the functions below, whose keywords are definitions, and can name a
result with `:=` for those that follow.
"""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

split = sys.argv.index("--")


def ingot(command, *flags, check=True, **defines):
    words = [word for name, value in defines.items() for word in ("-D", f"{name}={value}")]
    done = subprocess.run(
        ["ingot", command, *sys.argv[1:split], *words, *flags], capture_output=True, text=True
    )
    assert done.returncode == 0 or not check, done.stderr
    return done


def plan(*flags, **defines):
    text = ingot("explain", "--json", *flags, **defines).stdout
    return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))


def least(**defines):
    """The peak that a refusal names."""
    return int(
        re.search(r"\((\d+) bytes\)", ingot("check", check=False, memory=1, **defines).stderr)[1]
    )


def budgets(count, **defines):
    """From the least to the unconstrained peak, closer together at the low end."""
    low, high = least(**defines), plan(**defines).peak_bytes
    return [low + (high - low) * step**3 // (count - 1) ** 3 for step in range(count)]


def scratch(**defines):
    """The most that a compiled kernel reserves for a thread."""
    text = ingot("ir", "--after", "cpu-templates", **defines).stdout
    return max(map(int, re.findall(r"scratch = (\d+)", text)))


def launches(name):
    """The kernels and library calls that a run made under the simulator."""
    counts = simulated(name)
    return counts.kernel_launches + counts.gemms + counts.convolutions


def copies(**defines):
    """The lines of a step whose kernels only cast or rearrange something that it computed."""
    text = ingot("ir", "--after", "outline", **defines).stdout
    moves = {"broadcast", "cast", "concat", "constant", "copy", "reshape", "slice", "transpose"}
    movers = {
        name
        for name, body in re.findall(r"nn.routine map (@\w+)(.*?)nn.yield", text, re.S)
        if set(re.findall(r"= nn\.(\w+)", body)) <= moves
    }
    found = []
    for entry in re.findall(r"nn.entry train.*?\n  }", text, re.S):
        given = set(re.findall(r"(%\w+) = nn.(?:read|data) ", entry))
        for call in re.finditer(r"nn.call (@\w+)\((.*?)\).*", entry):
            computed = set(re.findall(r"%\w+", call[2])) - given
            if call[1] in movers and computed and re.search(r"-> .*<\d", call[0]):
                found.append(call[0])
    return found


def resident(executable, *flags):
    """The peak resident bytes of a training run. The kernel's count of them varies by half a MiB
    from run to run, so this is the mean of several."""
    command = [f"./{executable}", "train", "--out", f"{executable}.run", "--overwrite", *flags]
    peaks = []
    for _ in range(9):
        subprocess.run(["time", "--format=%M", "--output=resident", *command], check=True)
        peaks.append(1024 * int(Path("resident").read_text()))
    return statistics.mean(peaks)


def simulated(name):
    return SimpleNamespace(**json.loads(Path(name).read_text()))


def shown(value):
    print(value)
    return value


for expression in sys.argv[split + 1 :]:
    if not eval(f"({expression})"):
        sys.exit(f"this does not hold: {expression}")

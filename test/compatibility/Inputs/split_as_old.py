"""Prints a table's header, and the rows that release 0.1 trained on under a holdout."""

import sys
from pathlib import Path


def scramble(x):
    x = (x + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


header, *rows = Path(sys.argv[1]).read_text().splitlines()
count = round(float(sys.argv[2]) * len(rows))
starts = [run * len(rows) // count for run in range(count + 1)]
held = {
    starts[run] + scramble(scramble(len(rows)) ^ run) % (starts[run + 1] - starts[run])
    for run in range(count)
}
print(header, *(row for place, row in enumerate(rows) if place not in held), sep="\n")

"""Checks the profile and the trace of a run, and then some Python expressions about them.

Usage: check.py RUN EXPRESSION...

The expressions can use `profile`, `total`, `by_kernel`, `tracks` and `names`.
"""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path

PARTS = ["data_ms", "compute_ms", "communication_ms", "host_ms"]
TRACKS = {"steps", "host", "compute", "collectives", "loader"}


def load(path):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


def check_profile(profile):
    for split in profile, *profile["replicas"]:
        assert all(split[part] >= 0 for part in PARTS) and split["compute_ms"] > 0, split
        assert math.isclose(sum(split[part] for part in PARTS), split["step_ms"]), split
    assert [each["rank"] for each in profile["replicas"]] == list(range(len(profile["replicas"])))
    own = [each["step_ms"] - each["communication_ms"] for each in profile["replicas"]]
    assert math.isclose(own[profile["slowest_replica"]], max(own))
    assert profile["verdict"]["kind"] in {"data", "compute", "communication", "straggler", "host"}
    assert len(profile["verdict"]["text"].splitlines()) == 1
    assert profile["ceiling"]["gflops"] > 0 and profile["ceiling"]["gb_per_s"] > 0

    rows = profile["rows"]
    assert len({(row["layer"], row["location"], row["phase"]) for row in rows}) == len(rows)
    assert [row["ms"] for row in rows] == sorted((row["ms"] for row in rows), reverse=True)
    assert {row["phase"] for row in rows} == {"forward", "backward", "update"}
    for row in rows:
        assert math.isclose(sum(each["ms"] for each in row["kernels"]), row["ms"]), row
        assert math.isclose(row["gflops"] * row["ms"] * 1e6, row["flops"]), row
        assert math.isclose(row["gb_per_s"] * row["ms"] * 1e6, row["bytes"]), row


def read_tracks(trace):
    """The slices of each (process, thread), by their names. Viewers drop slices that overlap."""
    processes, threads, slices = {}, {}, defaultdict(list)
    for event in trace["traceEvents"]:
        assert isinstance(event["name"], str) and event["name"] and isinstance(event["args"], dict)
        assert all(type(event[key]) is int and event[key] > 0 for key in ("pid", "tid")), event
        place = event["pid"], event["tid"]
        if event["ph"] == "X":
            assert event["ts"] >= 0 and event["dur"] > 0, event
            for last in slices[place][-1:]:
                assert round(1000 * (last["ts"] + last["dur"])) <= round(1000 * event["ts"]), event
            slices[place].append(event)
        elif (event["ph"], event["name"]) == ("M", "process_name"):
            processes[event["pid"]] = event["args"]["name"]
        elif (event["ph"], event["name"]) == ("M", "thread_name"):
            threads[place] = event["args"]["name"]
        else:
            assert (event["ph"], event["name"]) == ("M", "thread_sort_index"), event
    assert slices.keys() <= threads.keys()
    assert len({thread for _, thread in threads}) == len(threads)
    return {(processes[place[0]], name): slices[place] for place, name in threads.items()}


run = Path(sys.argv[1])
profile = load(run / "profile.json")
check_profile(profile)
tracks = read_tracks(load(run / "trace.json"))
for replica in profile["replicas"]:
    process = f"replica {replica['rank']}"
    assert {name for owner, name in tracks if owner == process} >= TRACKS
    busy = ["steps", "compute", "loader"] + ["collectives"] * (len(profile["replicas"]) > 1)
    assert all(tracks[process, name] for name in busy), process


def total(field, **wanted):
    """The sum over the rows that have the wanted values."""
    return sum(row[field] for row in profile["rows"] if wanted.items() <= row.items())


def by_kernel():
    """Each kernel's time, over all the rows that share it."""
    times = defaultdict(float)
    for row in profile["rows"]:
        for kernel in row["kernels"]:
            times[kernel["name"]] += kernel["ms"]
    return times


def names(track, rank=0):
    return [event["name"] for event in tracks[f"replica {rank}", track]]


for expression in sys.argv[2:]:
    if not eval(expression):
        sys.exit(f"this does not hold: {expression}")

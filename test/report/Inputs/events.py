"""Trains ./model through kills, resumes and a full disk, and reads it as TensorBoard does."""

import json
import resource
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import (
    LegacyEventFileLoader,
    RawEventFileLoader,
)
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

RUN = Path("run")
TRAIN = ["./model", "train", "--out", RUN, "--threads", "1", "--validate-every", "4"]
START = [*TRAIN, "--steps", "10000000", "--save-every", "0"]


def train(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def files():
    return sorted(RUN.glob("events.out.tfevents.*.ingot"))


def plain(value):
    """As the log has it, where None stands for all that is not finite."""
    return float(np.float32(value)) if value is not None and np.isfinite(value) else None


def logged():
    curves = defaultdict(list)
    for line in map(json.loads, (RUN / "metrics.jsonl").read_text().splitlines()):
        step = line.pop("step")
        group = "validation" if "validation" in line else "train"
        for name, value in line.get("validation", line).items():
            if name != "samples":
                curves[f"{group}/{name}"].append((step, plain(value)))
    return curves


def stored():
    """Every record, with nothing purged or merged."""
    curves = defaultdict(list)
    for path in files():
        for event in LegacyEventFileLoader(str(path)).Load():
            assert abs(event.wall_time - time.time()) < 3600
            for value in event.summary.value:
                curves[value.tag].append((event.step, plain(value.simple_value)))
    return curves


def shown(viewer):
    viewer.Reload()
    return {
        tag: [(each.step, plain(make_ndarray(each.tensor_proto))) for each in viewer.Tensors(tag)]
        for tag in viewer.PluginTagToContent("scalars")
    }


def open_viewer():
    return EventAccumulator(str(RUN), tensor_size_guidance={"scalars": 0})


def check(last):
    """The files, a new TensorBoard and the one that has been open all along agree with the log."""
    log = logged()
    assert [step for step, _ in log["train/loss"]] == list(range(1, last + 1))
    assert stored() == log
    assert shown(open_viewer()) == log
    assert shown(watcher) == log
    return log


train(*START, "--stop-after", "12")
watcher = open_viewer()
names = ["loss", "rate", "grad_norm", "step_ms", "wait_ms", "loss_scale", "skipped", "accuracy"]
wanted = {f"train/{name}" for name in names} | {"validation/loss", "validation/accuracy"}
assert set(check(12)) == wanted

# A kill well after the checkpoint, and amid a record.
unsaved = ["--validate-every", "0", "--save-every", "0"]
with subprocess.Popen([*TRAIN, "--resume", *unsaved], stderr=subprocess.DEVNULL) as victim:
    while len(files()) < 2 or files()[-1].stat().st_size < 10000:
        assert victim.poll() is None
        time.sleep(0.001)
    victim.kill()
with files()[-1].open("r+b") as torn:
    torn.truncate(10000)
assert shown(watcher)["train/loss"][-1][0] > 30
train(*TRAIN, "--resume", "--stop-after", "20")
check(20)

# An earlier checkpoint, in the middle of a file.
early = (RUN / "checkpoint.ckpt").read_bytes()
train(*TRAIN, "--resume", "--stop-after", "40", "--save-every", "5")
check(40)
(RUN / "checkpoint.ckpt").write_bytes((RUN / "checkpoint-30.ckpt").read_bytes())
train(*TRAIN, "--resume", "--stop-after", "33", "--save-every", "0")
check(33)
(RUN / "checkpoint.ckpt").write_bytes(early)
train(*TRAIN, "--resume", "--stop-after", "21")
check(21)

# A new run leaves only others' events. One sample of its data is NaN.
foreign = RUN / "events.out.tfevents.1.elsewhere"
foreign.touch()
train(*START, "--overwrite", "--stop-after", "8", "--set", "x=x-nan.npy")
assert None in dict(check(8)["train/loss"]).values()
assert [path.stat().st_size > 0 for path in files()] == [False, True, True] and foreign.exists()


# Events are longer than the log's lines, and so meet a full disk first.
def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))


train(*START, "--overwrite", "--stop-after", "4")
said = train(*TRAIN, "--resume", *unsaved, status=1, preexec_fn=fill_disk)
assert f"cannot write '{files()[-1]}'" in said, said
records = RawEventFileLoader(str(files()[-1])).Load()
assert files()[-1].stat().st_size == sum(len(record) + 16 for record in records)
train(*TRAIN, "--resume", "--stop-after", "9")
check(9)

"""Plays a random history on a run's folder, and checks the folder after each action.

Usage: history.py MISHAPS SEED ROUNDS COMMAND...

COMMAND trains wander.ingot. A round is each action once, in a random order. The judge is a run of
each seed that never stopped, and kept a checkpoint of every step.
"""

import functools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import stored

MISHAPS, SEED, ROUNDS, *COMMAND = sys.argv[1:]
COMMAND += ["--threads=1", "--validate-every=3"]
LONGEST = 72
STOPS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU"]
dice = random.Random(int(SEED))


def train(folder, *flags, mishap=None):
    """Gives the exit status as a shell does, and standard error."""
    environment = dict(os.environ)
    if mishap:
        environment |= {"LD_PRELOAD": MISHAPS, "MISHAP": f"{mishap[0]} {int(mishap[1])} {folder}"}
    print(folder.name, *flags, mishap or "", flush=True)
    command = [*COMMAND, "--out", folder, *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    print(done.stderr, end="", flush=True)
    return (128 - done.returncode if done.returncode < 0 else done.returncode), done.stderr


def facts(checkpoint):
    content = checkpoint.read_bytes()
    return json.loads(content[24:][: int.from_bytes(content[16:24], "little")])["__metadata__"]


def log(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [{key: line[key] for key in line if not key.endswith("_ms")} for line in lines]


@functools.cache
def unbroken(seed):
    """The log, and for each step the tensors of each file."""
    folder = Path(f"unbroken-{seed}").absolute()
    flags = [f"--seed={seed}", f"--steps={LONGEST}", "--save-every=1", "--keep=999"]
    assert train(folder, *flags, "--stop-after=0")[0] == train(folder, "--resume")[0] == 0
    steps = {}
    for path in folder.glob("checkpoint*.ckpt"):
        state = stored(path, 16)
        role = {
            kind: {name.split("/")[1]: state[name] for name in state if name.startswith(kind)}
            for kind in ("parameter", "average")
        }
        steps[int(facts(path)["batches"])] = {
            "ckpt": state,
            "weights": role["parameter"],
            "ema": role["average"],
            "best": role["average"],
        }
    return log(folder), steps


def identify(path, seeds):
    """The seed and the step of the unbroken run that has the file's bits."""
    kind, tensors = (
        ("ckpt", stored(path, 16)) if path.suffix == ".ckpt" else (path.stem, stored(path))
    )
    found = [
        (seed, step)
        for seed in seeds
        for step, files in unbroken(seed)[1].items()
        if files[kind] == tensors
    ]
    assert len(found) == 1, f"{path} is of no step of an unbroken run"
    return found[0]


class History:
    def __init__(self):
        self.folder = Path("run-0").absolute()
        self.seed, self.folders = 0, 1
        self.flags = ["--save-every=4"]
        assert train(self.folder, *self.flags, "--stop-after=5")[0] == 0

    def survey(self):
        paths = [*self.folder.rglob("*.ckpt"), *self.folder.rglob("*.safetensors")]
        return {str(path.relative_to(self.folder)): identify(path, (0, 1)) for path in paths}

    def step(self):
        return int(facts(self.folder / "checkpoint.ckpt")["batches"])

    def more(self):
        """Flags that leave some steps to make."""
        length = int(facts(self.folder / "checkpoint.ckpt")["steps"])
        return ["--resume", f"--steps={max(length, self.step() // 3 * 3 + 9)}"]

    def check(self, before, *, clean=True, replaced=False):
        """A run that is not `clean` may have been cut short inside a save."""
        after = self.survey()
        newest = self.step()
        lines = log(self.folder)
        assert lines == unbroken(self.seed)[0][: len(lines)]
        assert newest == 0 or lines[-1]["step"] >= newest
        assert not clean or newest == 0 or lines[-1]["step"] == newest
        assert {after[name][0] for name in after if "/" not in name} == {self.seed}

        named = [line["step"] for line in lines if line.get("best") and line["step"] <= newest]
        scores = {
            line["step"]: line["validation"]["loss"]
            for line in lines
            if "validation" in line and line["step"] <= newest
        }
        assert not scores or named[-1] == min(scores, key=scores.get)
        best = after.get("best.safetensors", (0, None))[1]
        assert best in [None, *named][-1 if clean else -2 :]
        if clean:
            assert after["weights.safetensors"][1] == after["ema.safetensors"][1] == newest
            assert after.get("best.ckpt", (0, None))[1] == best

        for name, result in before.items():
            if name.startswith("set-aside"):
                assert after[name] == result
            elif (
                "/" not in name
                and not replaced
                and result
                not in [after[other] for other in after if Path(other).suffix == Path(name).suffix]
            ):
                successor = best if name.startswith("best.") else newest
                assert successor > result[1], f"{name} is gone"

    def resume(self, before):
        assert (
            train(self.folder, "--resume", f"--stop-after={self.step() + dice.randint(0, 5)}")[0]
            == 0
        )
        self.check(before)

    def extend(self, before):
        assert train(self.folder, *self.more())[0] == 0
        self.check(before)

    def stop(self, before, name):
        number, start = signal.Signals[name], self.step()
        self.resume(before)
        status, said = train(self.folder, *self.more(), mishap=(dice.randint(3, 8), number))
        assert status == 128 + number, status
        assert f"stopped after step {self.step()} " in said and self.step() >= start
        self.check(before)

    def kill(self, before):
        status, _ = train(self.folder, *self.more(), mishap=(dice.randint(1, 45), signal.SIGKILL))
        assert status != 0
        self.check(before, clean=False)

    def fill_disk(self, before):
        status, said = train(self.folder, *self.more(), mishap=(dice.randint(3, 45), 0))
        assert status == 1 and "No space left on device" in said
        assert "resuming" not in said or f"holds step {self.step()}\n" in said
        self.check(before, clean=False)

    def earlier(self):
        return dice.choice(
            sorted([*self.folder.glob("checkpoint*.ckpt"), *self.folder.glob("best.ckpt")])
        )

    def branch(self, before):
        old, source = self.folder, self.earlier()
        files = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
        self.folder = Path(f"run-{self.folders}").absolute()
        self.folders += 1
        flags = [
            "--resume",
            "--resume-from",
            source,
            f"--stop-after={int(facts(source)['batches']) + 1}",
        ]
        train(self.folder, *flags, mishap=(dice.randint(1, 60), signal.SIGKILL))
        assert train(self.folder, *flags)[0] == 0
        assert files == {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
        self.check({})

    def go_back_by_hand(self, before):
        self.resume(before)
        shutil.copy(self.earlier(), "copy.ckpt")
        os.replace("copy.ckpt", self.folder / "checkpoint.ckpt")
        before = self.survey()
        self.resume(before)

    def overwrite(self, before):
        seed = 1 - self.seed
        flags = [*self.flags, "--overwrite", f"--seed={seed}"]
        mishap = dice.choice([None, *[(dice.randint(1, 90), how) for how in (0, 9, 9, 15)]])
        train(self.folder, *flags, mishap=mishap)
        after = self.survey()
        kept = all(after.get(name) == before[name] for name in before if "/" not in name)
        saved = [
            name
            for name in after
            if after[name][0] == seed
            and name.endswith("checkpoint.ckpt")
            and not name.startswith(("set-aside", "ingot-next"))
        ]
        assert kept or saved, "the old run is gone, and the new one has not saved"
        assert mishap or saved
        self.seed = seed if saved else self.seed
        assert train(self.folder, "--resume", "--stop-after=0")[0] == 0
        self.check(before, clean=False, replaced=bool(saved))

    def overwrite_badly(self, before):
        self.resume(before)
        before = self.survey()
        flags = ["--overwrite", "--weights", self.folder, "--set=labels=y-wrong.npy"]
        assert train(self.folder, *flags)[0] == 1
        assert self.survey() == before

    def play(self):
        actions = [
            self.resume,
            self.extend,
            self.kill,
            self.kill,
            self.fill_disk,
            self.branch,
            self.go_back_by_hand,
            self.overwrite,
            self.overwrite,
            self.overwrite_badly,
        ]
        actions += [functools.partial(self.stop, name=name) for name in STOPS]
        for action in dice.sample(actions, len(actions)):
            while self.step() > LONGEST - 24:
                self.overwrite(self.survey())
            action(self.survey())


history = History()
for _ in range(int(ROUNDS)):
    history.play()
history.extend(history.survey())

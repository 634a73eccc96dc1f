"""The parts of the check that time training steps."""

import json
import statistics
import sys
from importlib.util import find_spec

from benchmarks import environment
from benchmarks.environment import CommandError
from benchmarks.peers import find_torch_version
from benchmarks.workloads import LanguageModel
from gpucheck.large import Job, Record
from gpucheck.session import ObstacleError, Session, print_header, print_row, print_verbatim


def measure(job: Job) -> list[Record]:
    """The steps after those that warm up."""
    steps = job.train(steps=job.workload.steps)
    job.clear()
    return steps[job.workload.warm_up_steps : job.workload.steps]


def average(steps: list[Record], key: str = "step_ms") -> float:
    """The mean, since the host sees the ends of steps in flight unevenly."""
    return statistics.fmean(step[key] for step in steps)


def time_steps(name: str, session: Session) -> bool:
    session.choose([name])
    job = Job(session, name)
    model, steps = job.workload.model, measure(job)
    size = f"a batch of {model.batch}"
    count, unit = model.batch, "Samples/s"
    if isinstance(model, LanguageModel):
        size = f"{model.batch} x {model.context} Zipf-distributed tokens"
        count, unit = model.batch * model.context, "Tokens/s"
    print(f"\n{name}: {job.plan['parameters']:,} parameters in bf16, on {size}, with AdamW.")
    print_header("ms a step", "Of that, reading", unit, "TFLOP/s", "First and last loss")
    ms = average(steps)
    times = [
        f"{ms:.2f}",
        f"{average(steps, 'wait_ms'):.2f}",
        f"{1000 * count / ms:,.0f}",
        f"{job.plan['flops_per_step'] / ms / 1e9:.0f}",
    ]
    losses = f"{steps[0]['loss']:.3f}, {steps[-1]['loss']:.3f}"
    print_row(*(["-"] * len(times) if session.card.simulated else times), losses)
    return True


def time_pytorch(session: Session) -> bool:
    """Passes if PyTorch ran in some way: a card may lack one kind of attention."""
    session.choose(["gpt2"])
    if not find_spec("torch"):
        raise ObstacleError(f"{sys.executable} has no PyTorch")
    job, simulated = Job(session, "gpt2"), session.card.simulated
    ours = average(measure(job))
    print(f"PyTorch {find_torch_version(sys.executable)} in bf16, with its fused AdamW. Its data")
    print("is on the GPU already, while Ingot reads each batch from the host.")
    print_header("Way", "ms a step", "Over Ingot's")

    def show(way: str, ms: float) -> None:
        print_row(way, *(["-", "-"] if simulated else [f"{ms:.2f}", f"{ms / ours:.2f}"]))

    show("Ingot", ours)
    times: dict[str, float] = {}

    def attempt(attention: str, mode: str) -> None:
        words = ["gpucheck.torch_step", "cpu" if simulated else "cuda", attention, mode]
        try:
            output = environment.run([sys.executable, "-m", *words], environment.module_variables())
        except CommandError as error:
            print_verbatim("\n".join([f"{attention}, {mode}:", *str(error).splitlines()[-12:]]))
            return
        steps = json.loads(output.splitlines()[-1])[job.workload.warm_up_steps :]
        times[attention] = statistics.fmean(steps)
        show(f"torch.compile, {mode}, {attention}", times[attention])

    for attention in ("MATH" if simulated else "CUDNN_ATTENTION", "FLASH_ATTENTION"):
        attempt(attention, "default")
    if times:
        attempt(min(times, key=times.__getitem__), "reduce-overhead")
    return bool(times)

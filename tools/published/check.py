"""Checks the shipped models against their publishers' weights and libraries.

It downloads about 1.2 GB of weights from Hugging Face.
"""

import argparse
import os

from benchmarks import environment

CASES = ["gpt2", "distilgpt2", "llama", "lora", "resnet", "fine-tuning"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/published-check", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--target", default="cpu", help="as for `ingot build` (default: cpu)")
    parser.add_argument("--threads", default=len(os.sched_getaffinity(0)), type=int)
    environment.add_arguments(parser)
    arguments = parser.parse_args()
    for case in arguments.cases:
        if case not in CASES:
            parser.error(f"there is no case '{case}'")

    ingot = environment.find_ingot(arguments.ingot)
    python = environment.find_torch_python(arguments.python)
    if not arguments.python:
        wanted = environment.ROOT / "tools/published/requirements.txt"
        environment.run_aloud([python, "-m", "pip", "install", "-q", "-r", wanted])
    words = [str(ingot), arguments.target, str(arguments.threads), *(arguments.cases or CASES)]
    environment.continue_in(python, "published.cases", words)

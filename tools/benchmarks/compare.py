"""Checks that Ingot and PyTorch learn the same from the same weights and batches."""

import argparse

from benchmarks import environment


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="GLOB", help="such as gpt or 'adam*' (default: all cases)"
    )
    parser.add_argument("--target", default="cpu", help="as for `ingot build` (default: cpu)")
    environment.add_arguments(parser)
    arguments = parser.parse_args()
    ingot = environment.find_ingot(arguments.ingot)
    python = environment.find_torch_python(arguments.python)
    flags = ["--ingot", str(ingot), "--target", arguments.target]
    environment.continue_in(python, "benchmarks.torch_compare", [*flags, *arguments.cases])

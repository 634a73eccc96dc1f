"""Runs under the interpreter that has PyTorch: INGOT TARGET THREADS CASE..."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
import torch
import transformers

from benchmarks.trainer import Compiler
from published.language import SMOL_LM, check_language_model, check_lora
from published.page import check_page
from published.session import Session
from published.vision import check_resnet

CHECKS: dict[str, Callable[[Session], None]] = {
    "gpt2": lambda s: check_language_model(s, "gpt2.ingot", "openai-community/gpt2", {}),
    "distilgpt2": lambda s: check_language_model(
        s, "gpt2.ingot", "distilbert/distilgpt2", {"depth": 6}
    ),
    "llama": lambda s: check_language_model(s, "llama.ingot", SMOL_LM, {}),
    "lora": check_lora,
    "resnet": check_resnet,
    "fine-tuning": check_page,
}


def main() -> None:
    ingot, target, threads, *cases = sys.argv[1:]
    torch.set_num_threads(int(threads))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.utils.disable_progress_bars()
    failed = False
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            session = Session(case, Compiler(Path(ingot), target), int(threads), Path(folder))
            CHECKS[case](session)
            failed |= session.failed
    sys.exit(failed)


if __name__ == "__main__":
    main()

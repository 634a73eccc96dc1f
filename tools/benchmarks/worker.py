"""A process that stays alive between its turns, and answers each line with a line."""

import os
import select
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from benchmarks.environment import Command, CommandError

# Long enough for torch.compile to take the largest workload.
PATIENCE_SECONDS = 1800


class Worker:
    """It is stopped between turns, so that its idle threads cannot spin in another's."""

    def __init__(self, command: Command, variables: Mapping[str, str]) -> None:
        self._words = [str(word) for word in command]
        self._variables = {**os.environ, **variables}

    def __enter__(self) -> Self:
        self._errors = tempfile.TemporaryFile("w+")
        try:
            self._process = subprocess.Popen(
                self._words,
                env=self._variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                text=True,
            )
        except OSError as error:
            raise CommandError(f"cannot run {self._words[0]}: {error.strerror}") from error
        try:
            self.greeting = self._read()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._errors.close()

    def _read(self) -> str:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], PATIENCE_SECONDS)[0]:
            raise CommandError(f"{shlex.join(self._words)} was silent for {PATIENCE_SECONDS} s")
        line: str = self._process.stdout.readline()
        if not line:
            status = self._process.wait()
            self._errors.seek(0)
            raise CommandError(
                f"{shlex.join(self._words)} ended with status {status}:\n{self._errors.read()}"
            )
        self._process.send_signal(signal.SIGSTOP)
        return line.strip()

    def ask(self, line: str) -> str:
        assert self._process.stdin
        self._process.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), f"{line}\n".encode())
        return self._read()

"""The check's findings, in Markdown."""

from pathlib import Path


class Report:
    """Saves and prints each line at once, so that a run that is cut short leaves what it found."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.write_text("")

    def add(self, *lines: str) -> None:
        text = "".join(f"{line}\n" for line in lines)
        with self._path.open("a") as file:
            file.write(text)
        print(text, end="", flush=True)

    def add_heading(self, title: str) -> None:
        self.add("", f"## {title}", "")

    def add_verbatim(self, text: str) -> None:
        self.add(*(f"    {line}" for line in text.splitlines()))

    def add_row(self, *cells: str) -> None:
        self.add(f"| {' | '.join(cells)} |")

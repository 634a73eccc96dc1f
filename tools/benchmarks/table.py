"""Markdown tables that appear row by row."""

from collections.abc import Sequence


class Table:
    """Each column is as wide as its title. All but the first are set to the right."""

    def __init__(self, titles: Sequence[str]) -> None:
        self._widths = [len(title) for title in titles]
        self.print_row(titles)
        self.print_row(["-" * width for width in self._widths])

    def print_row(self, cells: Sequence[str]) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True)]
        padded[0] = cells[0].ljust(self._widths[0])
        print(f"| {' | '.join(padded)} |", flush=True)

"""Results go to standard output; progress and messages to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence

from prognosig_training.progress import Progress


def printable(text: str) -> str:
    """Names come from users' files, and must not carry escape sequences to the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(printable(text), flush=True)


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


class TerminalProgress(Progress):
    def say(self, message: str) -> None:
        say(message)

    def track[Item](self, items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
        from rich.console import Console
        from rich.progress import track

        return track(items, f"  {description}", total=total, console=Console(stderr=True))

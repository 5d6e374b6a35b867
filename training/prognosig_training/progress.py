"""How a long job tells its caller what it is doing."""

from collections.abc import Iterable


class Progress:
    """Says nothing; the command line has one that draws."""

    def say(self, message: str) -> None:
        pass

    def track[Item](self, items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
        return items

"""Two changes to how BentoML supervises its workers, for which it has no settings."""

from typing import Any

from bentoml._internal.utils import circus

_CHECK_SECONDS = 2


class PrivateArbiter(circus.Arbiter):
    """BentoML's own takes commands on a loopback port from any local user, and looks for dead workers every 10 s."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # The plugin behind `bentoml serve --reload` is another process, and needs the port.
        if not options.get("plugins"):
            options |= {"endpoint": "inproc://commands", "pubsub_endpoint": "inproc://events"}
        super().__init__(*arguments, **options | {"check_delay": _CHECK_SECONDS})


def supervise_privately() -> None:
    """BentoML imports the service before it makes its supervisor."""
    circus.Arbiter = PrivateArbiter  # type: ignore[misc]

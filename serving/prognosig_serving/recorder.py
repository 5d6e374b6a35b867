"""Turns finished requests into audit lines and metrics. It works in batches, so a request pays only for an append."""

import asyncio
from datetime import UTC, datetime

import orjson

from prognosig_serving.audit import AuditLog
from prognosig_serving.drift import Spread
from prognosig_serving.metrics import REFUSED_REQUESTS, request_timer
from prognosig_serving.visits import Visit

FLUSH_SECONDS = 0.1
# A larger batch would be a pause that requests notice.
_MOST_VISITS = 64
_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z


class Recorder:
    def __init__(self, audit: AuditLog | None = None) -> None:
        self._audit = audit
        self._visits: list[Visit] = []
        self._lines: list[bytes] = []
        self._spreads: dict[tuple[str, int | None], Spread] = {}
        self._changed: set[Spread] = set()
        self._due = False

    def add(self, visit: Visit) -> None:
        self._visits.append(visit)
        if len(self._visits) >= _MOST_VISITS or visit.reserved:
            self._digest()
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)

    def flush(self) -> None:
        self._due = False
        self._digest()
        while self._changed:
            self._changed.pop().publish()
        lines, self._lines = self._lines, []
        if lines and self._audit:
            self._audit.add(lines)

    def close(self) -> None:
        self.flush()
        if self._audit:
            self._audit.close()

    def _digest(self) -> None:
        visits, self._visits = self._visits, []
        for visit in visits:
            request_timer(visit.route, visit.status).observe(visit.seconds)
            if visit.cause:
                REFUSED_REQUESTS.labels(visit.cause).inc()
            models = []
            for card, samples, refused, parts in visit.answers:
                name, version = card.name, card.version
                if (spread := self._spreads.get((name, version))) is None:
                    spread = self._spreads[name, version] = Spread(card)
                self._changed.add(spread)
                for part in parts:
                    spread.add(part)
                models.append({"name": name, "version": version, "samples": samples, "refused": refused})
            line = {
                "time": datetime.fromtimestamp(visit.time, UTC),
                "key": visit.key,
                "route": visit.route,
                "status": visit.status,
                "cause": visit.cause,
                "microseconds": int(visit.seconds * 1e6),
                "bytes": visit.size,
                "sha256": visit.digest,
                "models": models,
            }
            self._lines.append(orjson.dumps(line, option=_LINE))

"""The models that one worker holds, kept in step with their source."""

import asyncio
import logging
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from prognosig_contracts.errors import BundleError, PrognosigError, StoreError
from prognosig_registry.scoring.cases import tested_scorer
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.catalog import Catalog, Version
from prognosig_registry.store.location import Store
from prognosig_serving.sources import ModelSource, Registry

REFRESH_SECONDS, RETRY_SECONDS = 2.0, 10.0
# How long a request waits for a registry that does not answer.
PATIENCE_SECONDS = 10.0
# Besides the champions, which always stay loaded.
MAX_OTHER_VERSIONS = 16
logger = logging.getLogger("bentoml.prognosig")


class _Failure(NamedTuple):
    kind: type[PrognosigError]
    cause: str
    retry_at: float


class ModelPool:
    """Its state changes only on the event loop; the source is read in threads."""

    def __init__(self, source: Store | ModelSource) -> None:
        self._source = Registry(source) if isinstance(source, Store) else source
        self._catalog = self._source.last_served()
        self._loaded: OrderedDict[Version, Scorer] = OrderedDict()
        self._loading: dict[Version, asyncio.Task[Scorer | _Failure]] = {}
        self._failed: dict[Version, _Failure] = {}
        self._reading, self._reads = asyncio.Lock(), 0
        self._refreshes: set[asyncio.Task[None]] = set()
        # The source's own champions, which differ from those served while one is rejected.
        self._wanted: set[Version] = set()
        self.outage: str | None = None

    @property
    def rejected_champions(self) -> int:
        return len(self._wanted & self._failed.keys()) + len(self._source.rejected)

    async def catalog(self, patience: float = PATIENCE_SECONDS) -> Catalog:
        """What is served: up to date if the source answers in time, and otherwise as it was."""
        if not self.outage:
            self._refreshes.add(task := asyncio.create_task(self.refresh()))
            task.add_done_callback(self._refreshes.discard)
            if not (await asyncio.wait([task], timeout=patience))[0]:
                self._report(f"The model store at {self._source} is slow to answer. Try again shortly.")
        return self._catalog

    async def get(self, reference: str) -> Scorer:
        version = self._catalog.find(reference) or (await self.catalog()).find(reference)
        if version is None and self.outage:
            raise StoreError(f"That model is not among those last seen. {self.outage}")
        return await self._load(version or self._catalog.resolve(reference))

    async def champions(self) -> list[Scorer]:
        """Those that load: one damaged model must not stop the others from answering."""
        scorers = []
        for version in self._catalog.champions or (await self.catalog()).champions:
            # Trying again is left to the poll, because a download that hangs would hold up the others' answers.
            if version not in self._failed:
                with suppress(PrognosigError):
                    scorers.append(await self._load(version))
        return scorers

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            await self.refresh()

    async def refresh(self) -> None:
        """Callers that wait together share one reading."""
        # The reading under way may have started before the change that this caller is after.
        fresh_enough = self._reads + 1 + self._reading.locked()
        async with self._reading:
            if self._reads >= fresh_enough:
                return
            try:
                await self._adopt(await asyncio.to_thread(self._source.catalog))
                self._report(None)
            except Exception as error:  # Whatever a failing store raises, the polling must go on.
                known = isinstance(error, PrognosigError)
                self._report(str(error) if known else f"Reading {self._source} failed with {type(error).__name__}.")
            finally:
                self._reads += 1

    def _report(self, outage: str | None) -> None:
        if bool(outage) != bool(self.outage):
            logger.warning("%s", outage or f"The model store at {self._source} answers again.")
        self.outage = outage

    async def _adopt(self, latest: Catalog) -> None:
        """Requests see the new catalog only when its champions are loaded and tested."""
        self._wanted, listed = set(latest.champions), set(latest.versions)
        self._failed = {version: failure for version, failure in self._failed.items() if version in listed}
        for champion in latest.champions:
            try:
                await self._load(champion)
            except PrognosigError:
                if last_good := self._catalog.find(champion.name):
                    latest = latest.with_champion(last_good)
        changed, self._catalog = latest.versions != self._catalog.versions, latest
        if changed:
            await asyncio.to_thread(self._source.remember, latest)

    async def _load(self, version: Version) -> Scorer:
        if (scorer := self._loaded.get(version)) is not None:
            self._loaded.move_to_end(version)
            return scorer
        if (failure := self._failed.get(version)) and time.monotonic() < failure.retry_at:
            raise failure.kind(failure.cause)
        if version not in self._loading:
            self._loading[version] = asyncio.create_task(self._fetch(version))
        # The fetch's own outcome: by the time that this caller wakes, the pool may have dropped its record.
        outcome = await asyncio.shield(self._loading[version])
        if isinstance(outcome, _Failure):
            raise outcome.kind(outcome.cause)
        return outcome

    async def _fetch(self, version: Version) -> Scorer | _Failure:
        try:
            scorer = await asyncio.to_thread(lambda: tested_scorer(self._source.fetch(version)))
        except Exception as error:
            cause = str(error) if isinstance(error, PrognosigError) else f"Loading failed with {type(error).__name__}."
            if version not in self._failed:
                logger.warning("%s@%s is rejected. %s", version.name, version.number, cause)
            kind = StoreError if isinstance(error, StoreError) else BundleError
            failure = self._failed[version] = _Failure(kind, cause, time.monotonic() + RETRY_SECONDS)
            return failure
        finally:
            del self._loading[version]
        self._loaded[version] = scorer
        self._failed.pop(version, None)
        kept = self._wanted | set(self._catalog.champions)
        for stale in [other for other in self._loaded if other not in kept][:-MAX_OTHER_VERSIONS]:
            del self._loaded[stale]
        return scorer

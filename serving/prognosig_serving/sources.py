"""Where the service gets its models: the registry, or exported files. These calls block, so they run in threads."""

import logging
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from prognosig_contracts.errors import BundleError, PrognosigError, StoreError
from prognosig_registry.archive import SUFFIX, read_archive
from prognosig_registry.bundle import Bundle, sha256
from prognosig_registry.scoring.cases import tested_scorer
from prognosig_registry.scoring.output import write_whole
from prognosig_registry.store.cache import fetch
from prognosig_registry.store.catalog import CHAMPION, Catalog, Version, read_catalog
from prognosig_registry.store.location import Store, is_created
from prognosig_registry.store.promotion import deserves_alias

MODELS_VARIABLE = "PROGNOSIG_MODELS"
_VERSIONS = TypeAdapter(list[Version])
logger = logging.getLogger("bentoml.prognosig")


class Registry:
    """What was last served is kept beside the cached bundles, so that a restart needs no registry."""

    # Its versions are listed unread, so it is the pool that finds the unsound ones.
    rejected: Collection[Path] = ()

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = store.home / "bundles" / f"served-{sha256(os.fsencode(str(store)))[:16]}.json"
        self._served: list[Version] = []
        with suppress(OSError, ValidationError):
            self._served = _VERSIONS.validate_json(self._file.read_bytes())

    def __str__(self) -> str:
        return str(self._store)

    def catalog(self) -> Catalog:
        if self._served and self._store.database and not is_created(self._store.database):
            raise StoreError(f"The model store at {self} has gone. Put it back, or train a model to start a new one.")
        return read_catalog(self._store)

    def fetch(self, version: Version) -> Bundle:
        return fetch(self._store, version)

    def last_served(self) -> Catalog:
        return Catalog(self._served)

    def remember(self, catalog: Catalog) -> None:
        if catalog.versions != self._served:
            self._served = catalog.versions
            try:
                write_whole(self._file, _VERSIONS.dump_json(self._served))
            except PrognosigError as error:
                logger.warning("A restart will need the registry. %s", error)


class Exports:
    """One exported model, or a folder of them. It needs no MLflow."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: dict[Path, tuple[int, int]] = {}
        # What each file held when it was last sound, and whether that may become a champion.
        self._held: dict[Path, tuple[Version, bool]] = {}
        self.rejected: set[Path] = set()

    def __str__(self) -> str:
        return str(self._path)

    def catalog(self) -> Catalog:
        """A name's champion is its newest version that was exported as one; failing that, that beats chance."""
        try:
            paths = [self._path] if self._path.is_file() else sorted(self._path.iterdir())
            files = {path: path.stat() for path in paths if path.suffix == SUFFIX and path.is_file()}
        except OSError as error:
            raise StoreError(f"Cannot read the exported models at {self}: {error.strerror}. Check the path.") from None
        seen = {path: (status.st_ctime_ns, status.st_size) for path, status in files.items()}
        held = {path: self._read(path) if seen[path] != self._seen.get(path) else self._held.get(path) for path in seen}
        self._seen, self._held = seen, {path: one for path, one in held.items() if one}
        self.rejected.intersection_update(seen)
        # Of two files with one name and number, a champion's export counts, and then the one written last.
        ranked = sorted(self._held, key=lambda path: (self._held[path][0].aliases, files[path].st_mtime_ns))
        distinct = {(one.name, one.number): (one, fit) for one, fit in map(self._held.__getitem__, ranked)}.values()
        catalog = Catalog(one for one, _ in distinct)
        worthy = sorted((one for one, fit in distinct if fit), key=lambda one: (CHAMPION in one.aliases, one.number))
        for champion in {one.name: one for one in worthy}.values():
            catalog = catalog.with_champion(replace(champion, aliases=(CHAMPION,)))
        return catalog

    def _read(self, path: Path) -> tuple[Version, bool] | None:
        try:
            archive = read_archive(path)
            # Here, so that an older file is the champion even for a worker that has never served it.
            tested_scorer(archive.bundle)
        except PrognosigError as error:
            logger.warning("%s is rejected. %s", path.name, error)
            self.rejected.add(path)
            return self._held.get(path)
        self.rejected.discard(path)
        card = archive.bundle.card
        aliases = (CHAMPION,) if CHAMPION in card.aliases else ()
        return Version(card.name, card.version or 1, archive.digest, aliases), bool(aliases) or deserves_alias(card)

    def fetch(self, version: Version) -> Bundle:
        for path in [path for path, (held, _) in self._held.items() if held.digest == version.digest]:
            with suppress(PrognosigError):
                if (archive := read_archive(path)).digest == version.digest:
                    bundle = archive.bundle
                    return bundle.as_version(version.name, version.number, version.aliases, bundle.card.validations)
        raise BundleError(f"The file of {version.name}@{version.number} is gone or damaged. Copy it to {self} again.")

    def last_served(self) -> Catalog:
        return Catalog([])

    def remember(self, catalog: Catalog) -> None:
        """The files are their own record."""


type ModelSource = Registry | Exports


def configured_source(store: Store, exports: Path | None = None) -> ModelSource:
    path = exports or os.environ.get(MODELS_VARIABLE)
    return Exports(Path(path).expanduser().absolute()) if path else Registry(store)

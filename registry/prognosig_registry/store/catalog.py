"""Which versions are registered, and which one a reference such as `name@champion` means."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from prognosig_contracts.card import ModelList, ModelSummary
from prognosig_contracts.errors import UnknownModelError, some, suggest
from prognosig_registry.store.location import Store, is_created

CHAMPION, CHALLENGER, LATEST = "champion", "challenger", "latest"
# Only versions with this tag are Prognosig's: the registry may hold other teams' models too.
DIGEST_TAG = "prognosig.digest"
# Followed by a cohort's checksum.
VALIDATION_TAG = "prognosig.validation."


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    digest: str
    aliases: tuple[str, ...]
    # As JSON, in the order of their tags.
    validations: tuple[str, ...] = ()


class Catalog:
    """The registry at one moment."""

    def __init__(self, versions: Iterable[Version]) -> None:
        self.by_name: dict[str, list[Version]] = {}
        self._by_reference: dict[str, Version] = {}
        for version in sorted(versions, key=lambda version: (version.name, version.number)):
            self.by_name.setdefault(version.name, []).append(version)
            for selector in (*version.aliases, version.number, LATEST):
                self._by_reference[f"{version.name}@{selector}"] = version

    def find(self, reference: str) -> Version | None:
        return self._by_reference.get(reference if "@" in reference else f"{reference}@{CHAMPION}")

    def resolve(self, reference: str) -> Version:
        if version := self.find(reference):
            return version
        name, at, selector = reference.partition("@")
        if name not in self.by_name:
            remedy = suggest(name, self.by_name) if self.by_name else "None is registered yet: run `prognosig train`."
            raise UnknownModelError(f"There is no model called '{name[:120]}'. {remedy}")
        versions = self.by_name[name]
        if not at or selector == CHAMPION:
            raise UnknownModelError(
                f"'{name}' has no champion, which takes a version that beats chance or a promotion. "
                f"Ask for a version, such as '{name}@{versions[-1].number}', or use `prognosig models promote`."
            )
        known = [LATEST, *(alias for one in versions for alias in one.aliases), *(one.number for one in versions)]
        raise UnknownModelError(f"'{name}' has no version or alias '{selector[:120]}'. Use one of: {some(known, 20)}.")

    @property
    def versions(self) -> list[Version]:
        return [version for versions in self.by_name.values() for version in versions]

    def with_champion(self, champion: Version) -> Catalog:
        """The same versions, but for this one as its name's champion."""
        others = [
            replace(
                one, aliases=tuple(alias for alias in one.aliases if alias != CHAMPION or one.name != champion.name)
            )
            for one in self.versions
            if (one.name, one.number) != (champion.name, champion.number)
        ]
        return Catalog([*others, champion])

    @property
    def champions(self) -> list[Version]:
        return [version for name in self.by_name if (version := self.find(name))]

    def summary(self) -> ModelList:
        return ModelList(
            models=[
                ModelSummary(
                    name=name,
                    versions=[version.number for version in versions],
                    aliases={alias: version.number for version in versions for alias in version.aliases},
                )
                for name, versions in self.by_name.items()
            ]
        )


def read_catalog(store: Store) -> Catalog:
    with store.errors():
        return Catalog(_from_sqlite(store.database) if store.database else _from_client(store))


def _from_sqlite(database: Path) -> Iterator[Version]:
    """Read directly, so that a cached model answers without the seconds that importing MLflow takes."""
    if not is_created(database):
        return
    query = """
        SELECT version.name, version.version, tag.value, alias.alias
        FROM model_versions AS version
        JOIN model_version_tags AS tag USING (name, version)
        LEFT JOIN registered_model_aliases AS alias USING (name, version)
        WHERE tag.key = ? AND version.current_stage != 'Deleted_Internal'
    """
    aliases: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    validations: dict[tuple[str, int], list[str]] = defaultdict(list)
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True, timeout=30)) as connection:
        for name, number, digest, alias in connection.execute(query, [DIGEST_TAG]):
            aliases[name, number, digest] += [alias] if alias else []
        query = "SELECT name, version, value FROM model_version_tags WHERE key LIKE ? ORDER BY key"
        for name, number, value in connection.execute(query, [f"{VALIDATION_TAG}%"]):
            validations[name, number].append(value)
    for key, names in aliases.items():
        yield Version(*key, tuple(sorted(names)), tuple(validations[key[:2]]))


def _from_client(store: Store) -> Iterator[Version]:
    client = store.client()
    aliases: dict[tuple[str, int], list[str]] = defaultdict(list)
    for model in _every_page(client.search_registered_models):
        for alias, number in model.aliases.items():
            aliases[model.name, int(number)].append(alias)
    for version in _every_page(client.search_model_versions):
        if digest := version.tags.get(DIGEST_TAG):
            key = (version.name, int(version.version))
            validations = (value for tag, value in sorted(version.tags.items()) if tag.startswith(VALIDATION_TAG))
            yield Version(*key, digest, tuple(sorted(aliases[key])), tuple(validations))


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    page = search(max_results=1000)
    yield from page
    while page.token:
        page = search(max_results=1000, page_token=page.token)
        yield from page

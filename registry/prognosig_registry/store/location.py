"""Where the store is, and a client for it."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote

from platformdirs import user_data_path

from prognosig_contracts.errors import StoreError
from prognosig_contracts.telemetry import disable_telemetry

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "prognosig"
_SQLITE = "sqlite:///"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_MLFLOW_DEFAULTS = {
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own default retries an unreachable server for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}


@dataclass(frozen=True)
class Store:
    home: Path
    uri: str

    @classmethod
    def from_environment(cls) -> Self:
        home = Path(os.environ.get("PROGNOSIG_HOME") or user_data_path("prognosig")).expanduser().resolve()
        uri = os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(home / "mlflow.db")
        return cls(home, _sqlite_uri(database) if (database := cls(home, uri).database) else uri)

    @property
    def database(self) -> Path | None:
        """The SQLite file, when the store is embedded."""
        if not self.uri.startswith(_SQLITE):
            return None
        return Path(unquote(self.uri.removeprefix(_SQLITE).partition("?")[0])).resolve()

    @property
    def artifact_root(self) -> str | None:
        """None when a server decides. MLflow's own choice would be the working directory."""
        if self.uri.startswith(("http:", "https:", "databricks")):
            return None
        return ((self.database.parent if self.database else self.home) / "artifacts").as_uri()

    def __str__(self) -> str:
        return _without_passwords(self.uri)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turns whatever MLflow, its database or the disk raises into one message."""
        try:
            yield
        except Exception as error:
            source = type(error).__module__.partition(".")[0]
            if not isinstance(error, OSError) and source not in ("mlflow", "sqlalchemy", "sqlite3", "alembic"):
                raise
            cause = _without_passwords(str(error).strip().partition("\n")[0][:400])
            raise StoreError(
                f"The model store at {self} failed: {cause} "
                "Check PROGNOSIG_HOME and MLFLOW_TRACKING_URI, and that the store is reachable and writable."
            ) from None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """One writer at a time on this machine. The system releases it if the holder is killed."""
        from filelock import FileLock

        folder = self.database.parent if self.database else self.home
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder / "store.lock"):
            yield

    def client(self) -> MlflowClient:
        mlflow = import_mlflow()
        if self.database and not is_created(self.database):
            self._create(self.database)
        self.follow_move()
        return mlflow.MlflowClient(self.uri, self.uri)

    def follow_move(self) -> None:
        """MLflow records absolute paths. When the store's folder was moved or restored elsewhere, they are updated."""
        if not (self.database and is_created(self.database)):
            return
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            query = (
                "SELECT artifact_location FROM experiments WHERE name = ? AND artifact_location LIKE 'file:%/artifacts'"
            )
            for (old,) in connection.execute(query, [EXPERIMENT]).fetchall():
                if old != self.artifact_root and (self.database.parent / "artifacts").is_dir():
                    for table, column in _PATH_COLUMNS:
                        connection.execute(
                            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                            f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                            {"old": old, "new": self.artifact_root},
                        )

    def uri_for_mlflow(self) -> str:
        with self.errors():
            self.follow_move()
        return self.uri

    def _create(self, database: Path) -> None:
        """Under another name first: MLflow's migrations survive neither a second writer nor a kill."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with self.lock(), tempfile.TemporaryDirectory(dir=database.parent) as scratch:
            if not is_created(database):
                draft = Path(scratch) / database.name
                SqlAlchemyStore(_sqlite_uri(draft), self.artifact_root).engine.dispose()
                draft.replace(database)


def import_mlflow() -> ModuleType:
    """It reads these settings as it loads."""
    disable_telemetry()
    for name, value in _MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow

    return mlflow


def is_created(database: Path) -> bool:
    """An empty file, as `touch` or a stray client leaves, is not a store yet."""
    return database.exists() and database.stat().st_size > 0


def _sqlite_uri(path: Path) -> str:
    return _SQLITE + re.sub(r"[%?#]", lambda match: quote(match[0]), path.as_posix())


def _without_passwords(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)

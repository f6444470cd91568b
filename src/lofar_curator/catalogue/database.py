"""Connections and transactions."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, QueuePool, create_engine, func, select
from sqlalchemy.exc import StatementError

from lofar_curator.catalogue.tables import changes
from lofar_curator.errors import InvalidError, WorkspaceError
from lofar_curator.files import placing
from lofar_curator.model.labels import Actor
from lofar_curator.model.records import Change, ChangeKind

BUSY_TIMEOUT_SECONDS = 60
CACHE_KIB = 65_536


class Transaction:
    """One consistent view of the catalogue."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def execute(
        self, statement: Executable, rows: Sequence[Mapping[str, Any]] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, rows)

    def last_change(self) -> int:
        """The id of the newest change, which names this state of the workspace."""
        return self.execute(select(func.max(changes.c.id))).scalar() or 0


class Edit(Transaction):
    """A write that history records as one change, if `touched` is set by the time it ends."""

    def __init__(self, connection: Connection, actor: Actor, kind: ChangeKind) -> None:
        super().__init__(connection)
        self.actor = actor
        self.kind = kind
        self.id = self.last_change() + 1
        self.at = time.time()
        self.summary = ""
        self.undoes: int | None = None
        self.touched = False

    def as_change(self) -> Change:
        actor, at = self.actor, datetime.fromtimestamp(self.at, UTC)
        return Change(
            self.id, at, actor.name, actor.origin, actor.view, self.kind, self.summary, self.undoes, False
        )

    def record(self) -> None:
        row = {
            "id": self.id,
            "at": self.at,
            "author": self.actor.name,
            "origin": self.actor.origin,
            "view": self.actor.view,
            "request_id": self.actor.request_id,
            "client": self.actor.client,
            "kind": self.kind.value,
            "summary": self.summary,
            "undoes": self.undoes,
        }
        self.execute(changes.insert(), [row])


class Catalogue:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        # SQLite's waiting writers poll and can starve; threads of one process queue here instead.
        self._writer = threading.Lock()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Keep it short: a writer cannot commit until it ends."""
        with self._begin("BEGIN") as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """For what is no one's decision and needs no history, such as scores."""
        with self._writer, self._begin("BEGIN IMMEDIATE") as connection:
            yield Transaction(connection)

    @contextmanager
    def edit(self, actor: Actor, kind: ChangeKind) -> Iterator[Edit]:
        with self.write() as transaction:
            edit = Edit(transaction.connection, actor, kind)
            yield edit
            if edit.touched:
                edit.record()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while others write."""
        try:
            with (
                placing(path) as temporary,
                closing(self._connect()) as source,
                closing(sqlite3.connect(temporary)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise WorkspaceError(f"cannot copy {self.path} to {path.parent}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        # A rollback journal, because WAL fails on NFS and Lustre.
        for pragma in (
            "journal_mode=TRUNCATE",
            "synchronous=FULL",
            "foreign_keys=ON",
            f"cache_size=-{CACHE_KIB}",
        ):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    @contextmanager
    def _begin(self, statement: str) -> Iterator[Connection]:
        with self._explaining_errors(), self._engine.connect() as connection:
            connection.exec_driver_sql(statement)
            yield connection
            connection.commit()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise InvalidError(f"{error.object!a} is not valid text") from error
        except (StatementError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, StatementError) else error
            damaged = getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            advice = "Restore it from a backup." if damaged else "Nothing was changed."
            raise WorkspaceError(f"{self.path}: {cause}. {advice}") from error

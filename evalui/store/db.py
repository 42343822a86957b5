"""One connection to a workspace: opening, migrating, transactions and locks."""

import os
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from evalui.errors import EvaluiError
from evalui.store import schema

APPLICATION_ID = 0x65766C75
SECONDS_TO_WAIT = 30
Parameters = Sequence[Any] | Mapping[str, Any]

# With secure_delete, what a panellist withdraws is overwritten and not only unlinked.
_SETTINGS = "pragma foreign_keys = on; pragma synchronous = full; pragma secure_delete = on"
_TROUBLES = {
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full. Free some space and try again; nothing stored is lost",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_READONLY: "is read-only. Allow writing to it and its folder, or work on a copy",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder exists and can be written to",
    sqlite3.SQLITE_CORRUPT: "is damaged. Keep it, and go on from your latest backup",
    sqlite3.SQLITE_NOTADB: "is not an evalui workspace, or is damaged",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and try again",
}


class Db:
    """Use it in a `with` block, which closes it and puts the disk's troubles into words."""

    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path).absolute()
        if not create and not self.path.exists():
            raise EvaluiError(f"There is no workspace at {path}. `evalui run` or `evalui serve` starts one.")
        # Even a read would leave read-only files of SQLite's beside it, which go on refusing once it is writable.
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise EvaluiError(f"The workspace {self.path.name} {_TROUBLES[sqlite3.SQLITE_READONLY]}.")
        with self.explaining():
            self._connection = sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT, isolation_level=None)
        try:
            with self.explaining():
                if not (version := self._format()) and not create:
                    raise EvaluiError(f"{self.path.name} is empty, not an evalui workspace.")
                if version < len(schema.MIGRATIONS):
                    self._migrate()
                self._connection.executescript(_SETTINGS)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            with self.explaining():
                raise error

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if trouble := _TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise EvaluiError(f"The workspace {self.path.name} {trouble}.") from error
            raise

    def _format(self) -> int:
        with self.read():
            version, made_by = int(self.value("pragma user_version")), self.value("pragma application_id")
            foreign = self.value("select 1 from sqlite_schema where tbl_name != '_sqlite_migrations'")
        if made_by != APPLICATION_ID and foreign:
            raise EvaluiError(f"{self.path.name} is a database of another program, not an evalui workspace.")
        if version > len(schema.MIGRATIONS):
            raise EvaluiError(
                f"{self.path.name} was written by a newer evalui (format {version}; this one reads up to "
                f"{len(schema.MIGRATIONS)}). Upgrade evalui. The file has not been touched."
            )
        return version

    def _migrate(self) -> None:
        from sqlite_utils import Database, Migrations

        migrations = Migrations("evalui")
        for number, script in enumerate(schema.MIGRATIONS, 1):
            marked = f"{script}; pragma user_version = {number}; pragma application_id = {APPLICATION_ID};"
            if number == 1:
                marked += f"insert into settings values ('workspace', '{secrets.token_hex(4)}');"
            migrations(name=str(number))(lambda db, script=marked: db.executescript(script))
        with self.lock("migrate", wait=-1):  # for as long as another process needs to back up and migrate
            if 0 < (version := self._format()) < len(schema.MIGRATIONS):
                self.backup(self.path.with_name(f"{self.path.stem}.format-{version}{self.path.suffix}"))
            self._connection.executescript("pragma page_size = 8192; pragma journal_mode = wal")
            with closing(Database(self.path)) as database:
                migrations.apply(database)

    def backup(self, target: Path) -> None:
        from evalui.formats import replacing

        if target.resolve() == self.path.resolve():
            raise EvaluiError("A backup needs another file than the workspace itself.")
        if Path(f"{target}-wal").exists():
            raise EvaluiError(f"{target.name} is a workspace in use. Give the backup another name.")
        with replacing(target) as partial, self.explaining(), closing(sqlite3.connect(partial)) as copy:
            try:
                self._connection.backup(copy)
            except sqlite3.OperationalError as error:
                raise EvaluiError(f"{target.name} cannot be written ({error}). Is its disk full?") from None
            # Pages are copied unread, and a damaged copy must not take the place of a sound one.
            if copy.execute("pragma quick_check(1)").fetchone() != ("ok",):
                raise EvaluiError(f"The workspace {self.path.name} {_TROUBLES[sqlite3.SQLITE_CORRUPT]}.")

    @contextmanager
    def lock(self, name: str, wait: float = 0) -> Iterator[None]:
        """Keeps other processes and threads out. The system lets go of it if the process dies."""
        lock = FileLock(f"{self.path.resolve()}.{name}.lock", is_singleton=True)
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise Busy("Another run or import is at work on this eval. Wait for it to end, or cancel it.") from None
        except OSError as error:
            raise EvaluiError(f"The folder of {self.path.name} cannot be written to: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction that takes the write lock at once. Inside another, it is part of that one."""
        with self._transaction("begin immediate"):
            yield

    @contextmanager
    def read(self) -> Iterator[None]:
        """One moment's view for several queries."""
        with self._transaction("begin"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self._connection.execute(begin)
        try:
            yield
            self._connection.commit()
        finally:
            self._connection.rollback()

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """For rows that count only once published. That later commit waits for the disk, and so covers them."""
        self.run("pragma synchronous = normal")
        try:
            yield
        finally:
            self.run("pragma synchronous = full")

    @contextmanager
    def deleting_in_bulk(self) -> Iterator[None]:
        """With foreign keys on, SQLite would search every child table once for each deleted row."""
        self.run("pragma foreign_keys = off")
        try:
            yield
        finally:
            self.run("pragma foreign_keys = on")

    def let_others_write(self) -> None:
        """Between the batches of a long job. SQLite keeps no queue, so a rater gets in only during a gap."""
        time.sleep(0.002)

    def run(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._connection.executemany(sql, rows)

    def all(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self._connection.execute(sql, parameters).fetchall()

    def one(self, sql: str, parameters: Parameters = ()) -> Any:
        return self._connection.execute(sql, parameters).fetchone()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.one(sql, parameters)
        return row and row[0]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.run(sql, parameters)]

    def setting(self, name: str) -> str | None:
        value: str | None = self.value("select value from settings where name = ?", [name])
        return value

    def remember(self, name: str, value: str) -> None:
        with self.write():
            self.run("insert or replace into settings values (?, ?)", [name, value])


class Busy(EvaluiError):
    """Someone else holds the lock."""

"""What the routes share: the workspace, and who a request comes from."""

import asyncio
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from evalui.review import access
from evalui.store import Db, people
from evalui.store.people import Pass

T = TypeVar("T")
SEAT = re.compile(r"([0-9a-f]{8})-([orpt])([0-9]{1,12})(?:-((?:[0-9a-f]{2}){1,400}))?")


class Seat(NamedTuple):
    """A place at the rating screen. Each has its own address, cookie and outbox, so one browser can hold several."""

    workspace: str
    kind: str  # o: the owner, by eval; r: a reviewer; p: a panel; t: its rehearsal
    id: int
    participant: str = ""  # a panellist's outside id

    def __str__(self) -> str:
        place = f"{self.workspace}-{self.kind}{self.id}"
        return f"{place}-{self.participant.encode().hex()}" if self.participant else place

    @classmethod
    def parse(cls, text: str) -> "Seat | None":
        if not (match := SEAT.fullmatch(text)):
            return None
        workspace, kind, id_, participant = match.groups("")
        return cls(workspace, kind, int(id_), bytes.fromhex(participant).decode(errors="replace"))

    @property
    def is_rehearsal(self) -> bool:
        return self.kind == "t"

    @property
    def link_cookie(self) -> str:
        return f"evalui-{self.workspace}-{self.kind}{self.id}"

    @property
    def own_cookie(self) -> str:
        """A panellist's, once they have joined."""
        return f"evalui-{self}-me"


def owner_cookie(db: Db) -> str:
    return f"evalui-{db.setting('workspace')}-owner"


def is_owner(db: Db, cookies: Mapping[str, str]) -> bool:
    return access.check(db, cookies.get(owner_cookie(db))) == access.OWNER


def owner_seat(db: Db, eval_id: int) -> Seat:
    return Seat(db.setting("workspace") or "", "o", eval_id)


def seat_of(db: Db, granted: Pass, participant: str) -> Seat:
    workspace = db.setting("workspace") or ""
    if granted.role == "rater":
        return Seat(workspace, "r", granted.rater_id or 0)
    if granted.role == "rehearsal":
        return Seat(workspace, "t", granted.pool_id or 0)
    return Seat(workspace, "p", granted.pool_id or 0, participant)


def admitted(db: Db, seat: Seat, cookies: Mapping[str, str]) -> Pass | None:
    """What the cookies allow at this seat. A panel's link gives a pass with no rater until its holder joins."""
    if seat.workspace != db.setting("workspace"):
        return None
    if seat.kind == "o":
        return access.OWNER if is_owner(db, cookies) else None
    link = access.check(db, cookies.get(seat.link_cookie))
    if seat.kind == "r":
        return link if link and link.role == "rater" and link.rater_id == seat.id else None
    own = access.check(db, cookies.get(seat.own_cookie))
    if own and own.role == "rater" and own.pool_id == seat.id:
        return own
    if link != Pass("rehearsal" if seat.is_rehearsal else "panel", seat.id, None):
        return None
    if seat.participant and not seat.is_rehearsal and (returning := people.participant(db, seat.id, seat.participant)):
        return Pass("rater", seat.id, returning)
    return link


class Site:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        # One thread does all the writing, so raters queue here and never contend for SQLite's lock.
        self._writer = ThreadPoolExecutor(1, "evalui-writer")
        self._erasing: asyncio.Task[None] | None = None

    @property
    def db(self) -> Db:
        """This thread's connection. On the event loop it is only for reads, which never wait."""
        if not hasattr(self._local, "db"):
            self._local.db = Db(self.path)
        db: Db = self._local.db
        return db

    async def do(self, job: Callable[[Db], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._writer, lambda: job(self.db))

    def erase_deleted(self) -> None:
        """Empties the write-ahead log at the first moment when nothing else is using it."""

        async def keep_trying() -> None:
            while not await self.do(people.empty_log):
                await asyncio.sleep(1)

        if self._erasing:
            self._erasing.cancel()
        self._erasing = asyncio.create_task(keep_trying())

"""The cases on which the judge may be tuned. Its verdict comes from the others."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from evalui.spec import in_share
from evalui.store import Db, evals, items
from evalui.store.evals import Saved

if TYPE_CHECKING:
    from evalui.reports.standing import Standing

TUNING_SHARE = 1 / 3


def is_tuned(db: Db, saved: Saved) -> bool:
    """A first judge, written before anyone had seen its misses, can be measured on everything."""
    return bool(saved.spec.judge and (saved.spec.judge.examples or len(evals.judges(db, saved.id)) > 1))


def tuning_split(db: Db, saved: Saved) -> Callable[[str], bool]:
    """Whether a case's id is in it."""
    seen = set(json.loads(db.setting(f"tuning-{saved.id}") or "[]"))
    seen |= {example.case for _, _, judge in evals.judges(db, saved.id) for example in judge.examples}
    return lambda key: key in seen or in_share(key, TUNING_SHARE, "tuning")


def open_all(db: Db, now: "Standing") -> None:
    """Moves every case rated so far to the tuning split. Moving only the misses would flatter the next judge."""
    name = f"tuning-{now.saved.id}"
    rated = {item.case.key for item in items.each(db, now.tallies, with_text=False)}
    with db.write():
        db.remember(name, json.dumps(sorted(rated | set(json.loads(db.setting(name) or "[]")))))
        evals.touch(db, now.saved.id)

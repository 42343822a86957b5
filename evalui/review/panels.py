"""Panels: opening one, joining it, and withdrawing from it."""

from typing import Literal

from evalui.errors import EvaluiError
from evalui.review import access, desk, needs, showing, team
from evalui.spec import Panel
from evalui.store import Db, evals, people, queue
from evalui.store.evals import Saved
from evalui.store.people import Pass, Pool

UNLIMITED = 1_000_000
MOST_REHEARSALS = 100


class NoEntry(EvaluiError):
    """The message is the panel's state: full, paused or closed."""


def named(db: Db, saved: Saved, name: str) -> Pool | None:
    return next((pool for pool in people.pools(db, saved.id) if pool.panel == name.strip()), None)


def open_panel(db: Db, saved: Saved, name: str, settings: Panel) -> Pool:
    """It keeps the outputs and the wording of this moment, so that its results compare like with like."""
    if not 0 < len(name.strip()) <= 100:
        raise EvaluiError("A panel needs a name of up to 100 characters.")
    if not saved.rubric:
        raise EvaluiError(team.NO_RUBRIC)
    if unknown := set(settings.criteria) - {criterion.name for criterion in saved.spec.rubric}:
        raise EvaluiError(f'The rubric has no criterion named "{min(unknown)}".')
    asks = [[version.id for version in showing.for_people(saved, texts, settings.criteria)] for texts in (0, 1, 2)]
    with db.write():
        if named(db, saved, name):
            raise EvaluiError(f'There is a panel named "{name}" already.')
        pool_id = people.add_panel(db, saved.id, name.strip(), settings)
        if not queue.copy_for_panel(db, saved.pool, pool_id, asks, settings.ratings or UNLIMITED):
            raise EvaluiError("There is nothing for a panel to rate yet. Run the eval, or import outputs, first.")
    return people.pool(db, pool_id)


def token(db: Db, pool: Pool, *, rehearsal: bool = False) -> str:
    """One more way in. Those given out before keep working until `revoke_links`."""
    return access.issue(db, Pass("rehearsal" if rehearsal else "panel", pool.id, None))


def revoke_links(db: Db, pool: Pool) -> None:
    """Nobody new can join by an old link. Those who have joined carry on."""
    for role in ("panel", "rehearsal"):
        people.revoke(db, Pass(role, pool.id, None))


def set_state(db: Db, pool: Pool, state: Literal["open", "paused", "closed"]) -> None:
    settings = pool.settings
    if state == "open" and desk.is_past_closing(pool):
        settings = settings.model_copy(update={"closes": None})
    people.update_pool(db, pool.id, state=state, settings=settings.model_dump_json())


def set_pooled(db: Db, saved: Saved, pool: Pool, pooled: bool) -> None:
    """Whether the panel's ratings count with the reviewers', in labels, agreement and the gold set."""
    with db.write():
        people.update_pool(db, pool.id, pooled=pooled)
        evals.touch(db, saved.id)


def door(db: Db, pool: Pool, rehearsal: bool) -> str:
    """What a newcomer meets: join, full, paused or closed."""
    if rehearsal:
        return "join" if people.count(db, pool.id, "rehearsal") < MOST_REHEARSALS else "full"
    if (state := desk.panel_state(pool)) != "open":
        return state
    has_room = people.count(db, pool.id, "panellist") < pool.settings.participants
    has_work = queue.count_open(db, pool.id, expertise=[""], rater_id=0, most=1)
    return "join" if has_room and has_work else "full"


def join(db: Db, pool: Pool, intake: dict[str, str], participant: str | None, *, rehearsal: bool = False) -> str:
    """The newcomer's own token. An outside id that has been here before resumes that person."""
    allowed = {question.question: question.options for question in pool.settings.intake}
    if any(answer not in allowed.get(question, ()) for question, answer in intake.items()):
        raise ValueError("An intake answer is not among the options.")
    participant = None if rehearsal else participant or None
    with db.write():
        rater_id = participant and people.participant(db, pool.id, participant)
        if not rater_id:
            if (state := door(db, pool, rehearsal)) != "join":
                raise NoEntry(state)
            rater_id = people.add_rater(db, pool.id, None, "rehearsal" if rehearsal else "panellist")
            people.update_rater(db, rater_id, intake=intake, participant=participant)
        return access.reissue(db, Pass("rater", pool.id, rater_id))


def withdraw(db: Db, saved: Saved, rater_id: int) -> None:
    """Deletes the panellist and all that they gave."""
    with db.write():
        pool = people.pool(db, people.rater(db, rater_id).pool_id)
        touched = queue.items_of(db, rater_id)
        people.delete_rater(db, rater_id)
        for item_id in touched:
            needs.refresh_everywhere(db, saved, pool, item_id)

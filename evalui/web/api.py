"""What the rating screen can ask. Each function runs on the writer thread, for a visitor who has been admitted."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evalui.review import desk, panels, team
from evalui.store import Db, evals, people, queue, ratings
from evalui.store.people import Pass
from evalui.web import cards
from evalui.web.site import Seat

Id = Annotated[int, Meta(ge=0, le=2**53)]
Mode = Literal["rate", "adjudicate"]


class Refused(Exception):
    """The whole request. The screen goes by the status and a `state`; an `error` is for whoever reads the traffic."""

    def __init__(self, status: int, **body: Any) -> None:
        self.status, self.body = status, body


class Visit:
    """One request's view of the workspace. `joined` is None for someone at a panel's door."""

    def __init__(self, db: Db, seat: Seat, granted: Pass) -> None:
        self.db, self.seat = db, seat
        self.new_token: str | None = None
        self.withdrew = False
        rater_id = granted.rater_id
        if granted.pool_id is None:  # the owner
            if not evals.is_published(db, seat.id):
                raise Refused(403, error="That eval has been deleted.")
            self.saved = evals.get(db, seat.id)
            self.pool = people.pool(db, self.saved.pool)
            rater_id = team.owner(db, self.saved)
        else:
            self.pool = people.pool(db, granted.pool_id)
            self.saved = evals.get(db, self.pool.eval_id)
        self.joined = people.rater(db, rater_id) if rater_id else None

    @property
    def rater(self) -> people.Rater:
        if self.joined is None:
            raise Refused(409, state="join")
        return self.joined

    def adjudicating(self, mode: Mode) -> bool:
        return mode == "adjudicate" and self.rater.may_adjudicate


class Sync(Struct):
    ratings: Annotated[list[desk.Submission], Meta(max_length=100)] = []
    have: Annotated[list[Id], Meta(max_length=1000)] = []  # deals whose cards need not be sent again
    mode: Mode = "rate"
    count: bool = False
    setup: str | None = None  # the version that the screen has
    active: bool = True


def sync(visit: Visit, asked: Sync) -> dict[str, Any]:
    db, saved, pool = visit.db, visit.saved, visit.pool
    result = _exchange(visit, asked) if visit.joined else _at_the_door(visit, asked)
    answer: dict[str, Any] = {
        "saved": result.saved,
        "refused": [
            {"id": id_, "reason": why.reason, "criterion": why.criterion} for id_, why in result.refused.items()
        ],
        "cards": cards.cards(db, saved, pool, [deal for deal in result.held if deal.id not in asked.have]),
        "held": [deal.id for deal in result.held],
        "state": result.state,
    }
    if result.progress:
        answer["progress"] = result.progress
        if pool.panel and result.state in ("done", "closed") and result.progress["done"]:
            answer["code"] = visit.rater.code
    setup = cards.setup(saved.spec, str(visit.seat), pool, visit.joined, rehearsal=visit.seat.is_rehearsal)
    if setup["version"] != asked.setup:
        answer["setup"] = cards.rendered(setup)
    return answer


def _exchange(visit: Visit, asked: Sync) -> desk.Exchange:
    return desk.exchange(
        visit.db,
        visit.saved,
        visit.rater.id,
        asked.ratings,
        adjudicating=visit.adjudicating(asked.mode),
        active=asked.active,
        count=asked.count,
    )


def _at_the_door(visit: Visit, asked: Sync) -> desk.Exchange:
    state = "closed" if visit.saved.archived else panels.door(visit.db, visit.pool, visit.seat.is_rehearsal)
    return desk.Exchange(refused={rating.id: desk.Refusal("not_joined") for rating in asked.ratings}, state=state)


class History(Struct):
    mode: Mode = "rate"
    before: Id | None = None


def history(visit: Visit, asked: History) -> dict[str, Any]:
    return {"rows": cards.history(visit.db, visit.saved, visit.rater, visit.adjudicating(asked.mode), asked.before)}


class Card(Struct):
    deal: Id


def card(visit: Visit, asked: Card) -> dict[str, Any]:
    deal = queue.deal(visit.db, asked.deal)
    if not deal or deal.rater_id != visit.rater.id:
        raise Refused(404, error="That item was not dealt to you.")
    if deal.purpose == "adjudication" and not visit.rater.may_adjudicate:
        raise Refused(404, error="Only a lead can see a dispute.")
    rating = ratings.latest_on(visit.db, deal.id)
    (shown,) = cards.cards(visit.db, visit.saved, visit.pool, [deal])
    return {"card": shown, "rating": rating and cards.given(visit.saved, rating)}


class Join(Struct):
    intake: dict[str, str] = {}


def join(visit: Visit, asked: Join) -> dict[str, Any]:
    if visit.joined is None:
        seat = visit.seat
        try:
            visit.new_token = panels.join(
                visit.db, visit.pool, asked.intake, seat.participant, rehearsal=seat.is_rehearsal
            )
        except panels.NoEntry as refusal:
            raise Refused(409, state=str(refusal)) from None
        except ValueError as problem:
            raise Refused(400, error=str(problem)) from None
    return {}


class Withdraw(Struct):
    pass


def withdraw(visit: Visit, asked: Withdraw) -> dict[str, Any]:
    if not visit.pool.panel:
        raise Refused(404, error="Only a panellist can withdraw.")
    if visit.joined:
        panels.withdraw(visit.db, visit.saved, visit.rater.id)
        visit.withdrew = True
    return {}


ACTIONS: dict[str, tuple[type[Struct], Callable[[Visit, Any], dict[str, Any]]]] = {
    "sync": (Sync, sync),
    "history": (History, history),
    "card": (Card, card),
    "join": (Join, join),
    "withdraw": (Withdraw, withdraw),
}

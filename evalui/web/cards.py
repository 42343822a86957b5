"""What the rating screen is sent. All that a rater may see passes through here, and nothing else does."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from evalui.criteria import Criterion
from evalui.criteria.pairwise import other_side
from evalui.records import Case, fingerprint, is_blank, text_of
from evalui.review import labels, verdicts
from evalui.spec import Eval
from evalui.store import Db, items, judgements, people, ratings
from evalui.store.evals import Saved
from evalui.store.items import Item
from evalui.store.people import Pool, Rater
from evalui.store.queue import Deal
from evalui.web.render import block, render

EXCERPT = 140
HISTORY_PAGE = 50


def _question(criterion: Criterion) -> dict[str, Any]:
    fails = [value for value in criterion.values if criterion.passes(value) is False]
    return {
        "name": criterion.name,
        "type": criterion.type,
        "widget": criterion.widget,
        "question": criterion.question or criterion.name,
        "options": [option._asdict() for option in criterion.choices()],
        "optional": criterion.optional,
        "allow_na": criterion.allow_na,
        "needs_comment": fails if criterion.comment_on_fail else [],
    }


def _blocks(case: Case, columns: Sequence[str]) -> list[dict[str, str]]:
    """A column's name is its heading, unless the screen has a word for it in the rater's language."""
    shown = [column for column in columns if not is_blank(case.fields[column])]
    blocks = []
    for column in shown:
        heading = "" if len(shown) == 1 or column.lower() == "input" else column
        blocks.append(block(heading, case.fields[column]))
    return blocks


def face(item: Item, criteria: Sequence[Criterion], *, flipped: bool = False, panel: bool = False) -> dict[str, Any]:
    """An item and its questions, without anything that belongs to one deal."""
    texts = item.texts[::-1] if flipped else item.texts
    return {
        "criteria": [_question(criterion) for criterion in criteria],
        "input": _blocks(item.case, item.inputs),
        "outputs": [block("", text) for text in texts],
        "expected": [] if panel else _blocks(item.case, item.expected),
    }


def cards(db: Db, saved: Saved, pool: Pool, deals: Sequence[Deal]) -> list[dict[str, Any]]:
    loaded = items.load(db, [deal.item_id for deal in deals]) if deals else {}
    made = []
    for deal in deals:
        item = loaded[deal.item_id]
        criteria = [saved.versions[id_].criterion for id_ in deal.asks]
        card = {"deal": deal.id} | face(item, criteria, flipped=deal.flipped, panel=bool(pool.panel))
        if deal.purpose == "qualification" and item.known:
            answers = {name: _as_shown(deal, value) for name, value in item.known["answers"].items()}
            card["teach"] = {"answers": answers, "why": item.known["why"]}
        if deal.purpose == "adjudication":
            card |= _dispute(db, saved, deal)
        made.append(card)
    return made


def _as_shown(deal: Deal, value: Any) -> Any:
    return other_side(value) if deal.flipped else value


def _dispute(db: Db, saved: Saved, deal: Deal) -> dict[str, Any]:
    """The votes on an item, and the judge's opinion."""
    rated, _, _ = ratings.on_item(db, saved.pool, deal.item_id)
    tally = labels.tally(rated, saved.versions)
    names = {saved.versions[id_].meaning: saved.versions[id_].criterion.name for id_ in deal.asks}
    votes = []
    for rater_id, rating in tally.latest.items():
        if rating.skip and not rating.flag and not rating.comment:
            continue
        cast = {name: tally.votes.get(meaning, {}).get(rater_id) for meaning, name in names.items()}
        answers = {name: vote.value for name, vote in cast.items() if vote}
        rater = people.rater(db, rater_id).name
        votes.append({"rater": rater, "answers": answers, "comment": rating.comment, "flag": rating.flag})
    opinions = verdicts.opinions(judgements.of(db, saved.judge, [deal.item_id]), saved).get(deal.item_id, {})
    judge = {name: asdict(opinions[meaning]) for meaning, name in names.items() if meaning in opinions}
    return {"votes": votes, "judge": judge}


def given(saved: Saved, rating: ratings.Rating) -> dict[str, Any]:
    """A rater's own rating, as they gave it."""
    answers = {saved.versions[id_].criterion.name: _as_shown(rating.deal, v) for id_, v in rating.answers.items()}
    return {"answers": answers, "comment": rating.comment, "flag": rating.flag, "skip": rating.skip}


def history(db: Db, saved: Saved, rater: Rater, adjudicating: bool, before: int | None) -> list[dict[str, Any]]:
    found = ratings.history(db, rater.id, adjudicating, before, HISTORY_PAGE)
    loaded = items.load(db, [rating.deal.item_id for rating in found])
    rows = []
    for rating in found:
        item = loaded[rating.deal.item_id]
        texts = [text_of(item.case.fields[column]) for column in item.inputs] + item.texts
        excerpt = next((text for text in texts if text.strip()), "")[:EXCERPT]
        rows.append({"deal": rating.deal.id, "number": rating.deal.number, "excerpt": excerpt} | given(saved, rating))
    return rows


def setup(spec: Eval, seat: str, pool: Pool | None, rater: Rater | None, *, rehearsal: bool = False) -> dict[str, Any]:
    """What holds for every card. Its texts are left raw, so that its version is cheap; `rendered` finishes them."""
    panel = None
    if pool and pool.panel:
        intake = [asked.model_dump() for asked in pool.settings.intake]
        panel = {
            "welcome": pool.settings.welcome,
            "intake": intake,
            "items": pool.settings.items,
            "rehearsal": rehearsal,
        }
    made = {
        "seat": seat,
        "title": pool.panel if pool and pool.panel else spec.name,
        "note": spec.note,
        "rater": rater.name if rater and not panel else "",
        "guidelines": spec.review.guidelines,
        "auto_advance": spec.review.auto_advance,
        "lead": bool(rater and rater.may_adjudicate),
        "panel": panel,
    }
    return made | {"version": f"{fingerprint(made):x}"}


def rendered(made: dict[str, Any]) -> dict[str, Any]:
    def html(text: str) -> str:
        return render(text) if text.strip() else ""

    panel = made["panel"] and made["panel"] | {"welcome": html(made["panel"]["welcome"])}
    return made | {"guidelines": html(made["guidelines"]), "panel": panel}

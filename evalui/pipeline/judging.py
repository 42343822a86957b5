"""The calls that the judge still has to answer."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from evalui.llm.calls import Call
from evalui.pipeline import judge_prompt
from evalui.records import Reply, batched
from evalui.review import showing
from evalui.store import Db, evals, items, judgements, queue
from evalui.store.evals import Saved

ORDERS = {0: (), 1: (False,), 2: (False, True)}  # by the number of outputs


class Judging:
    name = "Judging"

    def __init__(self, db: Db, saved: Saved, first: int | None = None) -> None:
        self.db, self.saved = db, saved
        self.items = queue.for_the_judge(db, saved.pool)[:first] if saved.spec.judge else []

    def _unanswered(self, with_text: bool) -> Iterator[tuple[items.Item, bool, list[int]]]:
        """(item, whether its two outputs are swapped, criteria). A pair is judged in both orders."""
        asks = {texts: [version.id for version in showing.for_judge(self.saved, texts)] for texts in range(3)}
        complete = [set(product(ORDERS[texts], asks[texts])) for texts in (1, 2) if asks[texts]]
        for batch in batched(self.items, 500):
            answered: dict[int, set[tuple[bool, int]]] = {item_id: set() for item_id in batch}
            for judgement in judgements.of(self.db, self.saved.judge, batch):
                answered[judgement.item_id].update(product([judgement.swapped], judgement.answers))
            # An item's kind is not known before it is loaded, but only its own kind's criteria can have been answered.
            unfinished = [item_id for item_id in batch if not any(map(answered[item_id].issuperset, complete))]
            for item in items.each(self.db, unfinished, with_text=with_text):
                for swapped in ORDERS[len(item.texts)]:
                    if asked := [id_ for id_ in asks[len(item.texts)] if (swapped, id_) not in answered[item.id]]:
                        yield item, swapped, asked

    def count(self) -> int:
        return sum(1 for _ in self._unanswered(with_text=False))

    def calls(self) -> Iterator[Call]:
        for item, swapped, asked in self._unanswered(with_text=True):
            criteria = [self.saved.versions[id_].criterion for id_ in asked]
            request = judge_prompt.request(self.saved.spec, criteria, item, swapped)
            yield Call([self.saved.judge, item.id, swapped, asked], request)

    def store(self, replies: list[tuple[Any, Reply]]) -> None:
        with self.db.write():
            for (judge_id, item_id, swapped, asked), reply in replies:
                criteria = [self.saved.versions[id_].criterion for id_ in asked]
                answers = {}
                if not reply.error:
                    answers = dict(zip(asked, judge_prompt.read(reply, criteria, swapped), strict=True))
                judgements.add(self.db, judge_id, judgements.Judgement(item_id, swapped, answers, reply.error), reply)
            evals.touch(self.db, self.saved.id)

"""What people and the judge are asked about one kind of item, and what the judge's answers amount to."""

import json
from collections.abc import Iterable

from evalui.review import showing
from evalui.review.verdicts import Opinions
from evalui.store.evals import Saved, Version

NOTHING = "[]"


def _as_asks(versions: Iterable[Version]) -> str:
    """As the queue stores them."""
    return json.dumps([version.id for version in versions])


class Questions:
    def __init__(self, saved: Saved, texts: int) -> None:
        """`texts` is 0 for a bare case, 1 for an output and 2 for a pair."""
        self.all = showing.applicable(saved, texts)
        self.people = showing.for_people(saved, texts)
        self.judge = showing.for_judge(saved, texts)
        self.regular = _as_asks(self.people)
        self.people_alone = _as_asks(version for version in self.people if version.criterion.by == "people")
        self.hand_picked = _as_asks(self.people or self.all)
        self._gates = [version for version in self.judge if version.criterion.gates]
        self._own_gates = [version for version in self._gates if version.criterion.by == "judge"]

    def where_unsure(self, opinions: Opinions) -> str | None:
        """If the judge was asked and gave no verdict on some criteria: those, with people's own."""
        unanswered = [v for v in self.judge if v.meaning in opinions and opinions[v.meaning].value is None]
        return _as_asks(v for v in self.all if v in self.people or v in unanswered) if unanswered else None

    def judge_owes(self, opinions: Opinions | None) -> bool:
        return any(version.meaning not in (opinions or ()) for version in self.judge)

    def judge_passes(self, opinions: Opinions) -> bool | None:
        """None while an answer is lacking, and where none of its criteria applies."""
        return _passes(self._gates, opinions, if_none_applies=None)

    def judge_passes_its_own(self, opinions: Opinions) -> bool | None:
        """On the criteria that people are not asked."""
        return _passes(self._own_gates, opinions, if_none_applies=True)


def _passes(gates: list[Version], opinions: Opinions, *, if_none_applies: bool | None) -> bool | None:
    values = [opinions[gate.meaning].value if gate.meaning in opinions else None for gate in gates]
    passes = [gate.criterion.passes(value) for gate, value in zip(gates, values, strict=True)]
    if False in passes:
        return False
    if None in values:
        return None
    return True if True in passes else if_none_applies

"""Who grades what: code where it can, then the judge and people. The rules are in docs/evals.md."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from evalui.pipeline.grading import Grader
from evalui.pipeline.outputs import Finder, Slot
from evalui.pipeline.questions import NOTHING, Questions
from evalui.records import Case, fold, text_of
from evalui.review import showing, verdicts
from evalui.review.verdicts import Opinions
from evalui.store import Db, cases, items, judgements, ratings
from evalui.store.cases import Output, Placed, SystemVersion
from evalui.store.evals import Saved
from evalui.store.plans import Pair, Part, Result, Want

DEFAULT_OVERLAP = 0.2
AUDIT_DRAW, OVERLAP_DRAW = 0, 1

Identity = tuple[int, int]  # an item's id and its lot


def further_columns(saved: Saved, finders: Sequence[Finder]) -> list[str]:
    """What raters see besides the input: the same for every system, so that it does not give the system away."""
    sample = Case("", dict.fromkeys(saved.columns))
    prompts = [finder.prompt for finder in finders if finder.system.current and finder.prompt]
    named = {fold(column) for prompt in prompts if prompt.names for column in prompt.columns(sample)}
    hidden = {fold(check.expected) for check in saved.spec.checks if check.expected}
    wanted = set(map(fold, saved.spec.review.show)) | (named - hidden)
    return [column for column in saved.columns if fold(column) in wanted]


class Router:
    def __init__(self, db: Db, saved: Saved, python_in: Path | None) -> None:
        self.db, self.saved, self.review = db, saved, saved.spec.review
        self.grader = Grader(db, saved, python_in)
        self.finders = [Finder(db, system) for system in cases.systems(db, saved.id)]
        self.on_cases, self.on_outputs, self.on_pairs = (Questions(saved, texts) for texts in range(3))
        self.picked, self.rated = items.picks(db, saved.id), ratings.rated_items(db, saved.pool)
        self.judge_has_run = judgements.exist(db, saved.judge)
        further = further_columns(saved, self.finders)
        self.further = tuple(further)
        self.layouts = [further, *(layout for layout in saved.layouts if layout != further)]
        usual_overlap = 1 if self.review.raters else DEFAULT_OVERLAP
        self.overlap = usual_overlap if self.review.overlap is None else self.review.overlap

    def route(self, chunk: list[Placed]) -> Part:
        self.part = Part()
        self.views = {p.position: showing.view(p.case, self.further) for p in chunk} if self.saved.rubric else {}
        slots = [(f.system, list(f.slots(chunk, with_text=bool(self.grader.checks)))) for f in self.finders]
        for system, its_slots in slots:
            self._route_outputs(system, its_slots)
        if self.on_pairs.all:
            self._route_pairs(chunk, slots)
        if self.on_cases.all:
            self._route_bare_cases(chunk)
        self.grader.flush()
        return self.part

    def _route_outputs(self, system: SystemVersion, slots: list[Slot]) -> None:
        holdout = self.saved.spec.holdout
        for_review: list[tuple[Placed, Output, Result, Identity]] = []
        for slot in slots:
            placed, output = slot.placed, slot.output
            if output is None and (system.spec.partial or not system.current):
                continue
            held_out = bool(holdout and holdout.holds(placed.case))
            result = Result(
                system.id, placed.position, slot.repeat, placed.id, output.id if output else None, held_out=held_out
            )
            self.part.results.append(result)
            if output and output.text_id:
                self.grader.grade(result, placed.case, output.text, system.spec)
                if self.on_outputs.all:
                    for_review.append((placed, output, result, self._identify(placed, output.digest)))
            else:
                result.status = "error" if output else "missing" if system.spec.outputs else "waiting"
                result.expected = self.grader.expected(placed.case)
        opinions = self._opinions([item_id for *_, (item_id, _) in for_review])
        for placed, output, result, identity in for_review:
            said = opinions.get(identity[0]) if result.status == "rest" else None
            want, result.lane = self._want(self.on_outputs, placed, identity, result.status, said)
            want.text_id, want.system = output.text_id, system.spec.name
            result.item_id, result.expertise = want.item_id, want.expertise
            if said:
                result.judge = self.on_outputs.judge_passes(said)
                result.judge_alone = self.on_outputs.judge_passes_its_own(said)
            if system.current:
                self._queue(want)

    def _route_pairs(self, chunk: list[Placed], slots: list[tuple[SystemVersion, list[Slot]]]) -> None:
        """Each two of today's systems, by their first outputs. Equal texts are a tie, and no item."""
        answers: dict[int, list[tuple[Output, SystemVersion]]] = {placed.position: [] for placed in chunk}
        for system, its_slots in slots:
            for slot in its_slots:
                if system.current and slot.repeat == 0 and slot.output and slot.output.text_id:
                    answers[slot.placed.position].append((slot.output, system))
        differing = []
        for placed in chunk:
            in_order = sorted(answers[placed.position], key=lambda answer: answer[0].digest)
            for first, second in combinations(in_order, 2):
                digests = first[0].digest, second[0].digest
                identity = self._identify(placed, *digests) if digests[0] != digests[1] else None
                self.part.pairs.append(Pair(placed.position, first[1].id, second[1].id, identity and identity[0]))
                if identity:
                    differing.append((placed, first, second, identity))
        opinions = self._opinions([item_id for *_, (item_id, _) in differing])
        for placed, (output, system), (other_output, other_system), identity in differing:
            want, _ = self._want(self.on_pairs, placed, identity, "rest", opinions.get(identity[0]))
            want.text_id, want.system = output.text_id, system.spec.name
            want.other_text_id, want.other_system = other_output.text_id, other_system.spec.name
            self._queue(want)

    def _route_bare_cases(self, chunk: list[Placed]) -> None:
        for placed in chunk:
            if not self.saved.spec.systems or placed.case.expected is None:
                want, _ = self._want(self.on_cases, placed, self._identify(placed), "rest", None)
                self._queue(want)

    def _identify(self, placed: Placed, *digests: int) -> Identity:
        """An item that was rated with other columns beside it stays the same while those do."""
        lot = showing.lot(self.saved.name, placed.case.key, *digests)
        item_id = lot ^ self.views[placed.position].digest
        if len(self.layouts) > 1 and item_id not in self.rated:
            earlier = (lot ^ showing.view(placed.case, tuple(layout)).digest for layout in self.layouts[1:])
            item_id = next((id_ for id_ in earlier if id_ in self.rated), item_id)
        return item_id, lot

    def _opinions(self, item_ids: list[int]) -> dict[int, Opinions]:
        if not self.judge_has_run:
            return {}
        return verdicts.opinions(judgements.of(self.db, self.saved.judge, item_ids), self.saved)

    def _want(
        self, questions: Questions, placed: Placed, identity: Identity, status: str, opinions: Opinions | None
    ) -> tuple[Want, str | None]:
        """What people are to do with an item, and the lane: the random sample that it can be drawn into."""
        (item_id, lot), review = identity, self.review
        if status == "rest":
            unsure = questions.where_unsure(opinions) if opinions else None
            asks, lane = (unsure, "unsure") if unsure else (questions.regular, "regular")
        elif questions.people and showing.drawn(lot, review.audit, AUDIT_DRAW):
            asks, lane = questions.regular, "audit"
        else:
            asks, lane = questions.people_alone if status == "pass" else NOTHING, "regular"
        want = Want(
            item_id=item_id,
            case_id=placed.id,
            position=placed.position,
            shown=self.views[placed.position].shown,
            expertise=fold(text_of(placed.case.get(review.expertise))) if review.expertise else "",
            wanted=(review.raters or 2) if showing.drawn(lot, self.overlap, OVERLAP_DRAW) else 1,
            asks=asks,
            purpose="audit" if lane == "audit" else "regular",
            judged=status == "rest" and bool(questions.judge),
            budgeted=lane == "regular" and asks != NOTHING,
        )
        want.unjudged = want.judged and questions.judge_owes(opinions)
        picked, rated = item_id in self.picked, item_id in self.rated
        if picked or (rated and asks == NOTHING):
            want.purpose = "hand_picked"
            want.asks = asks if lane == "unsure" else questions.hand_picked
        if picked or rated:
            want.beyond = want.asks
        return want, None if asks == NOTHING else lane

    def _queue(self, want: Want) -> None:
        """Two systems may give the same text and yet, with another `extract`, get other verdicts. The needier wins."""
        other = self.part.wants.get(want.item_id)
        if other is None or len(want.asks) > len(other.asks) or (want.judged and not other.judged):
            self.part.wants[want.item_id] = want

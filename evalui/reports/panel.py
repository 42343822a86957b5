"""What a panel found, and which of its panellists may not have been trying."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalui.criteria import Criterion
from evalui.criteria.pairwise import other_side
from evalui.records import NOT_APPLICABLE, Estimate, counted, listed
from evalui.reports import raters
from evalui.reports.raters import Work
from evalui.reports.scores import WORTH
from evalui.reports.standing import Standing
from evalui.reports.tables import Table
from evalui.review import labels
from evalui.stats.proportions import mean_by_cluster
from evalui.store import Db, items, people, queue, ratings, turnout
from evalui.store.evals import Saved
from evalui.store.people import Pool

NO_ANSWER = "(no answer)"
SPEEDING = 3  # times the pace of the middle panellist
FEWEST_TIMED, FEWEST_PEOPLE = 3, 5
FEWEST_IN_LINE, UNLIKELY = 5, 0.005
PEOPLE_COLUMNS = ["code", "outside_id", "rater", "rated", "finished", "seconds_an_item", "flags", "excluded"]
Systems = tuple[str, ...]  # none for a bare case, two for a pair


class Answer(NamedTuple):
    rater: int
    case: str
    systems: Systems  # a pair's are in order of name, and "first" prefers the first of them
    value: Any


class Figure(NamedTuple):
    systems: Systems
    group: str  # an intake answer, where the figures are split by one
    option: str | None  # of a choice or of tags: the figure is the share that chose it
    estimate: Estimate
    ratings: int
    people: int
    cases: int


class Comment(NamedTuple):
    """Or a flag without one."""

    rating: ratings.Rating
    code: str
    case: str
    systems: list[Systems]  # a pair's from left to right, as the panellist saw it


@dataclass(frozen=True)
class Question:
    criterion: Criterion
    answers: list[Answer]
    intake: dict[int, dict[str, str]]

    @property
    def title(self) -> str:
        return " ".join(self.criterion.question.split()) or self.criterion.name

    def _groups(self, split_by: str | None) -> list[tuple[tuple[Systems, str], list[Answer]]]:
        groups = defaultdict(list)
        for answer in self.answers:
            group = self.intake[answer.rater].get(split_by, NO_ANSWER) if split_by else ""
            groups[answer.systems, group].append(answer)
        return sorted(groups.items())

    def distribution(self, split_by: str | None = None) -> dict[tuple[Systems, str], Counter[Any]]:
        return {
            group: Counter(value for answer in answers for value in listed(answer.value))
            for group, answers in self._groups(split_by)
        }

    def figures(self, split_by: str | None = None) -> list[Figure]:
        """A scale's mean, a pass rate, the first system's win rate with a tie as half, or each option's share."""
        found = []
        for (systems, group), given in self._groups(split_by):
            if not (answers := [answer for answer in given if answer.value != NOT_APPLICABLE]):
                continue
            who, cases, _, values = zip(*answers, strict=True)
            counts = len(answers), len(set(who)), len(set(cases))
            bounds = (1, len(self.criterion.values)) if self.criterion.level == "ordinal" else (0, 1)
            clusters = [np.array(who), pd.factorize(np.array(cases, object))[0]]
            for option, scores in self._scores(values).items():
                estimate = Estimate(reason="only one person has answered")
                if counts[1] > 1:
                    estimate = mean_by_cluster(scores, clusters, *bounds)
                found.append(Figure(systems, group, option, estimate, *counts))
        return found

    def _scores(self, values: Sequence[Any]) -> dict[str | None, Sequence[float]]:
        criterion = self.criterion
        if criterion.level == "ordinal":
            return {None: values}
        if criterion.on_pairs or criterion.gates:
            return {None: [WORTH.get(value, 0) for value in values]}
        return {option: [option in listed(value) for value in values] for option in criterion.values}


@dataclass(frozen=True)
class Results:
    questions: list[Question]  # spans and rewrites aside, which do not add up
    comments: list[Comment]  # the newest first


def results(db: Db, now: Standing, pool: Pool) -> Results:
    """Without rehearsals, attention items and excluded panellists."""
    with db.read():
        given = ratings.counted(db, pool.id)
        tallies = labels.tallies((r for r in given if r.deal.purpose not in labels.OFF_THE_RECORD), now.saved)
        panellists = {rater.id: rater for rater in people.raters(db, pool.id)}
    shared, titles = _systems_of(now, queue.items(db, pool.id), list(tallies))
    answers, comments = defaultdict(list), []
    for item in items.each(db, tallies, with_text=False):
        own = tuple(titles.get(name, name) for name in (item.system, item.other_system) if name)
        tally, behind = tallies[item.id], shared.get(item.id, [own])
        for vote in (vote for votes in tally.votes.values() for vote in votes.values()):
            for systems in behind if vote.value is not None and vote.version.criterion.level else ():
                value = vote.value if list(systems) == sorted(systems) else other_side(vote.value)
                answers[vote.version.id].append(Answer(vote.rater, item.case.key, tuple(sorted(systems)), value))
        for rater, rating in tally.latest.items():
            if rating.comment.strip() or rating.flag:
                shown = [systems[:: -1 if rating.deal.flipped else 1] for systems in behind]
                comments.append(Comment(rating, panellists[rater].code, item.case.key, shown))
    intake = {id_: rater.intake for id_, rater in panellists.items()}
    questions = [Question(now.saved.versions[id_].criterion, answers[id_], intake) for id_ in sorted(answers)]
    return Results(questions, sorted(comments, key=lambda comment: -comment.rating.created))


def _systems_of(now: Standing, offered: list[int], rated: list[int]) -> tuple[dict[int, list[Systems]], dict[str, str]]:
    """Every system, or pair of them, that gave each item's text; and the title that each of those names has now.

    A system that came after the panel opened, or had gone before, shares some of the panel's texts by chance.
    Those are no fair sample of it, so a system counts only if the panel was offered all its texts for those cases.
    """
    singles = now.routed[["position", "item_id", "system_id"]].rename(columns={"system_id": "first"}).assign(second=0)
    table = pd.concat([singles, now.pairs[list(singles)]], ignore_index=True).query("item_id > 0")
    table = table.assign(offered=table.item_id.isin(offered))
    table = table[table.position.isin(table.position[table.offered])]
    sides = table[["first", "second"]]
    table = table[table.offered.groupby([sides.min(axis=1), sides.max(axis=1)]).transform("all").astype(bool)]
    versions = {system.id: system for system in now.systems}
    found: dict[int, list[Systems]] = defaultdict(list)
    for item_id, *ids in table[table.item_id.isin(rated)][["item_id", "first", "second"]].drop_duplicates().to_numpy():
        found[int(item_id)].append(tuple(versions[id_].title for id_ in ids if id_))
    counting = [versions[id_] for id_ in sorted({*table["first"].unique(), *table.second.unique()} - {0})]
    return found, {system.spec.name: system.title for system in counting}


def panellists(db: Db, saved: Saved, pool: Pool) -> list[tuple[Work, list[str]]]:
    """Each with the reasons to doubt their ratings. Excluding someone changes nobody's flags."""
    everyone = raters.work(db, saved, pool.id)
    paces = {own.rater.id: own.pace or 0 for own in everyone if len(own.seconds) >= FEWEST_TIMED}
    usual = median(paces.values()) if len(paces) >= FEWEST_PEOPLE else 0
    pressed: dict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    for own in everyone:
        for asked, answers in own.pressed.items():
            pressed[asked].update(answers)
    totals = {asked: answers.total() for asked, answers in pressed.items()}
    found = []
    for own in everyone:
        flags = []
        if paces.get(own.rater.id, usual) * SPEEDING < usual:
            flags.append(f"speeder ({own.pace:.1f} s, usually {usual:.1f})")
        for asked, answers in own.pressed.items():
            (answer, times), *others = answers.items()
            # Passing every output is no sign of anything where the others pass nearly all of them too.
            share = (pressed[asked][answer] - times + 1) / (totals[asked] - times + 1)
            if not others and times >= FEWEST_IN_LINE and share**times < UNLIKELY:
                flags.append(f"straight-liner ({times} alike)")
        if failed := own.attention.count(False):
            flags.append(f"failed {failed} of {counted(len(own.attention), 'attention item')}")
        found.append((own, flags))
    return found


def people_table(db: Db, saved: Saved, pool: Pool) -> Table:
    """For paying a crowd: each completion code beside its outside id, name in the ratings and intake answers."""
    finished = turnout.finished(db, pool)
    asked = {f"intake: {question.question}": question.question for question in pool.settings.intake}
    records = []
    for own, flags in panellists(db, saved, pool):
        rater = own.rater
        cells = rater.code, rater.participant, rater.name, rater.done, rater.id in finished, own.pace, "; ".join(flags)
        record = dict(zip(PEOPLE_COLUMNS, (*cells, bool(rater.excluded)), strict=True)) | {"id": rater.id}
        records.append(record | {column: rater.intake.get(question) for column, question in asked.items()})
    return Table([*PEOPLE_COLUMNS, *asked], records)

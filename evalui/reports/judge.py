"""The judge beyond its agreement with people: its biases, its errors, and the disagreements to learn from."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalui.records import NOT_APPLICABLE, Estimate, counted, is_blank, text_of
from evalui.reports import scores, tables, tuning
from evalui.reports.scores import WORTH
from evalui.reports.standing import Standing
from evalui.review import showing, verdicts
from evalui.spec import Example
from evalui.stats.proportions import mean_by_cluster
from evalui.store import Db, evals, items, judgements
from evalui.store.evals import Version
from evalui.store.items import Item

FEWEST = 10  # comparisons, before a bias is measured at all


class Bias(NamedTuple):
    name: str
    size: Estimate  # 0 where there is none
    finding: str  # what the size measures, or why there is no size

    @property
    def shown(self) -> bool:
        return self.size.low is not None and self.size.high is not None and not self.size.low <= 0 <= self.size.high


class Miss(NamedTuple):
    criterion: str
    people: Any  # a preference is the winner's name
    judge: Any
    reason: str  # the judge's


class Disagreement(NamedTuple):
    item: Item  # without its text
    misses: list[Miss]
    labels: dict[str, Any]  # all that people settled of what the judge answers
    comments: list[str]


def biases(db: Db, now: Standing, version: Version, leniency: Estimate) -> list[Bias]:
    """A direction is named only where the interval leaves out zero."""
    on_pairs, on_scale = version.criterion.on_pairs, version.criterion.level == "ordinal"
    if not (on_pairs or on_scale or version.criterion.type == "pass_fail"):
        return []
    pattern = "+.2f" if on_scale else "+.1%"
    figure = "mean" if on_scale else "rate of picking it" if on_pairs else "pass rate"

    def bias(name: str, size: Estimate, above: str, below: str, measured: str) -> Bias:
        if size.value is None:
            return Bias(name, size, f"Not measured: {size.reason}.")
        claim = (above if size.value > 0 else below) if Bias(name, size, "").shown else "None shown"
        return Bias(name, size, f"{claim}: {measured} {size.text(pattern)}.")

    sides = "It favours longer outputs", "It favours shorter outputs"
    measured = f"where people gave the same label, being the longer output moves its {figure} by"
    length = bias("Length", _length_bias(db, now, version), *sides, measured)
    if not on_pairs:
        measured = f"its {figure} differs from people's by"
        return [bias("Leniency", leniency, "It is more lenient than people", "It is stricter", measured), length]
    sides = "It favours the output shown first", "It favours the output shown second"
    measured = "its rate of picking the first differs from a half by"
    return [bias("Position", _position_bias(db, now, version), *sides, measured), length]


def _position_bias(db: Db, now: Standing, version: Version) -> Estimate:
    """Each pair is judged in both orders, so a fair judge picks the side shown first exactly half the time."""
    positions = dict(zip(now.pairs.item_id.tolist(), now.pairs.position.tolist(), strict=True))
    orders: dict[int, dict[bool, float]] = {}
    for judgement in judgements.of(db, now.saved.judge, positions):
        for criterion_id, (value, _) in judgement.answers.items():
            if now.saved.versions[criterion_id].meaning == version.meaning and value in WORTH:
                orders.setdefault(judgement.item_id, {})[judgement.swapped] = WORTH[value]
    leans = {item_id: (said[False] - said[True]) / 2 for item_id, said in orders.items() if len(said) == 2}
    if len(leans) < FEWEST:
        return Estimate(reason=f"it takes {FEWEST} pairs judged in both orders, and the judge has {len(leans)}")
    return mean_by_cluster(list(leans.values()), [[positions[item_id] for item_id in leans]], -0.5, 0.5)


def _length_bias(db: Db, now: Standing, version: Version) -> Estimate:
    """Longer outputs may really be better, so each is set against a shorter one that people labelled the same.

    A pair's length is how much longer its first output is than its second.
    """
    rated = scores.sampled_items(now) & now.tallies.keys()
    said = verdicts.opinions(judgements.of(db, now.saved.judge, rated), now.saved)
    is_tuning = tuning.tuning_split(db, now.saved) if tuning.is_tuned(db, now.saved) else lambda key: False
    by_label: dict[Any, list[tuple[int, str, float]]] = {}
    for item in items.each(db, sorted(said)):
        label, opinion = now.tallies[item.id].label(version, 1).value, said[item.id].get(version.meaning)
        if opinion and not {label, opinion.value} & {None, NOT_APPLICABLE} and not is_tuning(item.case.key):
            length = len(item.texts[0]) - sum(map(len, item.texts[1:]))
            by_label.setdefault(label, []).append((length, item.case.key, WORTH.get(opinion.value, opinion.value)))
    matched = []
    for alike in by_label.values():
        alike.sort(key=lambda entry: entry[0])
        halves = zip(alike, alike[(len(alike) + 1) // 2 :], strict=False)
        matched += [(long[2] - short[2], short[1], long[1]) for short, long in halves if long[0] > short[0]]
    if len(matched) < FEWEST:
        return Estimate(reason=f"it takes {2 * FEWEST} rated items of different lengths from the random sample")
    gaps, *cases = zip(*matched, strict=True)
    span = len(version.criterion.values) - 1 if version.criterion.level == "ordinal" else 1
    return mean_by_cluster(gaps, cases, -span, span)


def errors(db: Db, now: Standing) -> Counter[str]:
    """How many items got no verdict on some criterion, by cause."""
    found: Counter[str] = Counter()
    replies = list(judgements.of(db, now.saved.judge, judgements.unsure(db, now.saved.judge)))
    for opinions in verdicts.opinions(replies, now.saved).values():
        reasons = {opinion.reason for opinion in opinions.values() if opinion.value is None}
        found.update({"It said that it cannot tell." if r.startswith("Cannot tell") else r for r in reasons})
    latest = {(made.item_id, made.swapped): made.error for made in replies}
    failed = {item_id: error for (item_id, _), error in latest.items() if error}
    found.update(f"The call failed, and the next run retries it: {error}" for error in failed.values())
    return found


def latest_run(db: Db, now: Standing) -> tuple[int, str] | None:
    """The id and rater's name of today's judge, or until that has been run, of the last one that was."""
    if now.saved.judge and judgements.exist(db, now.saved.judge):
        return now.saved.judge, "judge"
    earlier = reversed(evals.judges(db, now.saved.id))
    return next(((id_, f"judge@{number}") for id_, number, _ in earlier if judgements.exist(db, id_)), None)


def disagreements(db: Db, now: Standing, judge_id: int) -> tuple[list[Disagreement], int]:
    """Those of the tuning split, with the gravest first, and how many more the test split holds."""
    is_tuning, found = tuning.tuning_split(db, now.saved), list(_disagreements(db, now, judge_id))
    open_to_read = [entry for entry in found if is_tuning(entry.item.case.key)]

    def gravity(miss: Miss) -> tuple[bool, float]:
        passes = now.saved.spec.criterion(miss.criterion).passes
        on_scale = isinstance(miss.people, int) and isinstance(miss.judge, int)
        return passes(miss.people) != passes(miss.judge), abs(miss.people - miss.judge) if on_scale else 1

    open_to_read.sort(key=lambda entry: max(map(gravity, entry.misses)), reverse=True)
    return open_to_read, len(found) - len(open_to_read)


def _disagreements(db: Db, now: Standing, judge_id: int) -> Iterator[Disagreement]:
    said = verdicts.opinions(judgements.of(db, judge_id, now.tallies), now.saved)
    for item in items.each(db, sorted(said), with_text=False):
        tally, labels, misses = now.tallies[item.id], {}, []
        for version in showing.for_judge(now.saved, len(item.texts)):
            label, opinion = tally.label(version, 1).value, said[item.id].get(version.meaning)
            if label is None or isinstance(label, float):  # a median between two levels is no answer to give
                continue
            labels[version.criterion.name] = label
            if opinion and opinion.value not in (None, label):
                values = [tables.by_system(item, version, value) for value in (label, opinion.value)]
                misses.append(Miss(version.criterion.name, values[0], values[1], opinion.reason))
        ratings = [*(vote.rating for vote in tally.decided.values()), *tally.latest.values()]
        if misses:
            yield Disagreement(item, misses, labels, list(dict.fromkeys(r.comment for r in ratings if r.comment)))


def example(item: Item, labels: dict[str, Any], why: str) -> Example:
    """`item` has its text."""
    given = {column: text_of(item.case.fields[column]) for column in item.inputs}
    lines = [text if len(given) == 1 else f"{column}: {text}" for column, text in given.items() if text]
    expected = next((item.case.fields[column] for column in item.expected), None)
    return Example(
        case=item.case.key,
        input="\n\n".join(lines),
        expected=None if is_blank(expected) else text_of(expected),
        output=item.texts[0],
        other_output=item.texts[1] if len(item.texts) == 2 else None,
        answers=labels,
        why=why,
    )


def split_note(db: Db, now: Standing) -> str:
    """What the judge's figures were measured on, and how often that has been looked at."""
    if not tuning.is_tuned(db, now.saved):
        return "A first judge is measured on the whole random sample. Once it is edited, only the test split counts."
    tried = sum(judgements.exist(db, id_) for id_, _, _ in evals.judges(db, now.saved.id))
    luck = " The best of several is partly luck, so its figures flatter it." if tried > 1 else ""
    versions = counted(tried, "version has", "versions have")
    return f"Figures come from the test split, on which {versions} been measured.{luck}"

"""The gold set: what people have settled, and frozen versions of it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from evalui.checks.base import ANSWER_COLUMNS
from evalui.errors import EvaluiError
from evalui.pipeline import expected
from evalui.records import (
    INPUT_COLUMNS,
    NOT_APPLICABLE,
    batched,
    column_among,
    fingerprint,
    from_json,
    is_blank,
    to_json,
)
from evalui.reports import scores, tables
from evalui.reports.standing import Standing
from evalui.review import showing
from evalui.spec import in_share
from evalui.store import Db, evals, gold, items, people, queue
from evalui.store.evals import Saved
from evalui.store.items import Item

COLUMNS = (
    "id item split input expected output system other_output other_system labels provenance gold_answer metadata"
).split()
CODE_LABEL = "checks"
Record = dict[str, Any]
Labels = dict[str, tuple[Any, Record]]  # by criterion: the value, and where it came from


@dataclass(frozen=True)
class Choices:
    machine: bool = False  # take in labels from code and the judge, where people gave none
    names: bool = False  # raters' names, and not pseudonyms
    test_share: float = 0.2

    def __post_init__(self) -> None:
        if not 0 <= self.test_share <= 1:
            raise EvaluiError(f"test_share must be from 0 to 1, not {self.test_share}.")


@dataclass(frozen=True)
class GoldSet:
    records: Callable[[], Iterator[Record]]
    about: dict[str, Any]  # name, counts, rubric and choices


def current(db: Db, now: Standing, choices: Choices = Choices()) -> GoldSet:
    saved = now.saved
    raters = [rater for pool in people.pools(db, saved.id) for rater in people.raters(db, pool.id)]
    called = {rater.id: rater.name if choices.names else _pseudonym(rater) for rater in raters}
    settled, disputed = _settled_and_disputed(db, now)
    # A bare case leaves the queue when its label becomes its expected answer, and is gold all the same.
    written = [item_id for item_id in expected.adopted(db, saved) if item_id not in now.entries]
    machine = _machine_labels(db, now) if choices.machine else {}
    ids = written + settled
    if machine:
        chosen = {*settled, *machine} - disputed
        ids = written + [item_id for item_id in queue.items(db, saved.pool) if item_id in chosen]

    def records() -> Iterator[Record]:
        for item in items.each(db, ids):
            found = machine.get(item.id, {}) | _peoples_labels(now, item, called)
            yield _record(now, item, found, choices.test_share)

    def lacks_a_label(item_id: int) -> bool:
        return any(now.label(item_id, saved.versions[id_]).state == "waiting" for id_ in now.entries[item_id].asks)

    for_people = sum(total.items for total in queue.totals(db, saved.pool))
    about = {
        "eval": saved.name,
        "note": saved.spec.note,
        "records": len(ids),
        "by_people": len(written) + len(settled),
        "incomplete": sum(map(lacks_a_label, settled)),
        "disputed": len(disputed),
        "waiting": max(0, for_people - len(settled) - len(disputed)),
        "choices": vars(choices),
        "simulated": any(rater.role == "simulated" and not rater.excluded for rater in raters),
        "rubric": saved.spec.to_dict().get("rubric", []),
    }
    return GoldSet(records, about)


def _pseudonym(rater: people.Rater) -> str:
    """A simulated rater keeps the name that says so."""
    return rater.name if rater.role == "simulated" else f"rater-{fingerprint(rater.code):016x}"[:14]


def _settled_and_disputed(db: Db, now: Standing) -> tuple[list[int], set[int]]:
    settled, disputed, referred = [], set(), set(queue.all_disputed(db, now.saved.pool))
    for item_id in now.entries:
        found = [now.label(item_id, version) for version in now.saved.rubric]
        if item_id in referred or now.tallies[item_id].flagged or any(label.state == "split" for label in found):
            disputed.add(item_id)
        elif any(label.how for label in found):
            settled.append(item_id)
    return settled, disputed


def _machine_labels(db: Db, now: Standing) -> dict[int, Labels]:
    found: dict[int, Labels] = {}
    table = now.results
    by_code = table[(table.route == "code") & (table.item_id > 0) & table.system_id.isin([s.id for s in now.current])]
    for item_id, verdict in zip(by_code.item_id.tolist(), by_code.verdict, strict=True):
        found[item_id] = {CODE_LABEL: ("pass" if verdict == "passed" else "fail", {"source": "code"})}
    for item_id, said in scores.opinions(db, now).items():
        for version in now.saved.rubric:
            if (opinion := said.get(version.meaning)) and opinion.value is not None:
                origin = {"source": "judge", "reason": opinion.reason, "version": version.number}
                found.setdefault(item_id, {})[version.criterion.name] = (opinion.value, origin)
    return found


def _peoples_labels(now: Standing, item: Item, called: dict[int, str]) -> Labels:
    found = {}
    for version in now.saved.rubric:
        if not (label := now.label(item.id, version)).how:
            continue
        decision = now.tallies[item.id].decided.get(version.meaning)
        votes = [{"rater": called[v.rater], "value": tables.by_system(item, version, v.value)} for v in label.votes]
        origin = {
            "source": "people",
            "how": label.how,
            "votes": votes,
            "decided_by": called[decision.rater] if decision else None,
            "version": max(vote.version.number for vote in (*label.votes, decision) if vote),
        }
        found[version.criterion.name] = (label.value, origin)
    return found


def _gold_answer(now: Standing, item: Item) -> Any:
    """What people wrote, or else an output that they passed."""
    written, passes = None, []
    for version in now.saved.rubric:
        criterion, label = version.criterion, now.label(item.id, version)
        if label.how and label.value != NOT_APPLICABLE and (criterion.sets_expected or criterion.widget == "text"):
            written = label.value
        if criterion.gates and version in showing.for_people(now.saved, 1):
            passes.append(criterion.passes(label.value) if label.state == "settled" else False)
    if len(item.texts) != 1 or (written is not None and written.strip() != item.texts[0].strip()):
        return written
    # A rewrite that was left as it stood does not make a failed output right.
    approved = (written is not None or True in passes) and False not in passes
    return item.texts[0] if approved else None


def _record(now: Standing, item: Item, found: Labels, test_share: float) -> Record:
    case, values = item.case, {name: value for name, (value, _) in found.items()}
    for version in now.saved.rubric:
        if (name := version.criterion.name) in values:
            values[name] = tables.by_system(item, version, values[name])
    inputs = {column: case.fields[column] for column in case.columns_among(INPUT_COLUMNS)}
    answer_column = column_among(case.fields, ANSWER_COLUMNS)  # an assertion is no answer, and stays in the metadata
    expected_answer = case.fields[answer_column] if answer_column else None
    output, other_output = [*item.texts, None, None][:2]
    return {
        "id": case.key,
        "item": tables.item_name(item.id),
        "split": "test" if in_share(case.key, test_share, "gold") else "train",
        "input": inputs if len(inputs) > 1 else next(iter(inputs.values()), None),
        "expected": None if is_blank(expected_answer) else expected_answer,
        "output": output,
        "system": item.system,
        "other_output": other_output,
        "other_system": item.other_system,
        "labels": values,
        "provenance": {name: origin for name, (_, origin) in found.items()},
        "gold_answer": _gold_answer(now, item),
        "metadata": {k: v for k, v in case.fields.items() if k not in inputs and k != answer_column},
    }


def with_agreement(db: Db, now: Standing, gold_set: GoldSet) -> GoldSet:
    criteria = tables.agreement(db, now).criteria
    figures = {
        name: {
            "raters": found.raters,
            "double_rated": f"{found.double_rated:,} of {found.items:,}",
            "alpha": found.alpha.text(".2f"),
            "raw": found.raw.text(),
        }
        for name, found in criteria.items()
    }
    return GoldSet(gold_set.records, gold_set.about | {"agreement": figures})


def freeze(db: Db, now: Standing, name: str, choices: Choices = Choices()) -> gold.Frozen:
    if not 0 < len(name := name.strip()) <= 100:
        raise EvaluiError("A version needs a name of up to 100 characters.")
    gold_set, digest = with_agreement(db, now, current(db, now, choices)), hashlib.sha256()
    if not gold_set.about["records"]:
        raise EvaluiError("There is nothing to freeze: people have not settled any item yet.")
    with evals.working_on(db, now.saved.id):
        gold_id = gold.begin(db, now.saved.id, name)
        for batch in batched(map(to_json, gold_set.records()), 500):
            digest.update("".join(f"{line}\n" for line in batch).encode())
            gold.add(db, gold_id, batch)
        gold.finish(db, gold_id, digest.hexdigest(), gold_set.about)
    return gold.frozen(db, now.saved.id)[-1]


def version(db: Db, saved: Saved, name: str) -> GoldSet:
    versions = {frozen.name: frozen for frozen in gold.frozen(db, saved.id)}
    if (found := versions.get(name)) is None:
        raise EvaluiError(f'There is no frozen version "{name}". The versions are: {", ".join(versions) or "none"}.')
    return GoldSet(lambda: gold.records(db, found.id), found.about | {"version": name, "hash": found.hash})


def changes(before: Iterable[Record], after: Iterable[Record]) -> list[Record]:
    """Records that were added or removed, or whose labels changed."""
    old = {record["item"]: (record["id"], record["system"], record["labels"]) for record in before}
    found = []
    for record in after:
        was = old.pop(record["item"], (None, None, None))[2]
        if from_json(to_json(was)) != from_json(to_json(record["labels"])):  # a stored median is a Decimal
            change = "added" if was is None else "changed"
            found.append((change, record["id"], record["system"], was, record["labels"]))
    found += [("removed", key, system, labels, None) for key, system, labels in old.values()]
    return [dict(zip(("change", "id", "system", "before", "after"), row, strict=True)) for row in found]

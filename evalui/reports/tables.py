"""The ratings as a table. Agreement in a workspace is worked out from the same rows as its export.

pandas is loaded only where it is needed, as loading it takes longer than most exports.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evalui.formats import write_table
from evalui.records import INPUT_COLUMNS, Case, batched, counted, fold, to_json
from evalui.reports import tuning
from evalui.review import labels, verdicts
from evalui.store import Db, evals, items, judgements, people, ratings
from evalui.store.evals import Saved, Version
from evalui.store.items import Item

if TYPE_CHECKING:
    import pandas as pd

    from evalui.reports.standing import Standing
    from evalui.stats.agreement import Agreement

RATING_COLUMNS = (
    "item rater kind criterion value purpose case_id system comment seconds other_system "
    "flag excluded panel pooled version meaning type options sampled split"
).split()
Said = tuple[Version, Any, dict[str, Any]]  # a criterion, an answer to it, and the cells that say whose it is


class Table(NamedTuple):
    columns: list[str]
    records: Iterable[dict[str, Any]]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.records), columns=self.columns)

    def write(self, path: Path) -> str:
        return f"Wrote {counted(write_table(path, self.columns, self.records), 'row')} to {path.name}."


def item_name(item_id: int) -> str:
    """With a letter in front, so that no spreadsheet takes it for a number."""
    return f"i{item_id:016x}"


def item_id_of(name: str) -> int:
    return int(name[1:], 16)


def version_of(saved: Saved, measured: str) -> Version | None:
    """The criterion behind a name in the agreement, where each tag is measured as `NAME: TAG`."""
    fitting = [v for v in saved.rubric if f"{measured}: ".startswith(f"{v.criterion.name}: ")]
    return max(fitting, key=lambda version: len(version.criterion.name), default=None)


def by_system(item: Item, version: Version, value: Any) -> Any:
    """A preference is written as the winner's name."""
    if version.criterion.on_pairs and value in ("first", "second"):
        return sides(item)[value == "second"]
    return value


def sides(item: Item) -> tuple[str | None, str | None]:
    return ("first", "second") if len(item.texts) == 2 and not item.system else (item.system, item.other_system)


def case_columns(own: Iterable[str], keep: Iterable[str]) -> dict[str, str]:
    """The cases' columns, renamed where one of ours has that name."""
    taken = set(own)
    return {column: f"case.{column}" if fold(column) in taken else column for column in keep}


def cells(case: Case, columns: dict[str, str]) -> dict[str, Any]:
    return {name: case.fields.get(column) for column, name in columns.items()}


def ratings_table(db: Db, saved: Saved, *, text: bool = False, rated_only: bool = False) -> Table:
    """One row for each rater's latest answer to each criterion, and each judge's. `text` adds what was shown.

    `rated_only` leaves out the items that the judge alone has seen.
    """
    sample = Case("", dict.fromkeys(saved.columns))
    long = {*sample.columns_among(INPUT_COLUMNS), sample.expected_column}
    texts = ["output", "other_output"] if text else []
    columns = case_columns([*RATING_COLUMNS, *texts], [c for c in saved.columns if text or c not in long])

    def records() -> Iterator[dict[str, Any]]:
        raters = _raters(db, saved)
        tallies = labels.tallies(ratings.by_raters(db, raters), saved)
        judges = _judges(db, saved)
        has_judge = judges or any(rater["kind"] == "judge" for rater in raters.values())
        in_sample = _sampled(db, saved) if has_judge else None  # only a judge's report needs it
        is_tuning = tuning.tuning_split(db, saved) if tuning.is_tuned(db, saved) else None
        described = {id_: _described(version) for id_, version in saved.versions.items()}
        judged = [] if rated_only else [id_ for id_ in judgements.items(db, judges) if id_ not in tallies]
        for batch in batched([*tallies, *judged], 500):
            by_judges = _said_by_judges(db, saved, judges, batch)
            for item in items.each(db, batch, with_text=text):
                shared = cells(item.case, columns) | dict(zip(texts, item.texts, strict=False))
                shared["item"], shared["case_id"] = item_name(item.id), item.case.key
                shared["system"], shared["other_system"] = sides(item)
                shared["sampled"] = None if in_sample is None else item.id in in_sample
                shared["split"] = is_tuning and ("tune" if is_tuning(item.case.key) else "test")
                by_people = _said_by_people(tallies[item.id], raters) if item.id in tallies else ()
                for version, value, whose in chain(by_people, by_judges[item.id]):
                    yield {**shared, **described[version.id], **whose, "value": by_system(item, version, value)}

    return Table([*RATING_COLUMNS, *columns.values(), *texts], records())


def _described(version: Version) -> dict[str, Any]:
    criterion = version.criterion
    return {
        "criterion": criterion.name,
        "version": version.number,
        "meaning": version.meaning[1],
        "type": criterion.measured_as,
        "options": to_json(criterion.values) if criterion.level and not criterion.on_pairs else None,
    }


def _raters(db: Db, saved: Saved) -> dict[int, dict[str, Any]]:
    return {
        rater.id: {
            "rater": rater.name,
            "kind": "judge" if rater.role == "judge" else "human",
            "excluded": bool(rater.excluded),
            "panel": pool.panel,
            "pooled": bool(pool.pooled) if pool.panel else None,
        }
        for pool in people.pools(db, saved.id)
        for rater in people.raters(db, pool.id)
        if rater.role != "rehearsal"
    }


def _judges(db: Db, saved: Saved) -> dict[int, str]:
    """The name of each version that has been run."""
    return {
        id_: "judge" if id_ == saved.judge else f"judge@{number}"
        for id_, number, _ in evals.judges(db, saved.id)
        if judgements.exist(db, id_)
    }


def _said_by_people(tally: labels.Tally, raters: dict[int, dict[str, Any]]) -> Iterator[Said]:
    for vote in chain(*(votes.values() for votes in tally.votes.values()), tally.decided.values()):
        if vote.value is not None:
            whose = raters[vote.rater].copy()
            whose["purpose"], whose["flag"] = vote.purpose, bool(vote.rating.flag)
            whose["comment"], whose["seconds"] = vote.rating.comment, vote.rating.seconds
            yield vote.version, vote.value, whose


def _said_by_judges(db: Db, saved: Saved, judges: dict[int, str], item_ids: list[int]) -> dict[int, list[Said]]:
    worded = {version.meaning: version for version in saved.versions.values()}
    said: dict[int, list[Said]] = {item_id: [] for item_id in item_ids}
    for judge_id, name in judges.items():
        for item_id, opinions in verdicts.opinions(judgements.of(db, judge_id, item_ids), saved).items():
            for meaning, opinion in opinions.items():
                if opinion.value is not None:
                    whose = {"rater": name, "kind": "judge", "purpose": "regular", "comment": opinion.reason}
                    said[item_id].append((worded[meaning], opinion.value, whose))
    return said


def _sampled(db: Db, saved: Saved) -> set[int]:
    from evalui.reports import scores, standing

    return scores.sampled_items(standing.standing(db, saved))


def agreement(db: Db, now: "Standing", **options: Any) -> "Agreement":
    from evalui.stats.agreement import agreement

    table = ratings_table(db, now.saved, rated_only=True)
    return now.once(f"agreement {options}", lambda: agreement(table.frame(), **options))

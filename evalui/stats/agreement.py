"""Do raters agree, and can the judge stand in for them? One path for files, DataFrames and the workspace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from evalui.errors import EvaluiError
from evalui.records import Estimate
from evalui.stats import advice, raters
from evalui.stats.coefficients import between_people
from evalui.stats.judges import JudgeAgreement, judge_agreement
from evalui.stats.raters import Pair
from evalui.stats.scales import Level, Value, number_or_word, read_values
from evalui.stats.selection import by_criterion, by_person, counted_rows
from evalui.stats.sheet import Sheet, read_sheet
from evalui.stats.votes import Judged, Votes, read_votes

__all__ = ["Agreement", "CriterionAgreement", "JudgeAgreement", "Pair", "agreement"]


@dataclass(frozen=True, eq=False)
class CriterionAgreement:
    """All but `judges` is about people alone."""

    level: Level
    values: list[Value]
    items: int
    double_rated: int  # items that two or more people rated
    raters: int
    ratings: int
    raw_agreement: float | None  # None until some item has two ratings
    raw: Estimate
    alpha: Estimate
    gwet: Estimate  # AC1, or on a scale AC2 with quadratic weights
    fleiss: Estimate
    pairs: list[Pair]
    confusion: pd.DataFrame
    rater_stats: pd.DataFrame
    disputed: list[str]
    summary: str
    advice: str
    judges: dict[str, JudgeAgreement]


@dataclass(frozen=True, eq=False)
class Agreement:
    criteria: dict[str, CriterionAgreement]
    notes: list[str]  # what was assumed, and what was left out

    def to_dict(self) -> dict[str, Any]:
        return {"criteria": _plain(self.criteria), "notes": self.notes}


def agreement(
    ratings: pd.DataFrame,
    *,
    level: str | None = None,
    order: Sequence[Value] | str | None = None,
    epsilon: float = 0.2,
    source: str = "The ratings",
) -> Agreement:
    """Agreement in a table shaped like a ratings file, long or wide.

    `level` is nominal, ordinal or interval. `order` lists a scale's values from the lowest, unused ones included.
    `epsilon` is the alt-test's allowance for the judge. Errors name `source`, and a row by its index.
    """
    if not isinstance(ratings, pd.DataFrame):
        raise EvaluiError(f"The ratings must be a pandas DataFrame, not {type(ratings).__name__}")
    if level is not None and level not in get_args(Level):
        raise EvaluiError(f'The level must be nominal, ordinal or interval, not "{level}"')
    if not 0 <= epsilon < 1:
        raise EvaluiError(f"Epsilon must be at least 0 and below 1, not {epsilon}. 0.2 suits experts, and 0.1 crowds.")
    ordered = _ordered(order)
    notes: list[str] = []
    criteria = {}
    if len(ratings):
        sheet = counted_rows(read_sheet(ratings, source, notes), notes)
        for name, votes, judges in _to_measure(sheet, cast(Level | None, level), ordered, notes):
            criteria[name] = _measure(name, votes, judges, epsilon, notes)
    if not criteria:
        notes.append("There are no ratings by people to compare.")
    return Agreement(criteria, notes)


def _to_measure(
    sheet: Sheet, level: Level | None, order: list[str], notes: list[str]
) -> Iterator[tuple[str, Votes, dict[str, Judged]]]:
    if not len(sheet):
        return
    if order and set(map(number_or_word, order)).isdisjoint(map(number_or_word, sheet["value"].used())):
        raise EvaluiError(f"{sheet.source}: no rating is one of the values in the order, {', '.join(order)}")
    for criterion, rows in by_criterion(sheet):
        if not by_person(rows).any():
            notes.append(f'No person has rated "{criterion}".')
            continue
        for name, scale, values in read_values(criterion, rows, level, order, notes):
            votes, judges = read_votes(name, rows, scale, values)
            if len(votes.item):
                yield name, votes, judges
            else:
                notes.append(f'Every person\'s answer to "{name}" is not applicable.')


def _ordered(order: Sequence[Value] | str | None) -> list[str]:
    if order is None:
        return []
    values = order.split(",") if isinstance(order, str) else order
    texts = [str(value).strip() for value in values]
    if "" in texts or len(set(map(number_or_word, texts))) < len(texts):
        raise EvaluiError(f"The order must name each value once, with no blanks, not {', '.join(texts)}")
    return texts


def _measure(
    name: str, votes: Votes, judges: dict[str, Judged], epsilon: float, notes: list[str]
) -> CriterionAgreement:
    figures = between_people(votes, votes.scale.level)
    confusion, rater_stats = raters.confusion(votes), raters.rater_stats(votes)
    if len(votes.raters) > (most := raters.most_paired(votes)):
        notes.append(f'Pairs on "{name}" are listed for the {most} raters with the most ratings.')
    return CriterionAgreement(
        level=votes.scale.level,
        values=votes.scale.values,
        items=int(np.count_nonzero(votes.size)),
        double_rated=int(np.count_nonzero(votes.size > 1)),
        raters=len(votes.raters),
        ratings=len(votes.item),
        raw_agreement=figures.raw.value,
        raw=figures.raw,
        alpha=figures.alpha,
        gwet=figures.gwet,
        fleiss=figures.fleiss,
        pairs=raters.pairs(votes),
        confusion=confusion,
        rater_stats=rater_stats,
        disputed=raters.disputed(votes),
        summary=advice.summary(votes, figures),
        advice=advice.advice(votes, figures, confusion, rater_stats),
        judges={judge: judge_agreement(votes, judged, epsilon) for judge, judged in judges.items()},
    )


def _plain(value: Any) -> Any:
    """As JSON holds it. A confusion matrix is a list of rows, in the order of the criterion's values."""
    match value:
        case CriterionAgreement() | JudgeAgreement():
            return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        case Estimate():
            return value.to_dict()
        case dict():
            return {str(key): _plain(entry) for key, entry in value.items()}
        case [Pair(), *_]:
            return [{"a": a, "b": b, "n": n, "kappa": kappa, "quadratic": squared} for a, b, n, kappa, squared in value]
        case pd.DataFrame() if value.index.equals(value.columns):
            return value.to_numpy().tolist()
        case pd.DataFrame():
            return value.astype(object).where(value.notna(), None).to_dict("records")
    return value

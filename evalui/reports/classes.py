"""Precision, recall and confusion, where the expected answers are a few labels."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalui.checks import Check
from evalui.checks.labels import Labels
from evalui.records import fold
from evalui.spec import Eval
from evalui.store import Db, frames

MOST_CLASSES, LONGEST_CLASS = 30, 100  # unless the eval lists its labels
SPELLINGS = 4  # of each, at most
OTHER, NO_ANSWER = "(another answer)", "(no answer)"


@dataclass(frozen=True)
class Classes:
    by_class: dict[str, dict[str, Any]]  # support, precision and recall; None where there is nothing to divide by
    confusion: pd.DataFrame | None  # expected by answered; None where an answer is a set of labels


def classes(db: Db, spec: Eval, scored: frames.Scored) -> Classes | None:
    comparing = [check for check in spec.checks if check.uses_expected]
    if len({check.expected for check in comparing}) != 1:
        return None
    check = comparing[0]
    several = isinstance(check, Labels)
    if not several and frames.expects_more_than(db, scored, SPELLINGS * max(MOST_CLASSES, len(spec.labels))):
        return None
    tallied = frames.compared(db, scored)
    names = {check.canonical(label): label for label in spec.labels} or _few_labels(check, tallied)
    if not (tallied and names):
        return None
    support: Counter[str] = Counter()
    given: Counter[str] = Counter()
    right: Counter[str] = Counter()
    confusion: Counter[tuple[str, str]] = Counter()
    for expected, answer, passed, count in tallied:
        wanted = _labels_in(check, expected).keys()
        answered = wanted if passed else _labels_in(check, answer).keys()
        for counter, keys in ((support, wanted), (given, answered), (right, wanted & answered)):
            counter.update(dict.fromkeys(keys, count))
        if not several:
            column = names.get(next(iter(answered)), OTHER) if answer or passed else NO_ANSWER
            confusion[names.get(next(iter(wanted)), OTHER), column] += count
    by_class = {
        label: {
            "support": support[key],
            "precision": right[key] / given[key] if given[key] else None,
            "recall": right[key] / support[key] if support[key] else None,
        }
        for key, label in names.items()
    }
    return Classes(by_class, None if several else _matrix(confusion, list(by_class)))


def _labels_in(check: Check, text: str) -> dict[str, str]:
    """Each as the check compares it, and as it is spelt."""
    labels = check.labels_in(text) if isinstance(check, Labels) else [text.strip()]
    return {check.canonical(label): label for label in labels}


def _few_labels(check: Check, tallied: list[frames.Compared]) -> dict[str, str]:
    """Empty if the expected answers are too many or too long to be labels."""
    names = {key: label for row in tallied for key, label in _labels_in(check, row.expected).items()}
    if len(names) > MOST_CLASSES or any(len(key) > LONGEST_CLASS for key in names):
        return {}
    return dict(sorted(names.items(), key=lambda entry: fold(entry[1])))


def _matrix(confusion: Counter[tuple[str, str]], labels: list[str]) -> pd.DataFrame:
    answered = {column for _, column in confusion}
    columns = labels + [extra for extra in (OTHER, NO_ANSWER) if extra in answered]
    return pd.DataFrame([[confusion[row, column] for column in columns] for row in labels], labels, columns)

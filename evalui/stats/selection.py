"""Which rows of a ratings table count towards agreement."""

from collections.abc import Iterator

import numpy as np

from evalui.errors import FileError
from evalui.records import counted
from evalui.stats.draws import Flags
from evalui.stats.sheet import Sheet

MOST_CRITERIA = 500
COUNTED, HAND_PICKED, NOT_COUNTED = range(3)
PURPOSES = {
    "regular": COUNTED,
    "audit": COUNTED,
    "imported": COUNTED,
    "hand_picked": HAND_PICKED,
    "tie_break": NOT_COUNTED,
    "adjudication": NOT_COUNTED,
    "qualification": NOT_COUNTED,
    "attention": NOT_COUNTED,
    "rehearsal": NOT_COUNTED,
}


def by_person(sheet: Sheet) -> Flags:
    return sheet.choice("kind", {"human": 1, "judge": 0, "code": 0}, blank=1) > 0


def outside_sample(sheet: Sheet) -> Flags:
    picked: Flags = sheet.choice("purpose", PURPOSES, blank=COUNTED) == HAND_PICKED
    return ~sheet.flag("sampled", blank=True) | (picked & sheet["sampled"].blank)


def counted_rows(sheet: Sheet, notes: list[str]) -> Sheet:
    def without(sheet: Sheet, rows: Flags, why: str) -> Sheet:
        if count := int(rows.sum()):
            notes.append(f"Left out: {counted(count, 'rating')} {why}.")
        return sheet.take(~rows)

    sheet = without(sheet, _outdated(sheet), "given before the criterion's meaning changed")
    sheet = sheet.take(~sheet["value"].blank)
    sheet.refuse(sheet["item"].blank, lambda row: "there is a value but no item")
    sheet.refuse(sheet["rater"].blank, lambda row: "there is a value but no rater")
    special = sheet.choice("purpose", PURPOSES, blank=COUNTED) == NOT_COUNTED
    sheet = without(sheet, special, "from tie-breaks, adjudication, qualification, attention items or rehearsals")
    sheet = without(sheet, sheet.flag("excluded"), "marked as excluded")
    from_panel = ~sheet["panel"].blank
    if from_panel[by_person(sheet)].all():
        return sheet
    return without(sheet, from_panel & ~sheet.flag("pooled"), "from panels that are not pooled with the reviewers")


def _outdated(sheet: Sheet) -> Flags:
    if "meaning" not in sheet.columns:
        return np.zeros(len(sheet), bool)
    column, criterion = sheet["meaning"], sheet["criterion"]
    meaning = column.numbered(lambda text: int(text) if text.isdecimal() and len(text) < 19 else -1)
    sheet.refuse((meaning < 0) & ~column.blank, lambda row: f'meaning is "{column[row]}", and must be a whole number')
    highest = np.zeros(len(criterion.texts), np.int64)
    np.maximum.at(highest, criterion.codes, meaning)
    return (meaning >= 0) & (meaning < highest[criterion.codes])


def by_criterion(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    column = sheet["criterion"]
    names = column.used()
    if len(names) > MOST_CRITERIA:
        raise FileError(sheet.source, [f"there are {len(names):,} criteria, and the most is {MOST_CRITERIA}"])
    if names:
        sheet.refuse(column.blank, lambda row: "there is a value but no criterion")
    if len(names) <= 1:
        yield names[0] if names else "rating", sheet
        return
    rows = np.argsort(column.codes, kind="stable")
    for part in np.split(rows, np.flatnonzero(np.diff(column.codes[rows])) + 1):
        yield column[part[0]], sheet.take(part)

"""One criterion's ratings as arrays: what people said, what each judge said, and on which items."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from evalui.errors import FileError
from evalui.stats.draws import Flags, Floats, Ints
from evalui.stats.scales import Scale
from evalui.stats.selection import by_person, outside_sample
from evalui.stats.sheet import Sheet

MOST_JUDGES = 100


def count_table(row: Ints, column: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(row)), (row.astype(np.int32), column.astype(np.int32))), shape=shape)


@dataclass(frozen=True)
class Votes:
    """People's ratings, by item and then by rater, as indices into `items`, `raters` and the scale's values."""

    scale: Scale
    items: "pd.Index[str]"
    raters: list[str]
    item: Ints
    rater: Ints
    value: Ints

    def on(self, items: Flags) -> "Votes":
        kept = items[self.item]
        return replace(self, item=self.item[kept], rater=self.rater[kept], value=self.value[kept])

    @cached_property
    def size(self) -> Ints:
        """How many people rated each item."""
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def counts(self) -> csr_array:
        """How many gave each value to each item."""
        return count_table(self.item, self.value, (len(self.items), len(self.scale.values)))

    def giving(self, value: Ints) -> Floats:
        """For each rating, how many people gave its item this value."""
        return np.asarray(self.counts[self.item, value]) if len(value) else np.zeros(0)

    def others_total(self, worth: Floats) -> Floats:
        """For each rating, the sum of what the other people gave its item."""
        return np.asarray((self.counts @ worth)[self.item] - worth[self.value])


@dataclass(frozen=True)
class Judged:
    answers: Ints  # for each item, an index into the values, or MISSING
    tested: Flags  # the items that the judge's figures come from
    shown: Flags  # the items whose misses may be listed


def read_votes(name: str, sheet: Sheet, scale: Scale, value: Ints) -> tuple[Votes, dict[str, Judged]]:
    item, items = sheet["item"].compact()
    rater, names = sheet["rater"].compact()
    by_name = names.argsort()
    # The table has a column for each name as a person's, in order, and then one for each as a judge's.
    who = by_name.argsort()[rater] + np.where(by_person(sheet), 0, len(names))
    names = names[by_name]
    table = _table(name, sheet, item, who, value, (len(items), 2 * len(names)))
    busy = np.flatnonzero(np.bincount(table.indices))
    people, machines = busy[busy < len(names)], busy[busy >= len(names)]
    given = table[:, people].tocoo()
    rated, by, said = (array.astype(np.int64) for array in (given.row, given.col, given.data - 1))
    votes = Votes(scale, items, list(names[people]), rated, by, said)
    if len(machines) > MOST_JUDGES:
        raise FileError(sheet.source, [f'"{name}" has {len(machines):,} judges, and the most is {MOST_JUDGES}'])
    if not len(machines):
        return votes, {}

    def items_with(rows: Flags) -> Flags:
        return np.bincount(item[rows], minlength=len(items)) > 0

    tested = shown = ~items_with(outside_sample(sheet))
    if (split := sheet.choice("split", {"tune": 1, "test": 2}, blank=0)).any():
        tune = items_with(split == 1)
        tested, shown = tested & items_with(split == 2) & ~tune, shown & tune
    answers = table[:, machines].T.toarray().astype(np.int64) - 1
    return votes, {
        judge: Judged(row, tested, shown) for judge, row in zip(names[machines - len(names)], answers, strict=True)
    }


def _table(name: str, sheet: Sheet, item: Ints, rater: Ints, value: Ints, shape: tuple[int, int]) -> csr_array:
    """Items by raters, holding each value plus one, so that a missing value is an empty cell."""
    cells = (value + 1).astype(np.int16), (item.astype(np.int32), rater.astype(np.int32))
    table = csr_array(cells, shape=shape)
    if table.nnz < len(item):  # some rows fell into one cell
        rows = _firsts(name, sheet, item * shape[1] + rater, value)
        return _table(name, sheet, item[rows], rater[rows], value[rows], shape)
    table.eliminate_zeros()
    return table


def _firsts(name: str, sheet: Sheet, key: Ints, value: Ints) -> Ints:
    """The rows that repeat no earlier one. A repeat with another value is an error."""
    _, firsts, group = np.unique(key, return_index=True, return_inverse=True)
    first, cell = firsts[group], sheet["value"]
    sheet.refuse(
        value != value[first],
        lambda row: (
            f'{sheet["rater"][row]} rates item "{sheet["item"][row]}" as {cell[row]} on "{name}", '
            f"but as {cell[first[row]]} in row {sheet.numbers[first[row]]}"
        ),
    )
    return firsts

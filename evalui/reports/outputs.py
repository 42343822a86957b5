"""Outputs one by one, with their text and reasons, and ways to narrow them down."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from evalui.pipeline import grading
from evalui.records import Case, Estimate, from_json, text_of
from evalui.reports import scores, tables
from evalui.reports.standing import Standing
from evalui.review import verdicts
from evalui.stats.proportions import mean_by_cluster
from evalui.store import Db, cases, frames, judgements
from evalui.store.evals import Version

CAUSES = ("Wrong label", "Incomplete prompt", "Unsuitable class", "Unstable model")
RESULT_COLUMNS = (
    "case_id system repeat output verdict route reason expected answer cause error "
    "stop_reason model input_tokens output_tokens seconds cost created item"
).split()
MOST_SLICES = 50
_CARRIED_OVER = ("system_id", "position", "repeat", "case_id", "output_id", "item_id", "status", "verdict", "route")
_NO_OUTPUT = (None,) * len(frames.Stored._fields)
_REASONS = {"missing": "The file has no output for this case.", "waiting": "Not generated yet."}


def detailed(db: Db, now: Standing, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each row of `now.results`: its `case`, `system`, `checks`, `reason` and answers, and all of `Stored`."""
    titles = {system.id: system.title for system in now.systems}
    comparing = [check for check in now.saved.spec.checks if check.uses_expected]
    gates = now.gates("both", "people", "judge")
    for start in range(0, len(rows), 500):
        part = {name: rows[name].iloc[start : start + 500].tolist() for name in _CARRIED_OVER}
        loaded, stored = cases.by_id(db, part["case_id"]), frames.outputs(db, part["output_id"])
        places = list(zip(part["system_id"], part["position"], part["repeat"], strict=True))
        opinions = verdicts.opinions(judgements.of(db, now.saved.judge, part["item_id"]), now.saved)
        for *values, (answer, checks) in zip(*part.values(), frames.checked(db, now.saved.plan, places), strict=True):
            row = dict(zip(_CARRIED_OVER, values, strict=True))
            row.update(zip(frames.Stored._fields, stored.get(row["output_id"], _NO_OUTPUT), strict=True))
            case = loaded[row["case_id"]]
            expected = grading.expected_value(comparing, case)
            row["case"], row["expected"] = case, case.expected if expected is None else expected
            row["system"], row["answer"], row["checks"] = titles[row["system_id"]], answer, from_json(checks or "[]")
            row["reason"] = _reason(now, row, gates, opinions.get(row["item_id"], {}))
            yield row


def _reason(now: Standing, row: dict[str, Any], gates: list[Version], opinions: verdicts.Opinions) -> str:
    status = row["status"]
    if status in _REASONS or row["error"]:
        return str(row["error"] or _REASONS[status])
    parts = [f"{title}: {reason}" for title, found, reason in row["checks"] if found != "pass" or status == "pass"]
    for gate in gates if row["item_id"] in now.tallies else ():
        label = now.label(row["item_id"], gate)
        if label.how:
            parts.append(f"people on {gate.criterion.name}: {text_of(label.value)} ({label.how})")
        elif label.votes:
            votes = ", ".join(text_of(vote.value) for vote in label.votes)
            parts.append(f"people on {gate.criterion.name}: {label.state} ({votes})")
    for gate in gates if status == "rest" else ():
        if opinion := opinions.get(gate.meaning):
            parts.append(f"judge on {gate.criterion.name}: " + f"{text_of(opinion.value)} {opinion.reason}".strip())
    return "; ".join(parts) or "No check settles it."


def column(db: Db, now: Standing, name: str) -> pd.Series:
    """A column of the cases as text, by position."""

    def read() -> pd.Series:
        return pd.Series({p.position: text_of(p.case.get(name)).strip() for p in cases.each(db, now.saved.case_set)})

    return now.once(("column", name), read)


def matching(db: Db, rows: pd.DataFrame, words: str) -> pd.DataFrame:
    """Those whose case or output holds the text, in any letter case."""
    needle, found = words.casefold().strip(), []
    for start in range(0, len(rows), 2000):
        case_ids, output_ids = (rows[name].iloc[start : start + 2000].tolist() for name in ("case_id", "output_id"))
        loaded, stored = cases.by_id(db, case_ids), frames.outputs(db, output_ids)
        for case_id, output_id in zip(case_ids, output_ids, strict=True):
            case, output = loaded[case_id], stored[output_id].output if output_id else None
            found.append(any(needle in text_of(text).casefold() for text in (case.key, *case.fields.values(), output)))
    return rows[pd.Series(found, rows.index, bool)]


def slices(db: Db, now: Standing, rows: pd.DataFrame, name: str) -> list[tuple[str, int, Estimate]]:
    """(value, outputs, pass rate) for the commonest values of a column."""
    values = rows.position.map(column(db, now, name))
    common = values.value_counts().index[:MOST_SLICES]
    return [(v, int((values == v).sum()), scores.pass_rate(db, now, rows[values == v])) for v in common]


def flipping(rows: pd.DataFrame) -> pd.DataFrame:
    """The outputs of cases that passed on one repeat and failed on another."""
    passed, failed = (rows.position[rows.verdict == verdict] for verdict in ("passed", "failed"))
    return rows[rows.position.isin(passed) & rows.position.isin(failed)]


def audits(db: Db, now: Standing) -> list[dict[str, Any]]:
    """For each check and verdict: how often people, in the random audit, found otherwise."""
    table = now.results
    current = table.system_id.isin([system.id for system in now.current])
    audited = table[current & (table.lane == "audit") & table.human.notna()].drop_duplicates("item_id")
    found: dict[tuple[str, bool], list[tuple[float, int]]] = {}
    for row, human in zip(detailed(db, now, audited), audited.human, strict=True):
        passed = row["status"] == "pass"
        for title, status, _ in row["checks"]:
            if (status == "pass") == passed and status != "error":
                found.setdefault((title, passed), []).append((1 - human if passed else human, row["position"]))
    return [
        {
            "check": title,
            "verdict": "pass" if passed else "fail",
            "audited": len(seen),
            "overturned": sum(share for share, _ in seen),
            "rate": mean_by_cluster([share for share, _ in seen], [[case for _, case in seen]], 0, 1),
        }
        for (title, passed), seen in found.items()
    ]


def results_table(db: Db, now: Standing) -> tables.Table:
    """One row an output, in the cases' order."""
    sample = Case("", dict.fromkeys(now.saved.columns))
    kept = [column for column in now.saved.columns if column != "expected" or sample.expected_column != column]
    columns = tables.case_columns(RESULT_COLUMNS, kept)
    order = {system.id: place for place, system in enumerate(now.current)}
    rows = now.results.assign(place=now.results.system_id.map(order)).dropna(subset="place")

    def records() -> Iterator[dict[str, Any]]:
        for row in detailed(db, now, rows.sort_values(["position", "place", "repeat"])):
            row["case_id"] = row["case"].key
            row["item"] = tables.item_name(row["item_id"]) if row["item_id"] else None
            if row["created"]:
                row["created"] = datetime.fromtimestamp(row["created"], UTC).isoformat(timespec="seconds")
            yield row | tables.cells(row["case"], columns)

    return tables.Table([*RESULT_COLUMNS, *columns.values()], records())

"""Two systems on the same cases."""

import difflib
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalui.errors import EvaluiError
from evalui.records import Estimate, counted
from evalui.reports import scores
from evalui.reports.standing import Standing
from evalui.stats import score
from evalui.stats.proportions import sign_test
from evalui.store import Db, frames
from evalui.store.cases import SystemVersion


@dataclass(frozen=True)
class Comparison:
    base: SystemVersion
    new: SystemVersion
    cases: int
    difference: Estimate
    fixed: dict[str, int]  # id to position
    broken: dict[str, int]
    verdict: str
    cases_needed: int | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "base": self.base.title,
            "new": self.new.title,
            "cases": self.cases,
            "difference": self.difference.to_dict(),
            "fixed": list(self.fixed),
            "broken": list(self.broken),
            "verdict": self.verdict,
            "cases_needed": self.cases_needed,
        }

    @property
    def summary(self) -> str:
        gap, new, base = self.difference, self.new.title, self.base.title
        if gap.value is None or gap.low is None or gap.high is None:
            return f"Cannot tell yet whether {new} is better than {base}: {gap.reason}."
        points = f"{100 * gap.value:+.1f} points ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"
        points += f" on {counted(self.cases, 'case')}"
        if self.verdict != "unclear":
            return f"{new} is {self.verdict} than {base}: {points}."
        needed = f" About {self.cases_needed:,} cases would show a gap of this size." if self.cases_needed else ""
        return f"Cannot tell {new} from {base}: {points}.{needed}"

    @property
    def diff(self) -> str:
        """Of the prompts and settings."""
        before, after = (_described(system) for system in (self.base, self.new))
        return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=1000))[3:])


def _described(system: SystemVersion) -> list[str]:
    settings = system.spec.model_dump(exclude_defaults=True, exclude={"name"})
    return [line for name, value in settings.items() for line in f"{name}: {value}".splitlines()]


def find(now: Standing, name: str) -> SystemVersion:
    """`NAME@2` is an earlier version. A name that has left the eval stands for its last."""
    versions = [s for s in now.systems if name in (s.spec.name, f"{s.spec.name}@{s.number}")]
    if not versions:
        known = ", ".join(f"{system.spec.name}@{system.number}" for system in now.systems) or "none"
        raise EvaluiError(f'There is no system "{name}". The systems and their versions are: {known}.')
    return max(versions, key=lambda system: (system.current, system.number))


def usual_pair(now: Standing) -> tuple[SystemVersion, SystemVersion]:
    """Of two or more: the newest system and its earlier self if it has one, or else the last two."""
    by_age = sorted(now.systems, key=lambda system: (system.current, system.id))
    earlier = [system for system in by_age[:-1] if system.spec.name == by_age[-1].spec.name]
    if earlier:
        return earlier[-1], by_age[-1]
    base, new = (now.current if len(now.current) > 1 else by_age)[-2:]
    return base, new


def compare(db: Db, now: Standing, base: SystemVersion, new: SystemVersion) -> Comparison:
    before, after = now.of(base), now.of(new)
    before, after = before[before.position.isin(after.position)], after[after.position.isin(before.position)]
    change = (_pass_share(after) - _pass_share(before)).dropna()
    case_ids = after.drop_duplicates("position").set_index("position").case_id

    def keyed(positions: pd.Index) -> dict[str, int]:
        ids = case_ids[positions].tolist()
        keys = frames.keys(db, ids)
        return {keys[id_]: position for id_, position in zip(ids, positions.tolist(), strict=True)}

    fixed, broken = keyed(change.index[change > 1e-9]), keyed(change.index[change < -1e-9])
    reason = None
    if before.empty:
        reason = f"they have no {'held-out ' if now.held_out else ''}case in common"
    verdict, needed = "unclear", None
    if reason := reason or scores.why_no_rate(now, before) or scores.why_no_rate(now, after):
        gap = Estimate(reason=reason)
    else:
        samples = scores.sample(db, now, before), scores.sample(db, now, after)
        gap = score.difference(*samples)
        by_code_alone = not any(((rows.status == "rest") | rows.human.notna()).any() for rows in (before, after))
        if gap.low is not None and gap.high is not None:
            low, high = gap.low, gap.high
            if by_code_alone and sign_test(len(fixed), len(broken)) >= 0.05:  # exact, where the draws are not
                low, high = min(low, 0.0), max(high, 0.0)
            gap = Estimate(gap.value, low, high)
            verdict = "better" if low > 0 else "worse" if high < 0 else "unclear"
            needed = score.cases_to_tell(*samples) if verdict == "unclear" else None
    return Comparison(base, new, len(case_ids), gap, fixed, broken, verdict, needed and max(needed, len(case_ids) + 1))


def _pass_share(rows: pd.DataFrame) -> pd.Series:
    """By case; unknown while any of its outputs is pending."""
    passed = (rows.verdict == "passed").astype(float).where(rows.verdict != "pending")
    return passed.groupby(rows.position).mean(skipna=False)

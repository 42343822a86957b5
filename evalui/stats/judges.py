"""Can the judge stand in for a person?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from evalui.records import Estimate
from evalui.stats.advice import TENTATIVE
from evalui.stats.alt_test import FEWEST_ITEMS, AltTest, alt_test
from evalui.stats.coefficients import between_people, judge_with_person
from evalui.stats.draws import Ints, around, tally
from evalui.stats.proportions import group_means, proportion
from evalui.stats.raters import worst_first
from evalui.stats.scales import MISSING, Value
from evalui.stats.votes import Judged, Votes

Verdict = Literal["can_replace", "cannot_replace", "not_enough_data"]

BEYOND_CHANCE = 0.1  # what an interval has to clear
POOR = 0.4  # an interval wholly below this needs no more data
SHORTFALL = 0.2  # how far the judge's kappa may lie below people's alpha


@dataclass(frozen=True, eq=False)
class JudgeAgreement:
    n: int  # items with the judge's answer on which people settled a label
    matched: int
    match: Estimate
    # Shares of equal answers, and then the same beyond chance. All four are on the `compared` items: those that two
    # people rated, if there are any.
    compared: int
    with_person: Estimate
    between_people: Estimate
    kappa: Estimate
    people_alpha: Estimate
    confusion: pd.DataFrame  # people's label in the rows, the judge's in the columns
    caught: dict[Value, Estimate]  # of the items with this label from people, the share that the judge gave it too
    leniency: Estimate  # the judge less people, in points of the scale or as a share of passes
    misses: list[str]
    winning_rate: float | None
    advantage_probability: float | None
    verdict: Verdict
    summary: str


def judge_agreement(everyone: Votes, judged: Judged, epsilon: float) -> JudgeAgreement:
    scale, answers = everyone.scale, judged.answers
    labels = _labels(everyone)
    answered = answers != MISSING
    settled = answered & (labels != MISSING)
    tested = settled & judged.tested
    table = tally(labels[tested], answers[tested], (len(scale.values), len(scale.values)))
    n, matched = int(table.sum()), int(table.trace())
    missed = np.flatnonzero(settled & judged.shown & (labels != answers))
    gaps = np.zeros(len(missed))
    if scale.level != "nominal":
        gaps += abs(scale.positions[labels[missed]] - scale.positions[answers[missed]])

    votes = everyone.on(answered & judged.tested)
    doubles = votes.on(votes.size > 1)
    compared = doubles if len(doubles.item) else votes
    people = between_people(doubles, "nominal" if scale.level == "nominal" else "interval")
    with_person = kappa = match = Estimate(reason="no sampled item has both the judge's answer and a person's")
    if len(votes.item):
        with_person, kappa = judge_with_person(compared, answers)
        match = proportion(matched, n) if n else Estimate(reason="people were split on every item")
    test = alt_test(doubles, answers, epsilon)
    leniency = _leniency(votes, answers)
    verdict, why = _verdict(test, kappa, people.alpha, doubles, answers)
    whom = "you" if len(everyone.raters) == 1 else "people's label"
    opening = f"The judge matched {whom} on {matched:,} of {n:,}, or {match.text('.0%')}." if n else ""
    return JudgeAgreement(
        n=n,
        matched=matched,
        match=match,
        compared=int(np.count_nonzero(compared.size)),
        with_person=with_person,
        between_people=people.raw,
        kappa=kappa,
        people_alpha=people.alpha,
        confusion=pd.DataFrame(table.astype(np.int64), index=scale.values, columns=scale.values),
        caught={
            value: proportion(hits, total) if total else Estimate(reason=f'people labelled no item "{value}"')
            for value, hits, total in zip(scale.values, table.diagonal(), table.sum(1), strict=True)
        },
        leniency=leniency,
        misses=worst_first(everyone, missed, gaps),
        winning_rate=test.winning_rate if test else None,
        advantage_probability=test.advantage_probability if test else None,
        verdict=verdict,
        summary=" ".join(filter(None, [opening, why, _leaning(leniency, scale.level == "nominal")])),
    )


def _labels(votes: Votes) -> Ints:
    """Each item's label: that of a strict majority, or on a scale the median. MISSING where people are split."""
    width, rated = len(votes.scale.values), np.flatnonzero(votes.size)
    ordered = np.sort(votes.item * width + votes.value) % width  # each item's values in turn, lowest first
    size = votes.size[rated]
    start = np.cumsum(size) - size
    lower, upper = ordered[start + (size - 1) // 2], ordered[start + size // 2]  # a majority holds the middle
    settled = votes.counts[rated, lower] * 2 > size if votes.scale.level == "nominal" else lower == upper
    labels = np.full(len(votes.items), MISSING)
    labels[rated[settled]] = lower[settled]
    return labels


def _leniency(votes: Votes, answers: Ints) -> Estimate:
    merit, rated = votes.scale.merit, np.flatnonzero(votes.size)
    if merit is None:
        return Estimate(reason="no value is known to be higher than another")
    if not len(rated):
        return Estimate(reason="there is nothing to compare")
    above = merit[answers[rated]] - (votes.counts @ merit)[rated] / votes.size[rated]
    span = float(np.ptp(merit))
    mean, low, high = group_means(np.zeros(len(rated), np.int64), above, -span, span)[0, 0]
    return around(mean, low, high)


def _leaning(leniency: Estimate, passes: bool) -> str:
    if leniency.low is None or leniency.high is None or leniency.low <= 0 <= leniency.high:
        return ""
    gap = f"pass rate differs by {leniency.text('+.1%')}" if passes else f"mean differs by {leniency.text('+.2f')}"
    return f"It is {'more lenient' if leniency.low > 0 else 'stricter'} than people: its {gap}."


def _verdict(
    test: AltTest | None, kappa: Estimate, alpha: Estimate, doubles: Votes, answers: Ints
) -> tuple[Verdict, str]:
    """The alt-test, with guards: on skewed or noisy labels, it passes a judge that always says the same."""
    unknown = "There is not enough data to say whether it can replace a person:"
    cannot = "It cannot replace a person:"
    if test is None:
        most = np.bincount(doubles.rater).max(initial=0)
        return "not_enough_data", (
            f"{unknown} that takes {FEWEST_ITEMS} sampled items rated by the judge, by one person and by someone else, "
            f"and there {'is' if most == 1 else 'are'} {most}."
        )
    tested = f"the alt-test found it as good as {round(test.winning_rate * test.people)} of {test.people} people"
    if test.winning_rate < 0.5:
        near = test.near and (kappa.value or 0) > max((alpha.value or 0) - SHORTFALL, BEYOND_CHANCE)
        hope = " It is near enough that more double ratings could change this." if near else ""
        return "cannot_replace", f"{cannot} {tested}, and half are needed.{hope}"
    if alpha.value is None or alpha.low is None or alpha.high is None:
        return "not_enough_data", f"{unknown} people gave every item the same label, so it has had nothing to catch."
    if len(said := np.unique(answers[doubles.item])) == 1:
        return "cannot_replace", f'{cannot} it always answers "{doubles.scale.values[said[0]]}".'
    assert kappa.value is not None and kappa.low is not None and kappa.high is not None
    figures = f"its kappa with a person is {kappa.text('.2f')}, and people's alpha is {alpha.text('.2f')}"
    guards = [  # whether it fails, whether more data could not change that, and what it means
        (alpha.low <= BEYOND_CHANCE, alpha.high < POOR, "people may agree with each other little more than by chance"),
        (kappa.low <= BEYOND_CHANCE, kappa.high < POOR, "it may agree with people little more than by chance"),
        (kappa.value < alpha.value - SHORTFALL, kappa.high < alpha.low, "beyond chance, it falls well short of people"),
    ]
    for fails, for_sure, why in guards:
        if fails and for_sure:
            return "cannot_replace", f"{cannot} {why}; {figures}."
    for fails, _, why in guards:
        if fails:
            return "not_enough_data", f"{unknown} {why}; {figures}."
    low_bar = " That is a low bar, as people themselves may agree too little to rely on."
    return "can_replace", f"It can replace a person: {tested}; {figures}.{low_bar if alpha.value < TENTATIVE else ''}"

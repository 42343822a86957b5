"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from evalui.stats.draws import Floats, Ints
from evalui.stats.votes import Votes

FEWEST_ITEMS = 30
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class AltTest:
    people: int  # how many rated enough items to be tested
    winning_rate: float
    advantage_probability: float
    near: bool  # the judge is within epsilon of half the people, whether or not the test could show it


def alt_test(votes: Votes, answers: Ints, epsilon: float) -> AltTest | None:
    """`votes` holds items that two people and the judge all rated. None if nobody rated enough of them."""
    items = np.bincount(votes.rater)
    if not (enough := items >= FEWEST_ITEMS).any():
        return None
    lead = _lead(votes, answers[votes.item])
    n = items[enough]
    person_wins = np.bincount(votes.rater, lead > 0)[enough] / n
    judge_wins = np.bincount(votes.rater, lead < 0)[enough] / n
    mean_lead = person_wins - judge_wins
    error = np.sqrt((person_wins + judge_wins - mean_lead**2) / (n - 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = np.sort(stdtr(n - 1, (mean_lead - epsilon) / error))
    # Benjamini-Yekutieli
    rank = np.arange(1, len(n) + 1)
    won = rank[p_values <= rank / len(n) * FALSE_DISCOVERIES / (1 / rank).sum()].max(initial=0)
    return AltTest(
        people=len(n),
        winning_rate=int(won) / len(n),
        advantage_probability=float(1 - person_wins.mean()),
        near=bool((mean_lead < epsilon).mean() >= 0.5),
    )


def _lead(votes: Votes, judged: Ints) -> Floats:
    """For each rating, above 0 where its person is nearer than the judge to the other people, and below if farther."""
    if votes.scale.level == "nominal":
        with_person = votes.giving(votes.value) - 1
        with_judge = votes.giving(judged) - (judged == votes.value)
        return np.asarray(with_person - with_judge)
    # Whoever is nearer to the others' mean also has the smaller root mean square difference from them.
    positions = votes.scale.positions
    total, others = votes.others_total(positions), votes.size[votes.item] - 1
    judge_gap = abs(positions[judged] * others - total)
    person_gap = abs(positions[votes.value] * others - total)
    return np.asarray((judge_gap - person_gap).round(9))

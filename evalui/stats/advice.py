"""Agreement in words, which follow the interval and never the point."""

import math

import numpy as np
import pandas as pd

from evalui.records import counted
from evalui.stats.coefficients import Coefficients
from evalui.stats.votes import Votes

RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's own bounds for alpha
FEWEST_ITEMS = 30  # the intervals are tested from here up
MOST_ASKED = 5000  # further double ratings
MOST_GROWTH = 3  # advice never takes more than this many times the items rated so far
LOPSIDED = 0.8
MOST_NAMED = 5


def summary(votes: Votes, figures: Coefficients) -> str:
    alpha, raw = figures.alpha, figures.raw.value
    if raw is None:
        return f"Agreement cannot be measured yet: {alpha.reason}."
    # Rounding must not turn some disagreement into none.
    agreed = f"two raters give the same answer {min(raw, 0.99) if raw < 1 else raw:.0%} of the time"
    if alpha.value is None or alpha.low is None or alpha.high is None:
        return f"{agreed.capitalize()}, but alpha is undefined: {alpha.reason}."
    if alpha.low >= RELIABLE:
        finding = "Agreement is reliable"
    elif alpha.low >= TENTATIVE:
        finding = "Agreement is good enough for tentative conclusions"
    elif alpha.high < TENTATIVE:
        finding = "Agreement is too low to rely on"
    else:
        finding = "It is too early to say whether raters agree well enough"
    sentence = f"{finding}: alpha is {alpha.text('.2f')}, and {agreed}"
    if alpha.value < TENTATIVE and raw >= LOPSIDED and (usual := _usual_answer(votes)):
        sentence += f"; alpha is low because {usual}, so most of that agreement would come by chance"
    return sentence + "."


def _usual_answer(votes: Votes) -> str | None:
    totals = (votes.size > 1) @ votes.counts
    if totals.max() < LOPSIDED * totals.sum():
        return None
    return f'{totals.max():,.0f} of {totals.sum():,.0f} ratings are "{votes.scale.values[totals.argmax()]}"'


def advice(votes: Votes, figures: Coefficients, confusion: pd.DataFrame, raters: pd.DataFrame) -> str:
    alpha = figures.alpha
    if figures.raw.value is None:
        rated = np.count_nonzero(votes.size)
        which = f"at least {FEWEST_ITEMS} of the same items" if rated > FEWEST_ITEMS else "the same items"
        return f"Have a second person rate {which}."
    if alpha.value is None or alpha.low is None or alpha.high is None:
        return "Add items that deserve other answers, so that raters have something to tell apart."
    confused = _most_confused(confusion)
    if alpha.low >= RELIABLE:
        step = "One rater for each item is enough; keep a few double ratings as a check."
    elif alpha.high < TENTATIVE:
        step = f"Reword the criterion or add examples, starting with {confused}."
    elif alpha.low >= TENTATIVE and alpha.high < RELIABLE:
        step = f"To make it reliable, add examples of {confused}."
    else:
        bound = RELIABLE if alpha.low >= TENTATIVE else TENTATIVE
        reach = alpha.value - alpha.low if alpha.value > bound else alpha.high - alpha.value
        step = _to_clear(bound, reach / max(abs(alpha.value - bound), 1e-9), votes, confused)
    steps = [step]
    if alpha.low < TENTATIVE and _usual_answer(votes):
        steps.append("Items that deserve the rarer answers tell the most.")
    apart = [f"{rater.rater} ({rater.how})" for rater in raters[raters["stands_apart"]].itertuples()]
    if apart:
        others = " and others" if len(apart) > MOST_NAMED else ""
        steps.append(f"Go through the disputed items with {', '.join(apart[:MOST_NAMED])}{others}.")
    return " ".join(steps)


def _to_clear(bound: float, too_wide: float, votes: Votes, confused: str | None) -> str:
    """What to do when alpha's interval holds `bound`, and is `too_wide` times as wide as one that would not."""
    doubles, singles = int((votes.size > 1).sum()), int((votes.size == 1).sum())
    rated = doubles + singles
    needed = max(doubles * too_wide**2, FEWEST_ITEMS)  # an interval narrows with the square root of the items
    more = needed - doubles
    aim = f"show whether alpha is above {bound}"
    if more <= min(singles, MOST_ASKED):
        return f"Have a second person rate about {min(_round_up(more), singles):,} more of these items, to {aim}."
    if confused and (more > MOST_ASKED or needed > MOST_GROWTH * max(rated, FEWEST_ITEMS)):
        return (
            f"Alpha is too near {bound} for {counted(rated, 'item')} to tell. To raise it, add examples of {confused}."
        )
    return (
        f"It takes about {_round_up(needed):,} items, each rated twice, to {aim}. "
        f"With {counted(rated, 'item')} rated so far, you may need to add cases."
    )


def _most_confused(confusion: pd.DataFrame) -> str | None:
    """None where raters never differed."""
    differences = np.triu(confusion.to_numpy(), 1)
    if not differences.any():
        return None
    one, other = divmod(int(differences.argmax()), len(confusion))
    return f'the difference between "{confusion.index[one]}" and "{confusion.index[other]}"'


def _round_up(count: float) -> int:
    step = 10 if count < 200 else 100
    return max(1, math.ceil(count / step)) * step

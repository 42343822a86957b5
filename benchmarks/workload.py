"""The job that every tool is given, its sizes, and what several parts share."""

import random
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import msgspec

RATERS_AN_ITEM = 2
VALUES = {"verdict": ["pass", "fail"], "accuracy": list("12345"), "clarity": list("12345")}
WORDS = (
    "policy refund account invoice customer window request review balance payment "
    "the a of to and within after before must may support order days receipt"
).split()


@dataclass(frozen=True)
class Sizes:
    items: int = 10_000
    many: int = 100_000
    million: int = 1_000_000
    presses: int = 30
    raters: int = 20
    peer_seconds: int = 15
    panellists: int = 500
    joining_seconds: int = 10
    panel_items: int = 6
    cases: int = 1000
    kills: int = 100


FULL = Sizes()
QUICK = Sizes(
    items=300,
    many=1000,
    million=2000,
    presses=5,
    raters=4,
    peer_seconds=3,
    panellists=20,
    joining_seconds=2,
    panel_items=2,
    cases=64,
    kills=5,
)


@dataclass
class Bench:
    scratch: Path
    sizes: Sizes
    made: dict[tuple, Any] = field(default_factory=dict)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


def once(make: Callable) -> Callable:
    """For what several parts need: `make(bench, ...)` runs once in a run."""

    @wraps(make)
    def kept(bench: Bench, *arguments: Any) -> Any:
        if (key := (make, *arguments)) not in bench.made:
            bench.made[key] = make(bench, *arguments)
        return bench.made[key]

    return kept


def item(number: int) -> dict[str, str]:
    """A question, a reference and about 1.5 KB of Markdown, which holds the mark that the probes look for."""
    rng = random.Random(number)

    def text(words: int) -> str:
        return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."

    output = (
        f"## Summary\n\nITEM-{number:06d} {text(60)}\n\n"
        + "".join(f"- **Step {step}:** {text(22)}\n" for step in (1, 2, 3, 4))
        + f"\n```python\nrefund(order_id={number}, days=30)\n```\n\n"
        + f"| Plan | Days |\n|---|---|\n| Basic | 14 |\n| Pro | 30 |\n\n{text(60)}"
    )
    return {"id": f"i{number}", "question": text(18)[:-1] + "?", "output": output, "reference": text(30)}


def simulated_answers(about: int, rng: random.Random) -> dict[str, str]:
    """Four times in five the answer that belongs to the item, and otherwise any."""
    truth = random.Random(about)
    right = {name: truth.choice(values) for name, values in VALUES.items()}
    return {name: right[name] if rng.random() < 0.8 else rng.choice(values) for name, values in VALUES.items()}


def write_lines(path: Path, rows: Iterable[dict]) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return path


@once
def items_file(bench: Bench, count: int) -> Path:
    return write_lines(bench.folder() / "items.jsonl", map(item, range(count)))

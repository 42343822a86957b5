"""The examples, with their recorded outputs and verdicts, and simulated raters who have made a start."""

import random
from itertools import cycle
from pathlib import Path
from typing import Any

from evalui import spec as specs
from evalui.formats import read_rows
from evalui.pipeline import applying, routing
from evalui.pipeline.generating import Generation
from evalui.records import Reply
from evalui.review import desk, needs, showing
from evalui.store import Db, cases, evals, items, judgements, people, queue
from evalui.store.evals import Saved

NOTE = "Demo: the cases, outputs and judge verdicts are model-written, and the earlier raters are simulated."
SIMULATED = {"simulated-1": 0.02, "simulated-2": 0.03, "simulated-3": 0.07}  # how often each slips
TURNS = 190  # about three quarters of the queue


def data_folder() -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "data" if (package / "data").is_dir() else package.parent / "data"


def load(db: Db) -> None:
    if db.setting("demo") == "loaded":
        return
    db.remember("demo", "loading")
    for name in ("support", "tickets"):
        folder = data_folder() / name
        spec = specs.load(folder / "eval.toml").changed(note=NOTE)
        saved, _ = applying.apply(db, spec, applying.files_of(spec, folder), overwrite=True)
        with evals.working_on(db, saved.id):
            _replay_outputs(db, saved, _recorded(folder / "recorded/outputs.jsonl"))
            saved = routing.route(db, saved.id)
            if spec.judge and not judgements.exist(db, saved.judge):
                verdicts = _recorded(folder / "recorded/verdicts.jsonl")
                with db.write():
                    _replay_judge(db, saved, verdicts)
                    _simulate(db, saved, verdicts)
                    evals.touch(db, saved.id)
                routing.route(db, saved.id)
    db.remember("demo", "loaded")


def _recorded(path: Path) -> dict[tuple[str | None, str], Any]:
    return {(row.cells["system"], row.cells["id"]): row.cells for row in read_rows(path)}


def _replay_outputs(db: Db, saved: Saved, recorded: dict[tuple[str | None, str], Any]) -> None:
    generation = Generation(db, saved)
    names = {system.id: system.spec.name for system in cases.systems(db, saved.id)}
    keys = {placed.id: placed.case.key for placed in cases.each(db, saved.case_set)}
    tickets = [call.ticket for call in generation.calls()]
    texts = [recorded[names[ticket[0]], keys[ticket[-1]]]["output"] for ticket in tickets]
    generation.store(
        [(ticket, Reply(text, "end_turn", "recorded")) for ticket, text in zip(tickets, texts, strict=True)]
    )


def _replay_judge(db: Db, saved: Saved, recorded: dict[tuple[str | None, str], Any]) -> None:
    for item in items.each(db, queue.for_the_judge(db, saved.pool)):
        said = recorded[item.system, item.case.key]["judge"]
        answers = {v.id: tuple(said[v.criterion.name].values()) for v in showing.for_judge(saved, 1)}
        judgements.add(db, saved.judge or 0, judgements.Judgement(item.id, False, answers, None), Reply())


def _simulate(db: Db, saved: Saved, recorded: dict[tuple[str | None, str], Any]) -> None:
    """The raters take turns at the real queue, and stop where no tie is left to break."""
    chance, pool = random.Random(7), people.pool(db, saved.pool)
    raters = {people.add_rater(db, pool.id, name, "simulated"): slips for name, slips in SIMULATED.items()}
    for turn, rater_id in enumerate(cycle(raters)):
        deal, *ahead = desk.exchange(db, saved, rater_id, []).held
        if turn >= TURNS and deal.purpose != "tie_break":
            needs.release(db, saved, pool, [deal, *ahead])
            return
        item = items.load(db, [deal.item_id])[deal.item_id]
        truth = recorded[item.system, item.case.key]["truth"]
        passes = (truth["correct"] == "pass") != (chance.random() < raters[rater_id])
        helpful = min(5, max(1, round(chance.gauss(truth["helpful"], 0.55))))
        given = {"correct": "pass" if passes else "fail", "helpful": helpful}
        asked = [saved.versions[id_].criterion.name for id_ in deal.asks]
        rating = desk.Submission(str(turn), deal.id, {name: given[name] for name in asked})
        rating.seconds = round(chance.uniform(9, 40), 1)
        if turn % 45 == 44:
            rating.flag, rating.comment = True, "A simulated flag, so that there is something to adjudicate."
        desk.exchange(db, saved, rater_id, [rating], active=False)
        needs.release(db, saved, pool, ahead)

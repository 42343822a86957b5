"""Which stored output is today's answer of a system to a case."""

from collections.abc import Iterator, Sequence

from evalui.llm.prompts import Prompt
from evalui.records import Case, Compact, fingerprint
from evalui.store import Db, cases
from evalui.store.cases import Output, Placed, SystemVersion
from evalui.store.evals import Saved


class Slot(Compact):
    """A place for an output: one repeat of one case."""

    placed: Placed
    repeat: int
    inputs: int | None
    output: Output | None


class Finder:
    def __init__(self, db: Db, system: SystemVersion) -> None:
        self.db, self.system = db, system
        self.prompt = None if system.spec.outputs else Prompt(system.spec)

    def inputs(self, case: Case) -> int | None:
        """A generated output stands for as long as the fields that were sent stay the same."""
        return fingerprint([case.fields[column] for column in self.prompt.columns(case)]) if self.prompt else None

    def slots(self, chunk: Sequence[Placed], *, with_text: bool = False) -> Iterator[Slot]:
        stored = cases.outputs(self.db, self.system.id, [placed.slot for placed in chunk], with_text=with_text)
        latest: dict[tuple[int, int, int | None], Output] = {}
        for output in stored:
            place = output.slot, output.repeat, output.inputs
            if output.text_id or not (place in latest and latest[place].text_id):  # a failure replaces no answer
                latest[place] = output
        repeats = range(self.system.spec.repeats)
        for placed in chunk:
            inputs = self.inputs(placed.case)
            for repeat in repeats:
                yield Slot(placed, repeat, inputs, latest.get((placed.slot, repeat, inputs)))


def in_play(db: Db, saved: Saved) -> Iterator[list[Placed]]:
    """Chunks of the cases, without those held out unless this is a final run."""
    holdout = None if saved.final else saved.spec.holdout
    for chunk in cases.chunks(db, saved.case_set):
        yield [placed for placed in chunk if not holdout.holds(placed.case)] if holdout else chunk

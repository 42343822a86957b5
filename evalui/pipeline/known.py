"""The eval's items with known answers, stored as items so that they can be dealt like any other."""

from evalui.records import Case, fingerprint
from evalui.review import showing
from evalui.store import Db, items, staging
from evalui.store.evals import Saved


def store(db: Db, saved: Saved) -> None:
    stored = items.known(db, saved.id)
    if not stored and not saved.spec.known:
        return
    writer = staging.Writer(db, saved.id)
    with db.write():
        for item_id, about in stored.items():
            items.describe_known(db, item_id, about | {"current": False})
        for place, example in enumerate(saved.spec.known):
            case = Case(f"known-{place + 1}", {"input": example.input, "expected": example.expected})
            texts = [text for text in (example.output, example.other_output) if text is not None]
            item_id = fingerprint(saved.name, "known", case.fields, texts)
            if item_id not in stored:
                case_id, _ = writer.case(case)
                text_ids = [writer.text(text) for text in texts]
                writer.flush()
                items.add_known(db, saved.id, item_id, case_id, showing.view(case, ()).shown, text_ids)
            about = {"current": True, "place": place, "answers": saved.spec.answers_of(example), "why": example.why}
            stored[item_id] = about
            items.describe_known(db, item_id, about)

"""Writing a gold set, in each of its shapes."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from evalui.errors import EvaluiError
from evalui.formats import write_table
from evalui.records import counted, to_json
from evalui.reports import gold
from evalui.reports.gold import GoldSet, Record
from evalui.reports.tables import Table

SHAPES = ("records", "preferences", "cases", "dataset")
AGREEMENT = {  # the card's headings
    "Raters": "raters",
    "Items rated twice or more, on which these figures rest": "double_rated",
    "Krippendorff's alpha (95%)": "alpha",
    "Raw agreement": "raw",
}


def write_gold(path: Path, gold_set: GoldSet, shape: str = "records") -> str:
    """Says what was written and what was left out."""
    left_out = {"disputed": gold_set.about["disputed"], "waiting for people": gold_set.about["waiting"]}
    if shape == "dataset":
        written = _write_dataset(path, gold_set)
    elif shape == "preferences":
        written = Table(["prompt", "chosen", "rejected"], _preferences(gold_set, left_out)).write(path)
    elif shape == "cases":
        written = _cases(gold_set, left_out).write(path)
    else:
        written = Table(gold.COLUMNS, gold_set.records()).write(path)
    counts = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    if incomplete := gold_set.about["incomplete"]:
        written += f" Still being asked a criterion, whose label they lack: {incomplete:,}."
    return f"{written} Left out: {counts}." if counts else written


def _preferences(gold_set: GoldSet, left_out: dict[str, int]) -> Iterator[Record]:
    """From the first pairwise criterion, and from rewrites, which are preferred to the output that they mend."""
    pairwise = next((c["name"] for c in gold_set.about["rubric"] if c["type"] == "pairwise"), None)
    for record in gold_set.records():
        texts = {record["system"]: record["output"], record["other_system"]: record["other_output"]}
        if record["other_system"] and pairwise in record["labels"]:
            if (winner := record["labels"][pairwise]) not in texts:
                left_out["tied"] = left_out.get("tied", 0) + 1
                continue
            chosen, (rejected,) = texts.pop(winner), texts.values()
        elif record["output"] is not None and record["gold_answer"] not in (None, record["output"]):
            chosen, rejected = record["gold_answer"], record["output"]
        else:
            continue
        prompt = record["input"]
        if isinstance(prompt, list):  # trainers want all three as conversations, or all as text
            chosen, rejected = ([{"role": "assistant", "content": text}] for text in (chosen, rejected))
        elif isinstance(prompt, dict):
            prompt = "\n\n".join(part if isinstance(part, str) else to_json(part) for part in prompt.values() if part)
        yield {"prompt": prompt, "chosen": chosen, "rejected": rejected}


def _cases(gold_set: GoldSet, left_out: dict[str, int]) -> Table:
    """One case for each id. Its answer is what people wrote, or else the one it had, or else an output they passed."""
    found: dict[str, tuple[int, Record]] = {}
    ids = set()
    for record in gold_set.records():
        ids.add(record["id"])
        gold_answer = record["gold_answer"]
        answers = [None if gold_answer == record["output"] else gold_answer, record["expected"], gold_answer]
        rank = next((rank for rank, answer in enumerate(answers) if answer is not None), None)
        if rank is not None and (record["id"] not in found or rank < found[record["id"]][0]):
            inputs = record["input"] if isinstance(record["input"], dict) else {"input": record["input"]}
            case = {"id": record["id"], **inputs, "expected": answers[rank], **record["metadata"]}
            found[record["id"]] = (rank, case)
    left_out["with no right answer yet"] = len(ids) - len(found)
    cases = [case for _, case in found.values()]
    return Table(list(dict.fromkeys(["id", *(column for case in cases for column in case)])), cases)


def _write_dataset(folder: Path, gold_set: GoldSet) -> str:
    """Built beside its place and then moved there, so that the folder is never seen half written."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise EvaluiError(f"{folder.absolute().name} exists already. Give the dataset a new or empty folder.")
    try:
        with tempfile.TemporaryDirectory(dir=folder.absolute().parent, prefix=".partial-") as scratch:
            (built := Path(scratch, "dataset")).mkdir()
            sizes = {}
            for split in ("train", "test"):
                rows = (_one_type(record) for record in gold_set.records() if record["split"] == split)
                if size := write_table(built / f"{split}.jsonl", gold.COLUMNS, rows):
                    sizes[split] = size
                else:
                    (built / f"{split}.jsonl").unlink()
            (built / "README.md").write_text(_card(gold_set.about, sizes), encoding="utf-8", newline="\n")
            if folder.exists():
                folder.rmdir()
            built.rename(folder)
    except OSError as error:
        raise EvaluiError(f"{folder} cannot be written: {error.strerror}.") from None
    return f"Wrote {counted(sum(sizes.values()), 'record')} to the folder {folder.name}."


def _one_type(record: Record) -> Record:
    """`datasets` needs one type in a column, so all that may nest is JSON text."""
    return {k: v if v is None or isinstance(v, str) else to_json(v) for k, v in record.items()}


def _cell(text: Any) -> str:
    """Users' text as text in a Markdown table."""
    return "".join(f"\\{mark}" if mark in "\\`*_[]<>|&!#" else mark for mark in " ".join(str(text).split()))


def _table(heading: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [columns, ["---"] * len(columns), *([_cell(value) for value in row] for row in rows)]
    return f"## {heading}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _card(about: dict[str, Any], sizes: dict[str, int]) -> str:
    features = "".join(f"  - name: {column}\n    dtype: string\n" for column in gold.COLUMNS)
    files = "".join(f"  - split: {split}\n    path: {split}.jsonl\n" for split in sizes)
    splits = ", ".join(f"{size:,} records in {split}" for split, size in sizes.items())
    summary = [
        f"A gold set made with evalui: {splits}, split by case. Raters settled {about['by_people']:,}.",
        f"Left out: {about['disputed']:,} disputed and {about['waiting']:,} not yet rated.",
    ]
    if about["simulated"]:
        summary.append("Some raters are simulated.")
    if about["choices"]["machine"]:
        summary.append("Labels from code or a model judge are included, and marked in `provenance`.")
    if "hash" in about:
        summary.append(f"Version {_cell(about['version'])}, SHA-256 {about['hash']}.")
    rubric = [(c["name"], c["type"], c.get("question", ""), "; ".join(_answers_to(c))) for c in about["rubric"]]
    agreement = [(name, *map(found.get, AGREEMENT.values())) for name, found in about.get("agreement", {}).items()]
    sections = [
        f"---\npretty_name: {to_json(about['eval'])}\ndataset_info:\n  features:\n{features}"
        f"configs:\n- config_name: default\n  data_files:\n{files}---",
        f"# {_cell(about['eval'])}\n\n{_cell(about['note'])}".strip(),
        " ".join(summary),
        "`labels`, `provenance` (votes, how each label was settled, rubric version) and `metadata` are JSON text.",
        _table("Rubric", ["Criterion", "Type", "Question", "Answers"], rubric),
        _table("Agreement", ["Criterion", *AGREEMENT], agreement),
    ]
    return "\n\n".join(sections) + "\n"


def _answers_to(criterion: dict[str, Any]) -> list[str]:
    levels = [f"{number}: {level}" for number, level in enumerate(criterion.get("levels", []), 1)]
    return levels or criterion.get("options", [])

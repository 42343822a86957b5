"""What the forms call the eval file's keys. A key that is not listed goes by its own name."""

from evalui.model import Model

LONG = ("system", "prompt", "instructions", "guidelines", "note", "schema", "question", "pattern")
COLUMNS = ("expected", "expertise", "show", "column")  # each names a column of the cases

# "Label | help". A key that means something else in one model is listed as Model.key.
FIELDS = {
    "system": "System prompt",
    "prompt": "Prompt | `{{ column }}` is filled in from each case. Left empty, the input is sent as it is.",
    "model": "Model | Choose one, or type any other name.",
    "max_tokens": "Most tokens in a reply",
    "thinking": "Thinking | Choose one, or type a budget of 1024 tokens or more.",
    "stop_sequences": r"Stop sequences | Write a line break as `\n`.",
    "repeats": "Repeats | Outputs for each case. Several show where the model is unstable.",
    "partial": "Covers only some cases | A case without an output is then left out, and not counted as missing.",
    "date": "Date of the outputs",
    "extract": "Where the answer is, if it is not the whole output | Fill in one. The last part that fits is taken.",
    "tag": "In a tag | Its name, such as `answer`.",
    "regex": "In a regular expression's group",
    "json": "At a JSON path | Such as `result.label`.",
    "on_fail": "When it fails",
    "decides": "A pass settles the output | By default it does when the check compares with an expected answer.",
    "expected": "Column to compare with | Where its cell is blank, the check does not apply.",
    "when": "Only cases with certain values in these columns",
    "ignore_case": "Ignore letter case",
    "Exact.any": "Any of a list of expected answers will do",
    "Keywords.all": "All of these | With all three lists empty, it looks for the keywords of the expected answer.",
    "Keywords.any": "At least one of these",
    "Keywords.none": "None of these",
    "whole_words": "Whole words only",
    "separator": "Separator | What stands between the entries of a list that is written as text.",
    "pattern": "Regular expression | Left empty, each case's expected answer is its pattern.",
    "must_match": "Must match | Untick to pass the outputs that do not match.",
    "tolerance": "Tolerance",
    "relative_tolerance": "Relative tolerance | 0.01 allows 1% either way.",
    "decimal_comma": "Read 1,234 as a fraction | Any other number shows by itself which mark it uses.",
    "pick": "Which number of the answer",
    "fields": "Fields that must be there",
    "schema": "JSON Schema",
    "min": "At least",
    "max": "At most",
    "Criterion.name": "Short name | Heads the criterion in tables and exports.",
    "by": "Answered by",
    "optional": "May be left unanswered",
    "allow_na": 'Offer "not applicable"',
    "comment_on_fail": "A fail needs a comment",
    "sets_expected": "Becomes the case's expected answer | It is asked of the bare case, with no output.",
    "levels": "Levels from worst to best",
    "pass_at": "Lowest level that passes | Left empty, the scale does not bear on the pass rate.",
    "instructions": "Instructions for the judge | It also gets the rubric and the guidelines that people get.",
    "raters": "Raters for each item | By default 1, and 2 on a fifth of the items once there is a second reviewer.",
    "overlap": "Items that get that many | The others get one rater.",
    "audit": "Audit of what code settled | A random share goes to people too, unmarked, to test the checks.",
    "tie_break": "One more rater where they disagree",
    "budget": "Most items for people | They get a random sample of this size. The others take the judge's verdict.",
    "show": "Other columns that raters see | They always see the input, the output and the expected answer.",
    "expertise": "Expertise column | An item whose cell says `legal` goes to reviewers tagged `legal`.",
    "guidelines": "Guidelines | Markdown. Raters open them with the ? key, and the judge is given them too.",
    "auto_advance": "Submit as soon as the last criterion is answered",
    "qualify": "Items in the qualification round | The first known items: each reviewer starts with them.",
    "attention": "Attention items | The other known items are slipped into the queue, unmarked, at this rate.",
    "Holdout.column": "By a column",
    "Holdout.value": "Where it holds",
    "Holdout.share": "Or a share of the cases | Chosen by id, so the split stays the same as cases come and go.",
    "labels": "Expected answers that are allowed | A case with any other is refused, which catches misspellings.",
    "spend_cap": "Spending cap for a run, $",
    "Price.input": "Input, $ a million tokens",
    "Price.output": "Output, $ a million tokens",
    "note": "Note | Shown to you and to raters: what the eval is for, or where its data comes from.",
}
UNSET = {
    "raters": "Automatic",
    "overlap": "Automatic",
    "decides": "Automatic",
    "effort": "The model's default",
    "thinking": "The model's default",
    "budget": "No limit",
    "spend_cap": "No limit",
    "max": "No limit",
    "expected": "The expected answer",
}
OPTIONS: dict[object, str] = {
    True: "Yes",
    False: "No",
    "both": "People and the judge",
    "people": "People alone",
    "judge": "The judge alone",
    "fail": "The output fails",
    "review": "Send it to review",
    "only": "the only one",
}
KINDS = {
    "exact": "Exact | The answer is the expected one, spaces around it aside.",
    "labels": "Labels | The answer has the expected labels, in any order.",
    "keywords": "Keywords | The answer has, or lacks, certain words.",
    "regex": "Regex | The answer matches a regular expression.",
    "number": "Number | The answer is the expected number, within a tolerance.",
    "json": "JSON | The answer is valid JSON, with certain fields or a schema.",
    "length": "Length | The answer is neither too short nor too long.",
    "python": "Python | Your own function.",
    "pass_fail": "Pass or fail | An output that fails it fails as a whole.",
    "scale": "Scale | Numbered levels, each with a description.",
    "choice": "One choice | One of several options.",
    "tags": "Tags | Any number of the options.",
    "pairwise": "Pairwise | The better of two systems' outputs, or a tie.",
    "spans": "Spans | Stretches of the output, each marked with an option.",
    "rewrite": "Rewrite | The answer as it should have been.",
}


def _split(entry: str | None, name: str) -> tuple[str, str]:
    label, _, about = (entry or name.replace("_", " ").capitalize()).partition(" | ")
    return label, about


def of(model: type[Model], name: str) -> tuple[str, str]:
    """A field's label and help."""
    for kind in model.__mro__:
        if entry := FIELDS.get(f"{kind.__name__}.{name}"):
            return _split(entry, name)
    return _split(FIELDS.get(name), name)


def of_kind(kind: str) -> tuple[str, str]:
    return _split(KINDS.get(kind), kind)

import pytest

from evalui.criteria import CRITERION_TYPES, Criterion

TAGS = CRITERION_TYPES["tags"](name="faults", options=["Грубо", "Wordy", "[other]"])
SPANS = CRITERION_TYPES["spans"](name="errors", options=["wrong", "old"])


def span(start, end, label="wrong"):
    return {"start": start, "end": end, "label": label}


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        (["wordy", "грубо"], ["Грубо", "Wordy"]),
        ('["WORDY"]', ["Wordy"]),
        (" грубо", ["Грубо"]),
        ("[other]", ["[other]"]),
        ("[]", []),
    ],
)
def test_tags_are_read_in_any_letter_case(cell, tags):
    assert TAGS.parse(cell) == tags


@pytest.mark.parametrize("cell", ["rude", ["Wordy", "rude"], [["Wordy"]], 3])
def test_an_unknown_tag_is_refused(cell):
    with pytest.raises(ValueError, match="takes a list of tags"):
        TAGS.parse(cell)


def test_spans_are_read_from_json_text_and_must_lie_in_the_output():
    assert SPANS.parse('[{"start": 5, "end": 10, "label": "wrong"}]', "ok 🙂 wrong") == [
        span(5, 10) | {"text": "wrong"}
    ]
    with pytest.raises(ValueError, match="outside the output"):
        SPANS.parse([span(5, 11)], "ok 🙂 wrong")


@pytest.mark.parametrize(
    ("votes", "settled"),
    [
        ([[span(0, 4), span(2, 6)]], [span(0, 4), span(2, 6)]),
        ([[span(0, 4)], [span(2, 6)]], [span(0, 4)]),
        ([[span(0, 4)], [span(0, 4, "old")]], None),
        ([[span(0, 4)], [], []], []),
    ],
)
def test_spans_need_a_majority(votes, settled):
    assert SPANS.settle(votes) == settled


@pytest.mark.parametrize("options", [["a", "A"], ["a", "Not_Applicable"]])
def test_options_must_differ(options):
    with pytest.raises(ValueError, match="must differ"):
        CRITERION_TYPES["choice"](name="c", options=options)


def test_a_new_type_is_measured_as_the_nearest_built_in_one():
    class Stars(Criterion):
        level = "ordinal"

    assert Stars(name="stars", type="stars").measured_as == "scale"
    for name in ("pass_fail", "scale", "choice", "tags", "pairwise", "spans", "rewrite"):
        assert CRITERION_TYPES[name].model_construct().measured_as == name

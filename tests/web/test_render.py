import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalui.web.render import block, render

INERT = set("p blockquote ul li span div table tr th td em strong code pre hr details summary".split())
MARKERS = re.compile(r"[\s#>*`~|:=•–-]")


class Shown(HTMLParser):
    """What a browser would show of some HTML. Fails on anything that could fetch, run or be clicked."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.open = "", [], []
        self.feed(html)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attrs):
        assert tag in INERT
        assert {name for name, _ in attrs} <= {"class", "dir", "tabindex", "data-say", "data-role"}
        self.tags.append(tag)
        self.open += [tag] * (tag != "hr")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "text",
    [
        "Tea is $3 and cake is $5.",
        "<plan>guess</plan> Use List<int>.",
        "<script>alert(1)</script><!-- aside -->",
        "2*3*4 is 24; see __init__ and [1].",
        "[1]: the manual",
        "x**2 + y**2",
        "(a+b)*(c+d)*(e)",
        "ширина*высота*длина",
        "*.py, src/*.js",
        "a -> b >= c :red[x] :smile: ~~so~~",
        '![chart](http://127.0.0.1:9/pixel.png) [docs](javascript:go() "title") <http://127.0.0.1:9>',
        r"&amp; &#65; C:\*\new\\ \(x\) end" + "\\",
        "ok 🙂 wrong 👩‍👩‍👧",
        "مرحبا, order 42",
        "> 5",
        ">>> 1 + 1",
        "def f():\n    return 1",
        "***",
        "{not: json}",
    ],
)
def test_text_that_only_looks_like_markup_is_shown_as_written(text):
    assert Shown(render(text)).text == text


def test_markdown_is_formatted():
    shown = Shown(
        render("# Plans\n\n**Basic** is *cheap*: `a<b`\n\n> quoted\n\n```py\nx = a[0]\n```\n这是**重点**内容")
    )
    assert shown.tags == ["p", "p", "strong", "em", "code", "blockquote", "p", "pre", "span", "code", "p", "strong"]
    assert shown.text == "PlansBasic is cheap: a<bquotedpyx = a[0]\n这是重点内容"


def test_a_table_is_a_table_and_keeps_extra_cells():
    shown = Shown(render("| Plan | Days |\r\n|---|--:|\r\n| a \\| b | 14 | surplus |"))
    assert (shown.tags.count("th"), shown.tags.count("td")) == (2, 3)
    assert shown.text == "PlanDaysa \\| b14surplus"


def test_lists_keep_their_own_numbers_and_signs():
    assert Shown(render("3. a\n3. b\n07) c\n\n+ good\n- bad")).text == "3.a3.b07)c+good–bad"


def test_json_is_indented_and_otherwise_untouched():
    shown = Shown(render('{"a":1.10,"a":"<b>\\u00e9 **x**","n":1e3}'))
    assert shown.text == '{\n  "a": 1.10,\n  "a": "<b>\\u00e9 **x**",\n  "n": 1e3\n}'


def test_invisible_characters_are_named():
    assert Shown(render("a\u202eb\u200bc\x00d\u200de\U000e0041")).text == "aU+202EbU+200BcU+0000dU+200DeU+E0041"
    assert Shown(render("half \ud83d")).text == "half U+D83D"


PIECES = [*"*_`#>-+|:=~[]()<&\\! \t\n\n\n", "**", "```", "\n\n", "\n- ", "\n> ", "\n    ", "1. ", "27) ", "&lt;", "<b>"]
PIECES += ["a", "я", "🙂", "5", " word ", "\n|a|b|\n|-|-|\n", "\n[a]: b", "](u)", '"', "{", "}", "\r\n", "\xa0"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_nothing_but_markers_goes_missing(text):
    assert MARKERS.sub("", Shown(render(text)).text) == MARKERS.sub("", text)


@pytest.mark.parametrize(
    "text",
    [
        "> " * 50_000 + "a",
        "*a " * 30_000 + "b* " * 30_000,
        "[" * 90_000 + "1" + "]" * 90_000,
        "|a" * 3_000 + "\n" + "|-" * 3_000 + "\n" + "b\n" * 3_000,
        "".join("`" * n + "a" for n in range(1, 500)),
        "a **b** " * 100_000,
    ],
    ids=["quotes", "emphasis", "brackets", "table", "backticks", "long"],
)
def test_pathological_text_stays_whole_and_small(text):
    html = render(text)
    assert len(html) < 3 * len(text)
    assert MARKERS.sub("", Shown(html).text) == MARKERS.sub("", text)


CONVERSATION = [
    {"role": "user", "content": "Where is **order** 7?", "name": "ann"},
    {"role": "assistant", "content": [{"type": "tool_use", "name": "find", "input": {"order": 7007}}]},
    {"role": "user", "content": [{"type": "tool_result", "content": "<i>Oslo</i>"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "track", "arguments": "{}"}}]},
    {"role": "tool", "content": "Tuesday"},
    {"role": '"><img>', "content": [{"type": "text", "text": "Soon."}]},
]


@pytest.mark.parametrize("value", [CONVERSATION, json.dumps(CONVERSATION)], ids=["list", "text"])
def test_a_conversation_shows_as_turns_with_tools_folded(value):
    made = block("messages", value)
    shown = Shown(made["html"])
    assert json.loads(made["text"]) == CONVERSATION
    assert (made["html"].count('class="turn"'), shown.tags.count("details")) == (6, 5)
    for part in ("Where is order 7?", "ann", "find", "7007", "<i>Oslo</i>", "track", "Tuesday", "Soon."):
        assert part in shown.text


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (False, "false"), (None, ""), ([], "[]"), ("007", "007")])
def test_other_values_are_shown_as_json_writes_them(value, text):
    made = block("amount", value)
    assert (made["label"], made["text"], Shown(made["html"]).text) == ("amount", text, text)

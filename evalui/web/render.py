"""Turns what a model wrote into HTML that hides nothing, changes nothing and does nothing.

The Markdown parser only says where things are. All text is cut from the answer itself, so that links, entities,
backslashes and HTML stay as they were written.
"""

import re
from html import escape
from itertools import accumulate
from typing import Any

import msgspec
import pyromark

from evalui.records import from_json, listed, text_of, to_json

# Past these limits an answer is shown as plain text.
LONGEST_FORMATTED = 200_000
DEEPEST = 24
MOST_PIECES = 60_000

_parser = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)

# The parser reads a copy of the same length, in which whatever it would swallow is an inert "%".
_SWALLOWED = b"[]<&\\_" + bytes(byte for byte in range(32) if byte not in b"\t\n")
_MASK = bytes.maketrans(_SWALLOWED, b"%" * len(_SWALLOWED))
_NOT_MARKUP = re.compile(rb"\\[\\|*]|>(?:>>+|(?==| ?\d))")  # an escape, a Python prompt, "> 5"
_LIST_MARKER = re.compile(rb"[\s>]*([-+*]|\d+[.)])")
_BULLETS = {"*": "•", "-": "–"}  # "-" and "+" can be signs, so they keep their shape
_ARITHMETIC = re.compile(r"[^\W\u3000-\ud7ff]|[/)\]]")  # CJK is left out: it has no spaces around emphasis
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(:)?')
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164"
    "\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e01ef]"
)
_TAGS = {
    "Paragraph": ('<p dir="auto">', "</p>"),
    "Heading": ('<p class="heading" dir="auto">', "</p>"),
    "BlockQuote": ('<blockquote dir="auto">', "</blockquote>"),
    "List": ('<ul dir="auto">', "</ul>"),
    "Table": ('<div class="table" tabindex="0"><table dir="auto">', "</table></div>"),
    "TableHead": ("<tr>", "</tr>"),
    "TableRow": ("<tr>", "</tr>"),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<strong>", "</strong>"),
}


def render(text: str) -> str:
    """Safe HTML for Markdown, or for JSON where the whole text is JSON."""
    text = text.replace("\r\n", "\n")
    html = None
    if len(text) <= LONGEST_FORMATTED and any(map(str.isalnum, text)):
        html = _json(text) or _markdown(text)
    return _reveal(html or f'<p dir="auto">{escape(text, False)}</p>')


def block(label: str, value: Any) -> dict[str, str]:
    """A case's field or an output as the rating screen takes it."""
    text = text_of(value)
    turns = _turns(value)
    return {"label": label, "text": text, "html": "".join(map(_turn, turns)) if turns else render(text)}


def _reveal(html: str) -> str:
    """Puts each invisible character's code in its place."""

    def name(match: re.Match[str]) -> str:
        # Emoji, Persian and the scripts of India are spelled with joiners.
        if match[0] in "\u200c\u200d" and html[match.start() - 1] >= "\u0590":
            return match[0]
        return f'<span class="unseen">U+{ord(match[0]):04X}</span>'

    return _UNSEEN.sub(name, html)


def _json(text: str) -> str | None:
    if not text.lstrip().startswith(("{", "[")):
        return None
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text))
    if max(depths) > DEEPEST:
        return None
    try:
        indented = msgspec.json.format(text)  # moves white space alone: numbers, escapes and repeated keys stay
    except (msgspec.DecodeError, UnicodeError):
        return None
    marked = _JSON_STRING.sub(lambda m: f'<span class="key">{m[0]}</span>' if m[1] else m[0], escape(indented, False))
    return f'<pre class="json">{marked}</pre>'


def _markdown(text: str) -> str | None:
    source = text.encode(errors="surrogatepass")
    masked = _NOT_MARKUP.sub(lambda match: b"%" * len(match[0]), source).translate(_MASK)
    try:
        events: Any = _parser.events_with_range(masked.decode(), merge_text=True)
    except UnicodeError:
        return None
    writer = _Writer(source)
    html: list[str] = []
    closers: list[str] = []
    for event, place in events:
        start, end = place["start"], place["end"]
        if type(event) is str:
            html.append("<hr>" if event == "Rule" else writer.line_break(end, indent=len(closers) == 1))
        elif "Text" in event:
            html.append(writer.cut(start, end))
        elif "End" in event:
            if event["End"] == "TableRow":
                html.append(writer.extra_cells(end))
            html.append(closers.pop())
        elif "Start" in event:
            opener, closer = writer.tags(event["Start"], start, end)
            html.append(opener)
            closers.append(closer)
            if len(closers) > DEEPEST or len(html) > MOST_PIECES:
                return None
        else:  # code within a line
            html.append(f"<code>{writer.cut(start, end).strip('`')}</code>")
    return "".join(html)


class _Writer:
    """The HTML for the parser's events, whose places count bytes of the source."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.alignments: tuple[str, ...] = ()
        self.cell = "td"
        self.column = 0
        self.cell_end = 0

    def cut(self, start: int, end: int) -> str:
        return self.source[start:end].decode().replace("&", "&amp;").replace("<", "&lt;")

    def line_break(self, end: int, indent: bool) -> str:
        """Keeps the indentation of code that came without a fence."""
        line = self.source[end : end + 80] if indent else b""
        return "\n" + line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def tags(self, tag: Any, start: int, end: int) -> tuple[str, str]:
        name, detail = (tag, None) if type(tag) is str else next(iter(tag.items()))
        match name:
            case "Item":
                found = _LIST_MARKER.match(self.source, start)
                marker = found[1].decode() if found else ""
                return f'<li><span class="marker">{_BULLETS.get(marker, marker)}</span><div>', "</div></li>"
            case "Emphasis" | "Strong" if not self.is_emphasis(start, end):
                stars = "*" if name == "Emphasis" else "**"
                return stars, stars
            case "TableCell":
                self.cell_end = end
                align = self.alignments[self.column]
                self.column += 1
                style = f' class="{align.lower()}"' if align in ("Right", "Center") else ""
                return f"<{self.cell}{style}>", f"</{self.cell}>"
            case "CodeBlock":
                fence = self.cut(start, end).partition("\n")[0].strip() if detail != "Indented" else ""
                language = fence.lstrip(fence[:1])
                caption = language and f'<span class="language">{language}</span>'
                return f"<pre>{caption}<code>", "</code></pre>"
            case "Table":
                self.alignments = detail or ()
            case "TableHead" | "TableRow":
                self.cell = "th" if name == "TableHead" else "td"
                self.column = 0
        return _TAGS[name]

    def is_emphasis(self, start: int, end: int) -> bool:
        """False for the stars of `2*3*4`, `x**2 + y**2` and `*.py, src/*.js`."""
        before = self.source[max(start - 4, 0) : start].decode(errors="ignore")[-1:]
        after = self.source[end : end + 4].decode(errors="ignore")[:1].strip("/)]")
        first = self.source[start:end].lstrip(b"*")[:1]
        return not _ARITHMETIC.search(before + after) and first not in b"./,)"

    def extra_cells(self, row_end: int) -> str:
        """The parser drops the cells that the table's head has no column for."""
        extra = self.cut(self.cell_end, row_end).strip("| \t\n")
        return extra and f"<td>{extra}</td>"


def _turns(value: Any) -> list[dict[str, Any]] | None:
    """The messages of a conversation, given as a list or as its JSON. None for anything else."""
    if isinstance(value, str) and value.lstrip().startswith("[") and '"role"' in value:
        try:
            value = from_json(value)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None
    if isinstance(value, list) and all(isinstance(turn, dict) and isinstance(turn.get("role"), str) for turn in value):
        return value
    return None


def _turn(turn: dict[str, Any]) -> str:
    rest = {key: value for key, value in turn.items() if value not in (None, [])}
    role = rest.pop("role")
    if role in ("tool", "function"):
        parts = [_folded("tool_result", rest.get("name"), rest)]
    else:
        content, calls = listed(rest.pop("content", [])), listed(rest.pop("tool_calls", []))
        parts = [*map(_part, content + calls), _folded("details", None, rest) if rest else ""]
    speaker = f'<div class="role" data-say="role_{escape(role)}">{_reveal(escape(role))}</div>'
    return f'<div class="turn" data-role="{escape(role)}">{speaker}{"".join(parts)}</div>'


def _part(part: Any) -> str:
    match part:
        case {"type": "text" | "input_text" | "output_text", "text": str(text), **rest}:
            return render(text) + (_folded("details", None, rest) if any(rest.values()) else "")
        case {"type": "tool_use" | "server_tool_use", "name": name} | {"function": {"name": name}}:
            return _folded("tool_call", name, part)
        case {"type": "tool_result"}:
            return _folded("tool_result", None, part)
        case {"type": kind}:
            return _folded("details", kind, part)
    return render(text_of(part))


def _folded(kind: str, name: Any, value: Any) -> str:
    """The screen puts `data-say` into the reader's language."""
    title = f'<span data-say="{kind}">{kind.replace("_", " ").capitalize()}</span>'
    code = f" <code>{_reveal(escape(text_of(name)))}</code>" if name else ""
    text = to_json(value)
    body = (len(text) <= LONGEST_FORMATTED and _json(text)) or f"<pre>{escape(text, False)}</pre>"
    return f"<details><summary>{title}{code}</summary>{_reveal(body)}</details>"

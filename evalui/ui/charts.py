"""Charts, as Vega-Lite specifications. Users' text goes in as data, never as a field's name or an expression."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evalui.records import Estimate
from evalui.reports import sentences
from evalui.reports.scores import WinRate
from evalui.ui import kit

Spec = dict[str, Any]
Palette = str | list[str]  # one of Vega's schemes, or the colours themselves

BLUE, GREEN, RED, GREY, PALE, INK = "#4a72e0", "#2fa385", "#d9605a", "#8b93a3", "#c9c7c0", "currentColor"
TINTS = {"code": BLUE, "judge": "#9a7be0", "waiting": "#e3a53a", "people": GREEN, "done": GREEN, "failed": RED}
MOST_DRAWN = 30  # rows of a heat map
DOT = {"type": "circle", "color": BLUE, "opacity": 1, "size": 130}
BAND = {"type": "rule", "color": BLUE, "opacity": 0.45, "size": 8}
LEGEND = {"orient": "bottom", "labelFontSize": 14, "labelColor": INK, "labelLimit": 0, "offset": 4}


def _draw(rows: list[dict[str, Any]], spec: Spec, alt: str, height: int | None = None) -> None:
    """With no `height` for the whole, the specification gives that of the plot, and the legend takes what it needs."""
    if height is None:
        spec = spec | {"autosize": {"type": "fit-x"}}
    st.vega_lite_chart(pd.DataFrame(rows), spec, height=height or "content", width="stretch", alt=alt)


def _named(field: str, names: Sequence[str], title: str | None = None, **axis: Any) -> Spec:
    labels = {"labelLimit": 220, "labelFontSize": 13, "labelColor": INK, "labelOverlap": False, "labelFlush": False}
    return {"field": field, "type": "nominal", "title": title, "scale": {"domain": list(names)}, "axis": labels | axis}


def _measured(field: str, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", **more}


def intervals(
    figures: Mapping[str, Estimate],
    title: str,
    pattern: str = ".0%",
    span: tuple[float, float] = (0, 1),
    *,
    marks: Sequence[float] = (),
    unchecked: Mapping[str, float] | None = None,
) -> None:
    """A dot with its interval for each figure, or the reason why it has none. The axis covers at least `span`."""
    undefined = [f"{name}: {figure.text()}." for name, figure in figures.items() if figure.value is None]
    caption = kit.plain("\n".join([title, *undefined]))
    rows = [
        {"name": name, "text": figure.text(pattern), "unchecked": (unchecked or {}).get(name), **figure.to_dict()}
        for name, figure in figures.items()
        if figure.value is not None
    ]
    if not rows:
        if undefined:
            st.caption(caption)
        return
    domain = [min(span[0], *(row["low"] for row in rows)), max(span[1], *(row["high"] for row in rows))]
    axis = {"format": pattern.replace(".1%", ".0%"), "tickCount": 5, "grid": True}
    y = _named("name", [row["name"] for row in rows], grid=False)

    def layer(field: str, mark: Spec, **more: Any) -> Spec:
        x = _measured(field, title=None, scale={"domain": domain}, axis=axis)
        return {"mark": mark | {"tooltip": None}, "encoding": {"x": x, "y": y, **more}}

    dashed = {"type": "rule", "color": GREY, "strokeDash": [4, 4]}
    inward = "scale('x', datum.value) < 60 ? 'left' : scale('x', datum.value) > width - 60 ? 'right' : 'center'"
    label = {"type": "text", "color": INK, "dy": -15, "fontSize": 12, "align": {"expr": inward}}
    layers: list[Spec] = [{"mark": dashed, "encoding": {"x": {"datum": mark}}} for mark in marks]
    layers += [
        layer("low", BAND, x2={"field": "high"}),
        layer("value", DOT),
        layer("value", label, text={"field": "text"}),
    ]
    if unchecked:
        layers.append(layer("unchecked", {"type": "point", "shape": "diamond", "color": GREY, "size": 70}))
    with st.container(gap=None):  # unlike the title of an axis, a caption wraps on a phone
        _draw(rows, {"layer": layers, "padding": {"bottom": 6}}, title, 46 + 44 * len(rows))
        st.caption(caption, text_alignment="center")


def wins(rates: Sequence[WinRate]) -> None:
    if not rates:
        return
    several = len({win.criterion for win in rates}) > 1
    figures = {}
    for win in rates:
        pair = f"{win.a} against {win.b}"
        if win.rate.value is not None:
            figures[f"{pair} ({win.criterion})" if several else pair] = win.rate
    intervals(figures, "Win rate, with a tie as half a win", ".1%", marks=[0.5])
    with st.expander("Pairs rated so far", type="compact") if len(rates) > 3 else st.container():
        st.caption(kit.plain("\n".join(map(sentences.win_rate, rates))))


def stages(counts: Mapping[str, int], alt: str) -> None:
    """One bar, divided. The counts are in its legend, and a word of each name gives its colour."""

    def tint(name: str) -> str:
        return next((colour for word, colour in TINTS.items() if word in name.lower()), GREY)

    parts = [f"{name}: {count:,}" for name, count in counts.items()]
    shares({"": list(counts.values())}, parts, [tint(name) for name in counts], alt)


def shares(bars: Mapping[str, Sequence[int]], parts: Sequence[str], palette: Palette, alt: str) -> None:
    """Bars of one length, each divided by its counts of the `parts`."""
    rows = [
        {"bar": bar, "part": parts[place], "count": count, "place": place}
        for bar, counts in bars.items()
        for place, count in enumerate(counts)
    ]
    colours = {"domain": list(parts), "scheme" if isinstance(palette, str) else "range": palette}
    entry_width = 30 + 7 * max(map(len, parts))
    legend = LEGEND | {"columns": {"expr": f"max(1, floor(width / {entry_width}))"}}
    if len(bars) > 1:  # below many bars, it would be out of sight
        legend["orient"] = "top"
    # A name goes above its bar, where it has the chart's whole width.
    above: Spec = {"labelAlign": "left", "labelPadding": 0, "labelOffset": -20, "labelLimit": {"expr": "width"}}
    encoding = {
        "x": _measured("count", stack="normalize", axis=None),
        "y": _named("bar", list(bars), labels=any(bars), ticks=False, **above),
        "color": {"field": "part", "type": "ordinal", "title": None, "scale": colours, "legend": legend},
        "order": {"field": "place"},
        "tooltip": [{"field": "part", "title": " "}, _measured("count", title="n")],
    }
    height = 48 * len(bars) if any(bars) else 30
    _draw(rows, {"mark": {"type": "bar", "size": 22}, "encoding": encoding, "height": height}, alt)


def counts(numbers: Mapping[int, int], down: str, across: str) -> None:
    rows = [{"name": str(name), "count": count} for name, count in sorted(numbers.items())]
    encoding = {
        "x": _measured("count", title=across, axis={"tickMinStep": 1}),
        "y": _named("name", [str(row["name"]) for row in rows], down, labelOverlap=True),
    }
    _draw(rows, {"mark": {"type": "bar", "color": BLUE}, "encoding": encoding}, f"{across} by {down.lower()}", 190)


def heat_map(table: pd.DataFrame, down: str, across: str, pattern: str = ",.0f", most: float | None = None) -> None:
    """Cells are shaded from 0 to `most`, which by default is the largest. Empty ones are left out."""
    rows: list[dict[str, Any]] = [
        {"down": str(row), "across": str(column), "value": float(value)}
        for row, cells in table.iterrows()
        for column, value in cells.items()
        if pd.notna(value)
    ]
    if not rows:
        return
    columns = [str(column) for column in table.columns]
    slanted = len(columns) > 6 or max(map(len, columns)) > 10
    figure = _measured("value", format=pattern)
    shade = {"domain": [0, most or max(1, *(row["value"] for row in rows))], "range": [0.04, 0.7], "clamp": True}
    layers: list[Spec] = [
        {"mark": {"type": "rect", "color": BLUE}, "encoding": {"opacity": _measured("value", scale=shade, legend=None)}}
    ]
    if len(columns) <= 15:
        layers.append({"mark": {"type": "text", "color": INK, "fontSize": 13}, "encoding": {"text": figure}})
    encoding = {
        "y": _named("down", [str(row) for row in table.index], down),
        "x": _named("across", columns, across, orient="top", labelAngle=-40 if slanted else 0),
        "tooltip": [{"field": "down", "title": down}, {"field": "across", "title": across}, figure],
    }
    head_height = 155 if slanted else 95
    row_height = 38 if len(table) <= 15 else 20
    spec = {"encoding": encoding, "layer": layers}
    _draw(rows, spec, f"{down} against {across}", head_height + len(table) * row_height)


def against(points: Mapping[str, tuple[float, Estimate]], title: str, pattern: str) -> None:
    """Pass rates with their intervals, against what each system takes in money or time."""
    rows = [{"name": name, "takes": takes, **rate.to_dict()} for name, (takes, rate) in points.items()]
    reach = [0, 1.25 * max(takes for takes, _ in points.values()) or 1]
    x = _measured("takes", title=title, scale={"domain": reach}, axis={"format": pattern, "tickCount": 5})
    y = _measured("value", title="Pass rate", scale={"domain": [0, 1]}, axis={"format": ".0%", "tickCount": 5})
    layers = [
        {"mark": BAND, "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}}},
        {"mark": DOT},
        {"mark": {"type": "text", "color": INK, "align": "left", "dx": 10}, "encoding": {"text": {"field": "name"}}},
    ]
    _draw(rows, {"encoding": {"x": x, "y": y}, "layer": layers}, f"Pass rate against {title.lower()}", 300)

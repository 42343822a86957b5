"""A panel on the wall: the way in, and the results. It speaks the language in which the panel asks its questions."""

import math
from dataclasses import replace
from html import escape

import streamlit as st

from evalui.criteria import starters
from evalui.criteria.pairwise import other_side
from evalui.records import NOT_APPLICABLE
from evalui.reports import panel
from evalui.reports.standing import standing
from evalui.review import panels
from evalui.store import Db, people, turnout
from evalui.store.evals import Saved
from evalui.store.people import Pool
from evalui.ui import kit, links, panel_results
from evalui.ui.panel_results import Say

STYLE = """<style>
[data-testid=stSidebar], [data-testid=stHeader] {display: none}
.st-key-code img {width: min(66vh, 100%) !important}
.st-key-wall p, .st-key-wall code {font-size: 1.4rem}
.ranking {font-size: min(5vh, 2.8vw); line-height: 1.2; margin-bottom: 1em}
.ranking h2 {font-size: 1.15em; margin: 0; padding: 0}
.ranking table {width: 100%; margin-bottom: .3em}
.ranking th, .ranking td {padding: .3em 0 .3em .8em; text-align: right; white-space: nowrap}
.ranking th, .ranking p, .ranking .small {font-size: .65em; font-weight: normal}
.ranking tr > :first-child {padding-left: 0; text-align: left; white-space: normal; overflow-wrap: anywhere}
.ranking .plot {width: 36%}
.ranking .axis {position: relative; height: .5em; background: #8b93a322}
.ranking .band {position: absolute; height: 100%; background: #4a72e077}
.ranking .dot {position: absolute; margin: -.2em -.45em; border: .45em solid #4a72e0; border-radius: 50%}
</style>"""
TRANSLATIONS = {
    "Русский": {
        "Show the results": "Показать результаты",
        "Scan the code to take part": "Отсканируйте код, чтобы принять участие",
        "The panel is paused": "Опрос приостановлен",
        "The panel is closed": "Опрос завершён",
        "The panel is full": "Мест больше нет",
        "Joined": "Участников",
        "Finished": "Закончили",
        "Ratings": "Оценок",
        "There is nothing to add up yet.": "Результатов пока нет.",
        "The cases": "Задания",
        "against": "против",
        "Mean": "Средняя оценка",
        "Win rate": "Доля побед",
        "Pass rate": "Доля зачётов",
        "Share": "Доля",
        "95% interval": "Интервал 95%",
        "Too few answers": "Слишком мало ответов",
        "A tie is half a win.": "Ничья считается половиной победы.",
        "Where intervals overlap, the order may be chance.": "При пересечении интервалов порядок может быть случаен.",
    }
}


def show(db: Db, saved: Saved, pool: Pool) -> None:
    """Results stay hidden until they are asked for, so that they sway nobody who is still rating."""
    chosen = pool.settings.criteria
    asked = [criterion.question for criterion in saved.spec.rubric if not chosen or criterion.name in chosen]
    language = starters.language_of(" ".join([pool.panel or "", pool.settings.welcome, *asked]))

    def say(english: str) -> str:
        return TRANSLATIONS.get(language, {}).get(english, english)

    st.html(STYLE)
    with st.container(horizontal=True, vertical_alignment="center"):
        kit.heading(pool.panel or "")
        revealed = st.toggle(say("Show the results"), key=f"revealed {pool.id}")
    if revealed:
        _results(saved, pool, say)
    else:
        links.warn_if_local(db)
        _way_in(saved, pool.id, say)


@st.fragment(run_every=3)
def _way_in(saved: Saved, pool_id: int, say: Say) -> None:
    with kit.reopened(saved) as (db, _):
        pool = people.pool(db, pool_id)
        door, now, link = panels.door(db, pool, False), turnout.of(db, pool), links.of_panel(db, pool)
        code, words = st.columns(2, gap="large", vertical_alignment="center")
        with code.container(key="code"):
            links.qr_code(link, 900)
        with words.container(key="wall"):
            st.header(say("Scan the code to take part" if door == "join" else f"The panel is {door}"), anchor=False)
            links.copyable(link)
            counts = {"Joined": now.joined, "Finished": now.finished, "Ratings": now.ratings}
            st.markdown(" · ".join(f"{say(what)}: {count:,}" for what, count in counts.items()))


@st.fragment(run_every=5)
def _results(saved: Saved, pool: Pool, say: Say) -> None:
    with kit.reopened(saved) as (db, saved):
        questions = panel.results(db, standing(db, saved), pool).questions
        if not questions:
            st.info(say("There is nothing to add up yet."))
        for question in questions:
            st.html(_ranking(question, say))


def _by_system(question: panel.Question) -> panel.Question:
    """Counts a pair's rating for each of its systems. That is fair only once every system has met every other."""
    pairs = {answer.systems for answer in question.answers if answer.value != NOT_APPLICABLE}
    systems = {system for answer in question.answers for system in answer.systems}
    if len(pairs) < math.comb(len(systems), 2):
        return question
    answers = []
    for answer in question.answers:
        first, second = answer.systems
        answers.append(answer._replace(systems=(first,)))
        answers.append(answer._replace(systems=(second,), value=other_side(answer.value)))
    return replace(question, answers=answers)


def _ranking(question: panel.Question, say: Say) -> str:
    """A table in HTML, whose type grows with the screen as that of Streamlit's tables and charts cannot."""
    criterion = question.criterion
    figures = (_by_system(question) if criterion.on_pairs else question).figures()
    figures.sort(key=lambda figure: math.inf if figure.estimate.value is None else -figure.estimate.value)
    figures.sort(key=lambda figure: figure.systems if figure.option else ())  # a system's options stay together
    measure, pattern = panel_results.measure_of(criterion, say)
    span = (1, len(criterion.values)) if criterion.level == "ordinal" else (0, 1)
    rows = "".join(_row(figure, pattern, span, say) for figure in figures)
    notes = [say("A tie is half a win.")] if criterion.on_pairs else []
    if len(figures) > 1:
        notes.append(say("Where intervals overlap, the order may be chance."))
    return f"""<div class="ranking"><h2>{escape(question.title)}</h2><table>
        <tr><td></td><th colspan="2">{measure}</th><th>{say("95% interval")}</th><th>{say("Ratings")}</th></tr>
        {rows}</table><p>{" ".join(notes)}</p></div>"""


def _row(figure: panel.Figure, pattern: str, span: tuple[int, int], say: Say) -> str:
    def across(number: float) -> str:
        return f"{(number - span[0]) / (span[1] - span[0]):.1%}"

    name = panel_results.title_of(figure.systems, say)
    if figure.option:
        name += f": {figure.option}"
    value, low, high = figure.estimate.value, figure.estimate.low, figure.estimate.high
    if value is None or low is None or high is None:
        cells = f'<td class="small" colspan="3">{say("Too few answers")}</td>'
    else:
        cells = f"""<td class="plot"><div class="axis">
            <span class="band" style="left: {across(low)}; width: calc({across(high)} - {across(low)})"></span>
            <span class="dot" style="left: {across(value)}"></span></div></td>
            <td><b>{value:{pattern}}</b></td><td class="small">{low:{pattern}}–{high:{pattern}}</td>"""
    return f'<tr><td>{escape(name)}</td>{cells}<td class="small">{figure.ratings:,}</td></tr>'

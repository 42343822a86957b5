"""A panel on the wall: the way in, and the results. It speaks the language in which the panel asks its questions."""

import streamlit as st

from evalui.criteria import starters
from evalui.reports import panel
from evalui.reports.standing import standing
from evalui.review import panels
from evalui.store import Db, people, turnout
from evalui.store.evals import Saved
from evalui.store.people import Pool
from evalui.ui import kit, links, panel_results
from evalui.ui.panel_results import Say

MOST_LARGE = 6
STYLE = """<style>
[data-testid=stSidebar], [data-testid=stHeader] {display: none}
.st-key-code img {width: min(66vh, 100%) !important}
.st-key-wall p, .st-key-wall code {font-size: 1.4rem}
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
        "Pass": "Зачёт",
        "Fail": "Незачёт",
        "The first named wins": "Лучше первая система",
        "The second wins": "Лучше вторая",
        "Tie": "Одинаково",
        "Not applicable": "Неприменимо",
        "A tie is half a win.": "Ничья считается половиной победы.",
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
            st.subheader(kit.plain(question.title), anchor=False)
            _figures(question, say)
            panel_results.distribution(question, say=say)
            if question.criterion.on_pairs:
                st.caption(say("A tie is half a win."))


def _figures(question: panel.Question, say: Say) -> None:
    """A few are drawn large, and more go in a table."""
    measure, pattern = panel_results.measure_of(question.criterion, say)
    rows = []
    for figure in question.figures():
        estimate, value, basis = figure.estimate, "—", say("Too few answers")
        if estimate.value is not None:
            value = format(estimate.value, pattern)
            basis = f"{say('95% interval')}: {estimate.low:{pattern}}–{estimate.high:{pattern}}"
        label = f"{panel_results.title_of(figure.systems, say)}: {figure.option or measure.lower()}"
        rows.append({"": label, measure: value, " ": f"{basis}. {say('Ratings')}: {figure.ratings:,}"})
    if len(rows) > MOST_LARGE:
        kit.table(rows, question.title)
        return
    with st.container(horizontal=True):
        for label, value, basis in (row.values() for row in rows):
            with st.container(gap=None, width=380):
                st.metric(kit.plain(label), value)
                st.caption(basis)

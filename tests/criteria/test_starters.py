import pytest

from evalui import spec as specs
from evalui.criteria import starters


@pytest.mark.parametrize("starter", starters.STARTERS, ids=lambda starter: starter.title)
def test_a_starter_asks_the_same_in_each_language(starter):
    english, russian = (
        specs.parse({"name": "a", "cases": "b", "rubric": starter.rubric(language)}, "").rubric
        for language in starters.LANGUAGES
    )
    assert [(c.name, len(c.values)) for c in english] == [(c.name, len(c.values)) for c in russian]
    assert [starters.language_of(rubric[0].question) for rubric in (english, russian)] == list(starters.LANGUAGES)

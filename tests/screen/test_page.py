import inspect
import json
import re

import pytest

from evalui.review import desk
from evalui.web import api, page

CATALOGUES = {code: json.loads((page.STATIC / f"locales/{code}.json").read_bytes()) for code in page.languages()}


def test_languages_name_themselves():
    assert page.languages().items() >= {"en": "English", "ru": "Русский"}.items()


@pytest.mark.parametrize("code", sorted(set(CATALOGUES) - {"en"}))
def test_a_catalogue_has_every_entry_with_the_same_blanks(code):
    def blanks(catalogue):
        return {key: set(re.findall(r"\{(\w+)\}", str(entry))) for key, entry in catalogue.items()}

    assert blanks(CATALOGUES[code]) == blanks(CATALOGUES["en"])


def test_every_word_that_the_screen_asks_for_is_in_the_catalogue():
    source = "".join(file.read_text(encoding="utf-8") for file in page.STATIC.glob("*.js"))
    asked = set(re.findall(r'\bsay\("(\w+)"', source))
    assert "comment" in asked
    assert asked <= set(CATALOGUES["en"])


def test_every_reason_for_refusing_a_rating_is_in_the_catalogue():
    source = "".join(inspect.getsource(module) for module in (desk, api))
    reasons = {f"refused_{reason}" for reason in re.findall(r'Refusal\("(\w+)"', source)}
    assert reasons == {key for key in CATALOGUES["en"] if key.startswith("refused_")}


def test_the_page_names_every_module_by_a_relative_address():
    addresses = set(re.findall(r'(?:href|src)="([^"]+)"', page.page()))
    assert all(address.startswith("../../static/") for address in addresses)
    assert {f"../../static/{file.name}" for file in page.STATIC.glob("*.js")} <= addresses


@pytest.mark.parametrize("key", ["link_invalid", "link_needed", "server_trouble"])
@pytest.mark.parametrize(
    ("header", "code"),
    [("ru-RU,ru;q=0.9,en;q=0.8", "ru"), ("kk, RU;q=0.5", "ru"), ("en-GB,ru;q=0.7", "en"), ("", "en"), ("<;,*", "en")],
)
def test_a_notice_follows_the_browser(key, header, code):
    html = page.notice(key, header)
    assert f'lang="{code}"' in html
    assert CATALOGUES[code][key] in html

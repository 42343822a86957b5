"""Every rating lands once, on the item that was showing."""

from playwright.sync_api import expect

from tests.screen.conftest import CORRECT, numbered, press, settle, showing


def rate(page, given, count):
    """Answers that follow from the item, so that one on the wrong item shows."""
    for _ in range(count):
        case = showing(page)
        assert case not in given
        given[case] = {"correct": ["pass", "fail"][int(case) % 2], "clarity": int(case) % 5 + 1}
        for key in (str(int(case) % 2 + 1), str(int(case) % 5 + 1), "Enter"):
            page.keyboard.press(key, delay=60)


def test_through_a_reload_a_dropped_connection_and_a_killed_server(review):
    site, page = review(40)
    given = {}
    rate(page, given, 3)
    page.reload()
    rate(page, given, 2)
    settle(page)

    page.context.set_offline(True)
    rate(page, given, 3)
    expect(page.get_by_text("Offline, 3 to send")).to_be_visible()
    page.context.set_offline(False)
    rate(page, given, 2)
    settle(page)

    site.server.kill()
    rate(page, given, 3)
    address = page.url
    page.goto("about:blank")
    site.server.start()
    page.goto(address)
    rate(page, given, 2)
    settle(page)
    assert site.answers() == given
    assert len(site.ratings()) == len(given)


def test_a_lost_acknowledgement_stores_one_rating(review):
    site, page = review(8)
    settle(page)

    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/sync", lose_reply, times=2)
    rate(page, given := {}, 1)
    settle(page)
    assert (site.answers(), len(site.ratings())) == (given, 1)


def test_a_refused_rating_is_explained_in_the_rater_s_language_and_comes_back_as_it_was_written(review):
    site, page = review(1, locale="ru-RU")
    settle(page)

    def spoil(route):
        sent = route.request.post_data_json
        sent["ratings"][0]["answers"]["clarity"] = 80
        route.continue_(post_data=sent)

    page.route("**/sync", spoil, times=1)
    press(page, "1 4 c o k Control+Enter")
    expect(page.get_by_text("Не принято оценок: 1")).to_contain_text("по критерию «clarity» недопустима")
    expect(page.get_by_label("Комментарий")).to_have_value("ok")
    press(page, "Enter")
    settle(page)
    assert site.answers() == {"0": {"correct": "pass", "clarity": 4}}


def test_nobody_is_told_that_they_are_done_while_a_correction_is_unsent(review):
    site, page = review(1, rubric=[CORRECT])
    press(page, "1 Enter")
    done = page.get_by_role("heading", name="All done")
    expect(done).to_be_visible()
    page.context.set_offline(True)
    press(page, "u 2 Enter")
    expect(page.get_by_role("heading", name="Waiting for a connection")).to_be_visible()
    page.context.set_offline(False)
    expect(done).to_be_visible()
    assert site.answers() == {"0": {"correct": "fail"}}


def test_two_tabs_share_an_outbox(review):
    site, page = review(30, rubric=[CORRECT])
    other = page.context.new_page()
    other.goto(page.url)
    first = showing(other)
    page.context.set_offline(True)
    press(page, "1 Enter")
    second = showing(page)
    press(page, "1 Enter")
    press(other, "2 Enter")
    page.close()
    other.context.set_offline(False)
    settle(other)
    assert site.answers() == {first: {"correct": "fail"}, second: {"correct": "pass"}}


def test_without_storage_it_warns_and_still_delivers(review):
    site, page = review(8)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.context.set_offline(True)
    rate(page, given := {}, 2)
    expect(page.get_by_text("Keep this tab open")).to_be_visible()
    page.context.set_offline(False)
    settle(page)
    assert site.answers() == given


def test_a_replaced_link_says_so_and_the_new_one_delivers(review):
    site, page = review(8)
    settle(page)
    page.context.set_offline(True)
    rate(page, given := {}, 1)
    link = site.invite("Ann")
    page.context.set_offline(False)
    expect(page.get_by_text("One rating was not sent")).to_be_visible()
    assert site.answers() == {}
    page.goto(link)
    settle(page)
    assert site.answers() == given


def test_the_last_item_with_someone_else_is_not_all_done(serve, visit):
    site = serve(numbered(1), review={"raters": 1})
    holder = visit(site.invite("Ann"))
    showing(holder)
    page = visit(site.invite("Bob"))
    expect(page.get_by_role("heading", name="One item is with someone else")).to_be_visible()
    press(holder, "s")
    assert showing(page) == "0"

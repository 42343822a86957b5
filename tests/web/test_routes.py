"""What a rater can send, and what they are shown."""

import json
import random
import sqlite3

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from evalui.review import desk, panels, team
from evalui.store import evals
from evalui.web import api, routes
from evalui.web.site import Site
from tests.fake_model import FakeModel
from tests.harness import BETTER, CLARITY, CORRECT, answers
from tests.visitors import wait_until

PASS = {"correct": "pass"}
TAGS = {"name": "tags", "type": "tags", "options": ["rude", "long"]}
SPANS = {"name": "spans", "type": "spans", "options": ["wrong"]}
REWRITE = {"name": "rewrite", "type": "rewrite", "optional": True}
VALID = PASS | {"clarity": 3, "tags": ["rude"], "spans": [{"start": 0, "end": 2, "label": "wrong"}], "rewrite": "Hi"}


def reasons(visitor, deal, given, **more):
    reply = visitor.sync({"id": "a", "deal": deal, "answers": given, **more})
    assert len(reply["saved"] + reply["refused"]) == 1
    return "".join(f"{refusal['reason']} {refusal['criterion']}".strip() for refusal in reply["refused"])


def test_only_what_was_dealt_can_be_rated_or_seen(serve):
    site = serve()
    ann, bea, guest = site.reviewer("Ann"), site.reviewer("Bea"), site.visitor(site.panel_link())
    deal = ann.sync()["held"][0]
    assert reasons(guest, deal, PASS) == "not_joined"
    for other in (bea, guest.join(), site.owner()):
        assert reasons(other, deal, PASS) == "not_dealt"
        assert other.act("card", deal=deal).status_code == 404
    assert reasons(ann, 0, PASS) == "not_dealt"
    assert site.ratings() == []


def test_only_what_the_rubric_allows_is_stored(serve):
    site = serve(rubric=[CORRECT, CLARITY, TAGS, SPANS, REWRITE])
    ann = site.reviewer()
    deal = ann.sync()["held"][0]
    wrong = {
        "correct": ["PASS", True, None, "not_applicable", ["pass"], "x" * 100_000],
        "clarity": [0, 6, 2.5, "3", True],
        "tags": ["rude", ["kind"], [["rude"]]],
        "spans": [[{"start": 0, "end": 999, "label": "wrong"}], [{"start": 0, "end": 1, "label": "odd"}], [1]],
        "rewrite": [7, "x" * 200_001],
        "unasked": ["pass"],
    }
    for name, values in wrong.items():
        for value in values:
            assert reasons(ann, deal, VALID | {name: value}) == f"not_allowed {name}"
    assert reasons(ann, deal, VALID, comment="я" * (desk.LONGEST_COMMENT + 1)) == "long_comment"
    assert site.ratings() == []
    for _ in range(2):
        assert reasons(ann, deal, VALID, comment="я" * desk.LONGEST_COMMENT) == ""
    assert len(site.ratings()) == 1


def test_raters_are_blind(serve, monkeypatch):
    cases = [{"id": f"SECRET-id{n}", "input": f"Q{n}", "expected": "GOLDEN", "topic": "SECRET"} for n in range(6)]
    outputs = {
        f"SECRET-{system}": [{"id": case["id"], "output": f"{text} {n}"} for n, case in enumerate(cases)]
        for system, text in (("old", "One"), ("new", "Two"))
    }
    with FakeModel() as model:
        model.install(monkeypatch)
        site = serve(
            cases,
            outputs,
            rubric=[CORRECT, BETTER],
            checks=[{"type": "regex", "pattern": "One|SECRET"}],
            judge={"model": "claude-haiku-4-5"},
            review={"raters": 3, "audit": 1},
        )
    assert model.requests

    def rate_all(visitor, place, comment):
        while cards := visitor.sync()["cards"]:
            asked = {criterion["name"]: criterion["options"][place]["value"] for criterion in cards[0]["criteria"]}
            visitor.rate(asked, comment=comment)
            visitor.act("card", deal=cards[0]["deal"])
        assert visitor.act("history").json()["rows"]
        visitor.sync(mode="adjudicate")
        visitor.act("history", mode="adjudicate")
        return "".join(f"{response.headers} {response.read().decode()}" for response in visitor.heard)

    rate_all(site.reviewer("SECRET-Ann"), 0, "SECRET opinion")
    to_reviewer = rate_all(site.reviewer("Bea"), 1, "")
    to_panellist = rate_all(site.visitor(site.panel_link(items=18)).join(), 1, "")
    for word in ("SECRET", "A fake reason", '"votes"', '"judge"', "audit", "regular", "verdict", "route", "flipped"):
        assert word not in to_reviewer + to_panellist
    assert "GOLDEN" in to_reviewer and "GOLDEN" not in to_panellist


def test_only_a_lead_sees_or_settles_a_dispute(serve):
    site = serve(answers(1), review={"raters": 2})
    ann, bea, lead = site.reviewer("Ann"), site.reviewer("Bea"), site.reviewer("Lee", lead=True)
    ann.rate(PASS)
    bea.rate({"correct": "fail"})
    assert ann.sync(mode="adjudicate")["cards"] == []
    (card,) = lead.sync(mode="adjudicate")["cards"]
    assert [vote["rater"] for vote in card["votes"]] == ["Ann", "Bea"]
    team.describe(site.db, site.saved, team.named(site.db, site.saved, "Lee").id, lead=False, expertise=[])
    assert lead.act("card", deal=card["deal"]).status_code == 404
    assert reasons(lead, card["deal"], PASS) == "not_lead"


def test_an_outside_id_resumes_that_person(serve):
    site = serve()
    link = site.panel_link(items=2)
    site.visitor(link, PROLIFIC_PID="участник 7").join().rate(PASS)
    elsewhere = site.visitor(link, pid="участник 7")
    elsewhere.rate(PASS)
    (rater,) = site.raters()
    assert (rater.participant, rater.done, elsewhere.sync()["code"]) == ("участник 7", 2, rater.code)
    assert site.visitor(link, pid="someone else").sync()["state"] == "join"
    assert site.visitor(link, pid="🙂" * routes.LONGEST_PARTICIPANT).join().sync()["state"] == "rating"
    assert site.visitor().get(f"/r/{link}", params={"pid": "x" * 101}).status_code == 403


def test_an_unfilled_placeholder_is_nobody_s_id(serve):
    site = serve()
    link = site.panel_link()
    for _ in range(2):
        site.visitor(link, PROLIFIC_PID="{{%PROLIFIC_PID%}}").join()
    assert [rater.participant for rater in site.raters()] == [None, None]


def test_many_can_take_turns_at_one_computer(serve):
    site = serve()
    link, computer = site.panel_link(), site.visitor()
    for number in range(20):
        computer.follow(link, pid=f"{number:024}").join().sync()
    assert len(site.raters()) == 20
    assert len(computer.heard[-1].request.headers["cookie"].split(";")) == 2


def test_withdrawal_deletes_that_panellist_alone(serve):
    site = serve()
    link = site.panel_link(intake=[{"question": "Age", "options": ["young", "old"]}])
    leaving, staying = site.visitor(link, pid="leaving-id"), site.visitor(link).join()
    assert leaving.act("join", intake={"Age": "my name is Ann"}).status_code == 400
    leaving.join(Age="old").rate(PASS, comment="leaving-comment")
    kept = staying.rate(PASS)
    for _ in range(2):
        assert leaving.act("withdraw").status_code == 200
    assert [rating.deal.id for rating in site.ratings()] == [kept]
    for table in site.db.column("select name from sqlite_schema where type = 'table'"):
        assert "leaving-" not in str(site.db.all(f"select * from {table}"))
    assert leaving.sync()["state"] == "join"
    assert site.reviewer().act("withdraw").status_code == 404


def test_a_withdrawal_leaves_no_bytes_and_waits_for_no_reader(project, monkeypatch):
    connect = sqlite3.connect

    def as_most_builds_connect(*arguments, **how):
        connection = connect(*arguments, **how)
        connection.execute("pragma secure_delete = off")
        return connection

    monkeypatch.setattr(sqlite3, "connect", as_most_builds_connect)
    link = project.run(answers(5), rubric=[CORRECT]).panel()
    log = project.folder / "evalui.db-wal"
    with TestClient(Starlette(middleware=routes.middleware(Site(project.path)))) as phone:
        seats = {}
        for who in ("leaving", "staying"):
            seats[who] = seat = phone.get(f"/r/{link}?pid={who}-id").url.path
            phone.post(f"{seat}join")
            for length, deal in enumerate(phone.post(f"{seat}sync").json()["held"]):
                rating = {"id": "a", "deal": deal, "answers": PASS, "comment": f"{who}-comment" * 8**length}
                assert phone.post(f"{seat}sync", json={"ratings": [rating]}).json()["saved"]
        with project.db.read():
            project.db.value("select count(*) from ratings")
            phone.post(f"{seats['leaving']}withdraw")
            assert phone.post(f"{seats['staying']}sync").status_code == 200
            assert log.stat().st_size
        wait_until(lambda: not log.stat().st_size)
    stored = project.path.read_bytes()
    assert (b"leaving-" in stored, b"staying-comment" in stored) == (False, True)


def test_a_panel_s_door(serve):
    site = serve()
    link = panels.token(site.db, pool := site.panel(participants=1))
    for state in ("paused", "closed"):
        panels.set_state(site.db, pool, state)
        assert site.visitor(link).act("join").json() == {"state": state}
    panels.set_state(site.db, pool, "open")
    site.visitor(link).join().join()
    assert site.visitor(link).act("join").json() == {"state": "full"}
    assert len(site.raters()) == 1


def test_a_deleted_eval_ends_its_seats(serve):
    site = serve()
    visitors = site.owner(), site.reviewer(), site.visitor(site.panel_link()).join()
    evals.delete(site.db, site.saved.id)
    assert [visitor.act("sync").status_code for visitor in visitors] == [403, 401, 401]


def test_joining_from_one_address_is_limited_by_the_minute(project, monkeypatch):
    monkeypatch.setattr(routes, "JOINS_A_MINUTE", 3)
    monkeypatch.setattr(routes, "_minute", lambda: 1)
    link = project.run(answers(3), rubric=[CORRECT]).panel()
    app = Starlette(middleware=routes.middleware(Site(project.path)))

    def join(address):
        with TestClient(app, client=(address, 1)) as phone:
            return phone.post(f"{phone.get(f'/r/{link}').url.path}join").status_code

    assert [join(address) for address in "aaaab"] == [200, 200, 200, 429, 200]
    monkeypatch.setattr(routes, "_minute", lambda: 2)
    assert join("a") == 200


def test_the_size_of_a_request_is_limited(serve):
    ann = serve().reviewer()
    fits = b"{}".ljust(routes.LARGEST_BODY)
    assert ann.post(f"{ann.seat}sync", content=fits).status_code == 200
    for content in (fits + b" ", iter([fits, b" "])):
        response = ann.post(f"{ann.seat}sync", content=content)
        assert (response.status_code, response.json()) == (413, {"error": "A request can be at most 4 MB."})
    assert ann.act("sync", ratings=[{"id": "a", "deal": 1}] * 101).status_code == 400


def test_a_bug_shows_no_traceback(project, monkeypatch):
    monkeypatch.setitem(api.ACTIONS, "sync", (api.Sync, lambda visit, asked: 1 / 0))
    link = project.run(answers(3), rubric=[CORRECT]).invite("Ann")
    with TestClient(Starlette(middleware=routes.middleware(Site(project.path))), raise_server_exceptions=False) as ann:
        response = ann.post(f"{ann.get(f'/r/{link}').url.path}sync")
    assert (response.status_code, response.text) == (500, "Internal Server Error")


ODD = [
    *(None, True, 0, -1, 2**53 + 1, 2**64, 10**40, 1.5, 1e308, float("nan"), [], {}, [[]], [{}], [None], {"": {}}),
    *("", " ", "\x00", "\ud83d", "🙂", "'; --", "pass", "not_applicable", "adjudicate", "x" * 20_000),
]


def mutated(value, chance):
    """With one part, at any depth, replaced or dropped."""
    if not (value and isinstance(value, list | dict)) or chance.random() < 0.1:
        return chance.choice(ODD)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = mutated(copy[key], chance)
    if chance.random() < 0.1:
        del copy[key]
    return copy


@pytest.mark.parametrize("role", ["lead", "panellist"])
def test_fuzzed_requests_get_a_result_or_a_refusal(serve, role):
    site = serve(answers(100), rubric=[CORRECT, CLARITY, TAGS, SPANS, REWRITE])
    link = site.panel_link(items=100, intake=[{"question": "Age", "options": ["young", "old"]}])
    visitor = site.reviewer(lead=True) if role == "lead" else site.visitor(link).join()
    chance, statuses, deals = random.Random(role), set(), visitor.sync()["held"]
    for number in range(600):
        deal = chance.choice(deals)
        given = mutated(VALID, chance) if number % 2 else VALID
        rating = {"id": str(number), "deal": deal, "answers": given, "comment": "ok", "seconds": 2}
        rating |= {"skip": chance.random() < 0.2, "flag": chance.random() < 0.2}
        sync = {"ratings": [rating], "have": [deal], "mode": "rate", "count": True, "setup": "", "active": True}
        others = [("card", {"deal": deal}), ("history", {"before": 3}), ("join", {"intake": {"Age": "old"}})]
        name, body = chance.choice([("sync", sync)] * 5 + others)
        content = bytearray(json.dumps(body if number % 2 else mutated(body, chance)).encode())
        if number % 10 == 0:
            content[chance.randrange(len(content))] = chance.randrange(256)
        asking = site.visitor(link) if name == "join" else visitor
        response = asking.post(f"{asking.seat}{name}", content=bytes(content))
        assert response.status_code in (200, 400, 404), content
        statuses.add(response.status_code)
        deals += response.json().get("held", [])[:1]
    assert {200, 400} <= statuses and len(site.ratings()) > 20
    for stored in site.ratings():
        output = "Answer 10"
        assert all(site.saved.versions[id_].criterion.accept(v, output) == v for id_, v in stored.answers.items())


def test_deep_nesting_and_odd_addresses_are_refused(serve):
    site = serve()
    ann, owner = site.reviewer(), site.owner()
    deal = ann.sync()["held"][0]
    for depth in (*range(900, 1001, 5), 100_000):
        nested = "[" * depth + "]" * depth
        body = f'{{"ratings": [{{"id": "a", "deal": {deal}, "answers": {{"correct": {nested}}}}}]}}'
        response = ann.post(f"{ann.seat}sync", content=body)
        assert response.status_code == 400 or response.json()["refused"]
    workspace = site.db.setting("workspace")
    for seat in ("x", "%00", "%ff", f"{workspace}-r{'9' * 30}", f"{workspace}-p1-ff", f"{workspace}-o999999999999"):
        assert [visitor.post(f"/rate/{seat}/sync").status_code in (401, 403) for visitor in (ann, owner)] == [True] * 2
    for token in ("%00", "%ff%fe", "🙂", "x" * 5000):
        assert ann.get(f"/r/{token}").status_code == 403

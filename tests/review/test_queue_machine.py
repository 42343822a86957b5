"""Claims, expiry, corrections, skips, exclusions, tie-breaks and rubric edits, in any order."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from evalui.reports import tables
from evalui.reports.standing import standing
from evalui.review import needs, team
from evalui.store import people, queue
from tests.harness import CLARITY, CORRECT, Project, answers

WHO = st.integers(0, 3)
ANSWERS = st.fixed_dictionaries({"correct": st.sampled_from(["pass", "fail"]), "clarity": st.sampled_from([1, 2, 5])})


class Queue(RuleBasedStateMachine):
    @initialize(raters=st.integers(1, 2), tie_break=st.booleans())
    def begin(self, raters, tie_break):
        self.project = Project(Path(tempfile.mkdtemp()))
        self.db = self.project.db
        self.db.run("pragma synchronous = off")
        self.project.run(answers(4), rubric=[CORRECT, CLARITY], review={"raters": raters, "tie_break": tie_break})
        self.raters = [self.project.rater(name, lead=name == "a") for name in "abcd"]
        self.wanted, self.most = raters, raters + tie_break
        self.shown = [{} for _ in self.raters]  # what each tab has had, lapsed or not
        self.said, self.edits, self.out = {}, 0, set()

    def teardown(self):
        if hasattr(self, "project"):
            self.drain()
            self.db.close()
            shutil.rmtree(self.project.folder)

    def sync(self, who, act):
        """Checks each deal that an exchange makes."""
        before = {deal.id for deal in queue.held(self.db, self.raters[who].id)}
        done, saved = act(), self.project.saved
        for deal in done.held:
            self.shown[who][deal.id] = deal
            for id_ in deal.asks if deal.id not in before and deal.purpose != "adjudication" else ():
                meaning = saved.versions[id_].meaning
                takers = self.takers(deal.item_id, meaning)
                assert (deal.item_id, meaning, who, False) not in self.said, "asked the same thing twice"
                assert len(takers) <= (self.most if deal.asks[id_] == "tie_break" else self.wanted), "dealt too often"
        return done

    def takers(self, item_id, meaning):
        found = {who for item, m, who, decides in self.said if (item, m, decides) == (item_id, meaning, False)}
        versions = self.project.saved.versions
        for who, rater in enumerate(self.raters):
            for deal in queue.held(self.db, rater.id):
                if deal.item_id == item_id and deal.purpose != "adjudication":
                    found |= {who for id_ in deal.asks if versions[id_].meaning == meaning}
        return found - self.out

    @rule(who=WHO, adjudicating=st.booleans())
    def claim(self, who, adjudicating):
        self.sync(who, lambda: self.raters[who].sync(adjudicating=adjudicating and not who))

    @rule(who=WHO, which=st.integers(0, 20), given=ANSWERS, flag=st.sampled_from([False] * 5 + [True]))
    def rate_or_correct(self, who, which, given, flag):
        if not self.shown[who]:
            self.claim(who, False)
        if deals := list(self.shown[who].values()):
            self.answer(who, deals[-1 - which % len(deals)], given, flag=flag)

    def answer(self, who, deal, given, **more):
        for id_ in deal.asks:
            meaning = self.project.saved.versions[id_].meaning
            self.said[deal.item_id, meaning, who, deal.purpose == "adjudication"] = given[meaning[0]]
        assert self.sync(who, lambda: self.raters[who].submit(deal, given, **more)).saved

    @rule(who=WHO)
    def skip(self, who):
        if held := queue.held(self.db, self.raters[who].id):
            self.sync(who, lambda: self.raters[who].submit(held[0], skip=True))

    @rule(who=WHO)
    def expire(self, who):
        self.raters[who].leave()
        self.raters[(who + 1) % 4].sync(active=False)

    @rule(who=st.integers(1, 3), excluded=st.booleans())
    def exclude(self, who, excluded):
        team.exclude(self.db, self.project.saved, self.raters[who].id, excluded)
        self.out = self.out | {who} if excluded else self.out - {who}

    @rule(reworded=st.booleans())
    def edit(self, reworded):
        self.edits += 1
        rubric = [CORRECT | {"question": f"Right? {self.edits}"}, CLARITY]
        self.project.run(rubric=rubric, reworded=["correct"] * reworded)

    @invariant()
    def the_rows_of_the_queue_are_what_a_fresh_count_gives(self):
        before, saved = self.db.all("select * from queue"), self.project.saved
        for item_id in queue.items(self.db, saved.pool):
            needs.refresh(self.db, saved, people.pool(self.db, saved.pool), item_id)

        def plain(rows):
            return [(*row[:-1], set(row[-1].split(",")) - {""}) for row in rows]

        assert plain(self.db.all("select * from queue")) == plain(before)

    @invariant()
    def no_bookmark_hides_an_item(self):
        assert not self.db.all(
            """select * from raters join queue using (pool_id)
               where open and lane = 1 and item_id < bookmark and not instr(barred, ',' || raters.id || ',')"""
        )

    def drain(self):
        """Enough fresh raters finish the queue, and nothing that was said has been lost."""
        for who in range(4):
            self.expire(who)
        for name in "xyz":
            self.raters.append(self.project.rater(name))
            self.shown.append({})
            while held := self.sync(len(self.raters) - 1, self.raters[-1].sync).held:
                self.answer(len(self.raters) - 1, held[0], {"correct": "pass", "clarity": 5})
        lead = self.project.rater("last", lead=True)
        assert lead.sync().state == "done"
        exported = tables.ratings_table(self.db, self.project.saved).frame()
        assert Counter(map(str, exported.value)) == Counter(map(str, self.said.values()))
        lead.rate({"correct": "pass", "clarity": 5}, adjudicating=True)
        assert (standing(self.db, self.project.saved).results.verdict != "pending").all()


TestQueue = Queue.TestCase
TestQueue.settings = settings(max_examples=25, stateful_step_count=40)

"""Building evals, raters and servers for tests and benchmarks."""

import itertools
import json
import os
import queue
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import tomli_w

from evalui.pipeline import running
from evalui.pipeline.outputs import Finder
from evalui.review import desk, panels, team
from evalui.spec import Panel
from evalui.store import Db, cases, evals, items
from evalui.workspace import run_file

ROOT = Path(__file__).parents[1]
CORRECT = {"name": "correct", "type": "pass_fail", "question": "Is the answer right?"}
CLARITY = {"name": "clarity", "type": "scale", "question": "How clear is it?", "levels": list("abcde")}
BETTER = {"name": "better", "type": "pairwise", "question": "Which is better?"}
_ids = itertools.count()


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def answers(count, **more):
    """Cases with an output each."""
    return [{"id": f"c{n}", "input": f"Question {n}", "output": f"Answer {n}", **more} for n in range(count)]


def stored_outputs(db, saved):
    """Each current system's texts, in the cases' order."""
    placed = list(cases.each(db, saved.case_set))
    return {
        system.title: [slot.output and slot.output.text for slot in Finder(db, system).slots(placed, with_text=True)]
        for system in cases.systems(db, saved.id)
        if system.current
    }


class Project:
    """A folder with an eval file, its data and a workspace."""

    def __init__(self, folder):
        self.folder, self.path, self.file = folder, folder / "evalui.db", folder / "eval.toml"
        self.db = Db(self.path, create=True)
        self.spec = {"name": "test", "cases": "cases.jsonl"}

    def write(self, cases=None, outputs=None, **spec):
        """`outputs` maps a system's name to its rows. Other keys go to the eval file, on top of what it has."""
        if cases is not None:
            write_jsonl(self.folder / "cases.jsonl", cases)
        if outputs is not None:
            self.spec["systems"] = [{"name": name, "outputs": f"{name}.jsonl"} for name in outputs]
            for name, rows in outputs.items():
                write_jsonl(self.folder / f"{name}.jsonl", rows)
        self.spec |= spec
        self.file.write_text(tomli_w.dumps(self.spec), encoding="utf-8")
        return self

    def run(self, cases=None, outputs=None, *, options=None, reworded=(), **spec):
        self.write(cases, outputs, **spec)
        self.told = []
        self.outcome = run_file(
            self.db, self.file, options or running.Options(), reworded=reworded, tell=self.told.append
        )
        return self

    @property
    def saved(self):
        return evals.find(self.db, self.spec["name"])

    def invite(self, name, **how):
        """The reviewer's token."""
        return team.invite(self.db, self.saved, name, **how)

    def panel(self, name="panel", **settings):
        """The panel's token."""
        return panels.token(self.db, panels.open_panel(self.db, self.saved, name, Panel(**settings)))

    def rater(self, name, **how):
        self.invite(name, **how)
        return Rater(self, team.named(self.db, self.saved, name).id)


class Rater:
    """A simulated rater, who works as the screen does but without HTTP."""

    def __init__(self, project, rater_id):
        self.project, self.id = project, rater_id

    def sync(self, *submissions, **how):
        self.last = desk.exchange(self.project.db, self.project.saved, self.id, list(submissions), **how)
        return self.last

    def item(self, deal):
        return items.load(self.project.db, [deal.item_id])[deal.item_id]

    def submit(self, deal, given=None, **more):
        versions = self.project.saved.versions
        asked = {versions[id_].criterion.name for id_ in deal.asks}
        given = {name: value for name, value in (given or {}).items() if name in asked}
        submission = desk.Submission(f"r{next(_ids)}", deal.id, given, **more)
        return self.sync(submission, adjudicating=deal.purpose == "adjudication")

    def rate(self, answer, most=None, **how):
        """Rates until nothing is left. `answer` is a dict, or makes one from an item. Returns the items."""
        seen, held = [], self.sync(**how).held
        while held and len(seen) != most:
            seen.append(item := self.item(held[0]))
            done = self.submit(held[0], answer(item) if callable(answer) else answer)
            assert not done.refused
            held = done.held
        return seen

    def leave(self):
        """Lets the lease run out."""
        self.project.db.run("update raters set lease = 1 where id = ? and lease", [self.id])


def cli(*arguments, cwd=None, env=None):
    command = [sys.executable, "-m", "evalui", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"} | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=600)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`evalui serve` in a process of its own. After `kill`, `start` brings it back on the same port."""

    def __init__(self, path, *arguments, command="serve", env=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [
            sys.executable,
            "-m",
            "evalui",
            command,
            "--db",
            str(path),
            "--port",
            str(self.port),
            *arguments,
        ]
        self.env, self.log = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}), []

    def start(self):
        self.process = subprocess.Popen(
            self.command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
        links = queue.Queue()

        def read(stream):
            with stream:
                for line in stream:
                    self.log.append(line)
                    if link := re.search(r"https?://\S+/r/\S+", line):
                        links.put(link[0])
            links.put(None)

        threading.Thread(target=read, args=[self.process.stdout], daemon=True).start()
        self.owner_link = links.get(timeout=120)
        assert self.owner_link, "".join(self.log)
        return self

    def link(self, token):
        return f"{self.url}/r/{token}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

"""Whatever a team's history, the verdict on a change follows its answers.

Each seed draws a team and a history of pushes. After each push, changes whose truth is known are proposed.
LIFE_HISTORIES=200 draws that many, and `-k 'life[17]'` then runs one again. A failure prints its history.
"""

import json
import os
import re
from copy import deepcopy
from random import Random

import pytest

from tests.pipeline import life
from tests.pipeline.life import MARKER, World
from tests.pipeline.team import Team
from tests.standins.git import git
from tests.standins.model import model

pytestmark = pytest.mark.slow

HISTORIES = int(os.environ.get("LIFE_HISTORIES", "2"))
PUSHES = 3


class Life:
    def __init__(self, seed, team, project, judge, backend):
        rng = self.rng = Random(seed)
        self.team, self.project, self.judge, self.backend = team, project, judge, backend
        self.main, self.wrong_verdicts = life.first_code(rng), []
        self.kind = rng.choice(["http", "http", "http", "replay", "file"])
        team.private, team.keeps_cache = rng.random() < 0.7, self.kind == "replay" or rng.random() < 0.5
        self.holds_its_rows = team.private or rng.random() < 0.6
        # Where answers vary, one sample cannot tell three false ones from bad luck, and a deleted row cannot
        # be checked without its reference. So only a steady application meets those two.
        varies = self.kind != "file" and self.holds_its_rows and rng.random() < 0.6
        flaky = set(rng.sample(self.main.numbers, rng.choice([0, 2]) if varies else 0))
        self.world = World(rewords=varies, flaky=flaky)
        self.to_merge = life.HARMLESS + ([] if varies else [life.stop_asking_again])
        judge.on_chat, backend.intercept = self.world.judge, self.world.serve
        print(
            f"\nSeed {seed}: {self.kind}, private: {team.private}, rows in git: {self.holds_its_rows}",
            end=", ",
        )
        print(f"rewords: {self.world.rewords}, flaky: {flaky}, wrong: {self.main.wrong}, {self.main.metrics}")

    def push(self):
        """A merge. Its job may meet a blip, an outage or a judge that has drifted."""
        rng, numbers = self.rng, self.main.numbers
        edits, trouble = rng.sample(self.to_merge, rng.choice([0, 1])), {}
        match rng.choice(["answers", "answers", "blip", "outage", "outage", "drift"]):
            case "answers":
                edits.append(rng.choice([life.break_some_answers] * 2 + [life.mend_the_answers]))
            case "blip" if self._can_rerun:
                trouble = {"blip": rng.sample(numbers, rng.choice([1, 5]))}
            case "outage":
                trouble = {"down": rng.sample(numbers, rng.choice([2, len(numbers) * 2 // 5, len(numbers)]))}
                # Nothing can know the level of a score that is first recorded in an outage.
                edits = [edit for edit in edits if edit in life.KEEP_THE_SCORES]
        if trouble:
            trouble["how"] = rng.choice(list(life.OUTAGES)[: 3 if self.kind == "file" else 4])
        self.main = self._edited(self.main, edits)
        self.record(shards=rng.choice([0, 0, 0, 2]), **trouble)
        if not (edits or trouble) and (self.team.private or not self.world.rewords):
            self.world.is_judge_stricter = True
            print("  the judge turns stricter")

    def record(self, **options):
        self._job("push", self.main, self.rng.random(), **options)

    def propose_something_harmless(self):
        edits = self.rng.sample(life.PROPOSED, self.rng.choice([0, 1, 2]))
        blip = self.rng.sample(self.main.numbers, self.rng.choice([0, 0, 0, 2]) * self._can_rerun)
        self._propose(self._edited(self.main, edits), blip=blip)
        self._expect(self.team.exit_code == 0, "A change that alters no answer is red.")

    def propose_something_harmful(self):
        rng = self.rng
        mend, delete = rng.random() < 0.3, rng.random() < 0.15 and self.kind != "file"
        code = life.with_a_fifth_false(self.main, rng, spared=self.world.flaky, mend=mend, delete=delete)
        print(f"  false: {sorted(code.wrong - self.main.wrong)}, mends the rest: {mend}, deletes: {delete}")
        edits = [edit for edit in life.PROPOSED if edit is not life.remove_a_row]
        self._propose(self._edited(code, rng.sample(edits, rng.choice([0, 1, 2]))))
        self._expect(self.team.exit_code == 1, "A fifth of the answers became false, and it is not blocked.")

    def _expect(self, holds, otherwise):
        if not holds:
            print(f"  WRONG: {otherwise}")
            self.wrong_verdicts.append(otherwise)

    @property
    def _can_rerun(self):
        return self.kind != "file" and self.main.gate.get("ask_again", True)

    def _edited(self, code, edits):
        code = deepcopy(code)
        for edit in edits:
            print(f"  {edit.__name__}")
            edit(code, self.rng)
        return code

    def _propose(self, code, **trouble):
        luck = self.rng.random()
        result = self._job("pull_request", code, luck, **trouble)
        if self.rng.random() < 0.25:
            shuffled, shards = self._edited(code, [life.reorder_rows]), self.rng.choice([0, 2, 3])
            again = self._job("pull_request", shuffled, luck, shards=shards, **trouble)
            self._expect(again.verdict == result.verdict, "The order of rows or shards changed the verdict.")

    def _job(self, event, code, luck, shards=0, **trouble):
        self.world.begin(code, luck, **trouble)
        self.judge.reset(), self.backend.calls()
        files = {"app.py": life.WITH_REPLAY, "checks.py": code.checks}
        files["beliefs.json"] = json.dumps({number: code.belief(number) for number in range(100)})
        rows = "".join(
            json.dumps(row if self.holds_its_rows else life.marked(row)) + "\n" for row in code.rows
        )
        if self.holds_its_rows:
            files["golden.jsonl"] = rows
        self.team.untracked = {} if self.holds_its_rows else {"golden.jsonl": rows}
        if self.kind == "file":
            given = zip(code.rows, map(self.world.answer, code.numbers), strict=True)
            lines = (json.dumps({"id": row["id"]} | answer) + "\n" for row, answer in given)
            self.team.untracked["answers.jsonl"] = "".join(lines)
        config = {"target": life.target(self.kind, self.backend.url), "gate": code.gate}
        config |= {"metrics": deepcopy(code.metrics), "judge": {"model": code.judge, "url": self.judge.url}}
        config |= {"exit_code": None} if event == "push" else {}
        result = getattr(self.team, event)(files=files, env=self.backend.env, shards=shards, **config)
        print(f"{event} {trouble or ''} {f'in {shards} shards' if shards else ''}: {self.team.first_line}")
        assert result.verdict != "error" or trouble, self.project.last.output
        self._check_counts(result)
        if not self.team.private:
            self._check_nothing_leaks()
        return result

    def _check_counts(self, result):
        assert result.usage.calls == len(self.judge.chat_requests)
        if result.replay:
            assert result.replay.live == self.backend.calls()
        line, lines = self.team.first_line, self.team.comment.splitlines()
        for name, before, after in re.findall(r"(\w+) dropped from ([\d.]+) to ([\d.]*\d)", line):
            row = next(each for each in lines if each.startswith("|") and name in each.split("|")[1])
            assert before in row and after in row
        if said := re.search(r"(\d+) questions? broke", line):
            fell = {move.row for move in result.findings.fell if move.repeated is not False}
            assert int(said[1]) == len(fell & set(result.findings.broke))

    def _check_nothing_leaks(self):
        published = git(self.team.repo.origin, "log", "--patch", "--text", "--branches=ragas-baseline[s]")
        written = (self.project.stored_bytes() + published.encode()).decode(errors="replace")
        assert MARKER not in written, re.findall(f".{{,200}}{MARKER}", written)[0]


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_life(seed, project, monkeypatch, judge):
    with model() as backend:
        lived = Life(seed, Team(project, monkeypatch), project, judge, backend)
        lived.record()
        for _ in range(PUSHES):
            lived.push()
            lived.propose_something_harmless()
            lived.propose_something_harmful()
    assert lived.wrong_verdicts == []

"""Events, results and one-line calls for the baseline tests."""

import yaml

from ragas_action.baseline import find_baseline, head_commit, record_baseline
from ragas_action.ci.context import CiContext, on_github
from ragas_action.config.settings import Config
from ragas_action.project import Location, Project
from ragas_action.report import badge_svg, trend_svg
from ragas_action.result.models import Result
from tests.standins.git import SEALED

CONFIG = "dataset: golden.jsonl\n"
IN_FILE = CONFIG + "baseline: {store: file, path: baseline.json}\n"
ANSWER = "The application's own words."
LOCAL = CiContext(SEALED)
PICTURES = {"badge.svg": badge_svg, "trend.svg": trend_svg}


def event(name, payload=None, *, private=True, **env):
    repository = {"private": private, "default_branch": "main"}
    env = SEALED | {"GITHUB_REF": "refs/heads/main"} | env
    return on_github(name, {"repository": repository} | (payload or {}), env)


def push(before=None, **options):
    return event("push", {"before": before}, **options)


def pull_request(head, base_sha=None, base="main", **options):
    payload = {"pull_request": {"head": {"sha": head}, "base": {"ref": base, "sha": base_sha}}}
    return event("pull_request", payload, GITHUB_REF="refs/pull/1/merge", **options)


def project(clone, config="ragas.yml", name=None):
    path = clone / config
    return Project(Location(path, name), Config.model_validate(yaml.safe_load(path.read_text())))


def result(mean=0.5, **fields):
    row = {"id": "q1", "user_input": "Why?", "response": ANSWER, "scores": {"faithfulness": mean}}
    return Result(**{"verdict": "pass", "metrics": {"faithfulness": {"mean": mean}}, "rows": [row]} | fields)


def record(clone, mean=0.5, ci=LOCAL, **where):
    config = project(clone, **where)
    return record_baseline(
        config, result(mean, run={"commit": head_commit(config.location, SEALED)}), ci, PICTURES
    )


def find(clone, ci=LOCAL, recording=False, **where):
    return find_baseline(project(clone, **where), ci, recording=recording)


def mean_of(found):
    return found.result.metrics["faithfulness"].mean


def open_pull_request(repo, files, **where):
    """The baseline of a pull request against main, in the default checkout."""
    repo.branch("change", "main")
    head = repo.commit(files)
    return find(repo.checkout(repo.test_merge("main", head)), pull_request(head), **where)

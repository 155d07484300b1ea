"""The parts of GitHub's replies that are read."""

from pydantic import AwareDatetime

from ragas_action.plumbing.model import Record


class User(Record):
    login: str


class Label(Record):
    name: str


class NamedRepository(Record):
    full_name: str


class Branch(Record):
    ref: str
    sha: str
    repo: NamedRepository | None = None


class Pull(Record):
    number: int
    created_at: AwareDatetime | None = None
    head: Branch
    base: Branch
    user: User | None = None
    labels: list[Label] | None = None


class Comment(Record):
    id: int
    body: str = ""
    user: User | None = None


class Status(Record):
    id: int
    context: str
    description: str | None = None
    target_url: str | None = None
    created_at: AwareDatetime


class IssueEvent(Record):
    event: str
    created_at: AwareDatetime
    actor: User | None = None
    label: Label | None = None
    commit_id: str | None = None


class WorkflowRun(Record):
    created_at: AwareDatetime
    head_repository: NamedRepository | None = None


class WorkflowRuns(Record):
    workflow_runs: list[WorkflowRun]


class Permission(Record):
    permission: str


class Viewer(Record):
    data: dict[str, User]

"""How a result came about: its run, what it spent and replayed, and why it stopped."""

import re
from collections.abc import Callable
from typing import Literal, Self

from ragas_action.errors import ConfigError, UserError
from ragas_action.plumbing.model import Record


class Problem(Record):
    """Why a run could not evaluate."""

    stage: str
    what: str
    where: str = ""
    fix: str = ""
    output: str = ""
    """The application's last output; empty where its text is withheld."""
    row: str = ""
    """The id of the row to look at, if there is one."""

    @classmethod
    def of(cls, error: UserError, redact: Callable[[str], str] = str) -> Self:
        what, where, fix, output = map(redact, (error.what, error.where, error.fix, error.output))
        return cls(stage=error.stage, what=what, where=where, fix=fix, output=output, row=error.row)


class Shard(Record):
    index: int
    """From 1."""
    count: int
    whole: str = ""
    """Digest of the whole set's row ids, the same in every shard of one run."""
    places: list[int] = []
    """Where its rows stand in the whole set."""


def parse_shard(written: str) -> tuple[int, int]:
    """The index and the count in `I/N`."""
    parts = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", written.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise ConfigError(f"'{written}' is not a shard.", where="shard", fix="Write I/N, from 1/N to N/N.")
    return int(parts[1]), int(parts[2])


class RunInfo(Record):
    name: str = ""
    """Keeps this config's comment, status and baseline apart from others in the repository."""
    config: str | None = None
    """Relative to the repository, as is `dataset`."""
    dataset: str | None = None
    dataset_committed: bool = True
    """False for a golden set that is kept outside the repository, which may be private."""
    commit: str | None = None
    uncommitted: list[str] = []
    """In the baseline of a config with `paths`: the tracked files that were not as in `commit`."""
    recorded_by: Literal["ci", "local"] | None = None
    """Set in a stored baseline."""
    created: str = ""
    """ISO 8601, UTC."""
    seconds: float = 0.0
    version: str = ""
    command: str = ""
    """What reproduces the run, from the top of the repository."""
    judge: str | None = None
    embeddings: str | None = None
    target: str | None = None
    """`command`, `http`, `python` or `file`; None where the dataset's own answers were scored."""
    text: Literal["kept", "opted_in", "withheld"] = "kept"
    """The application's text. Only `opted_in` text may go anywhere public."""
    reused: bool = False
    """The change touched none of `paths`, so these are the baseline's scores."""
    shard: Shard | None = None
    part: bool = False
    """Only some rows were run, as with `run --id`. Such a result is never a baseline."""
    baseline_failed: bool = False
    """There was nothing to compare with, because recording the baseline had failed."""
    not_run: int = 0
    """How many rows were left out, as the failure was certain without them. Such a result is no baseline."""

    @property
    def has_answers(self) -> bool:
        """Whether the result holds the answers that it scored, so that they can be scored again."""
        return self.text != "withheld" and self.config is not None

    @property
    def has_references(self) -> bool:
        """Whether its rows still say what a right answer is."""
        return self.text != "withheld" or self.dataset_committed

    @property
    def can_rerun(self) -> bool:
        return self.target not in (None, "file") and not self.reused


class BaselineInfo(Record):
    source: str
    """Such as "branch ragas-baselines", or a file's name."""
    commit: str | None = None
    behind: int = 0
    """How many commits older it is than the commit that should have been compared with."""
    rejudged: bool = False
    """Its stored answers were judged again, because the judge or a metric's definition changed."""


class Usage(Record):
    calls: int = 0
    """Judge calls paid for."""
    embedding_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    embedding_tokens: int = 0
    cost: float | None = None
    """US dollars; None where a price is unknown."""
    retries: int = 0
    scores_computed: int = 0
    scores_reused: int = 0
    calls_saved: int = 0
    tokens_saved: int = 0


class HistoryPoint(Record):
    commit: str | None = None
    created: str = ""
    means: dict[str, float | None] = {}


class RequestChange(Record):
    """One way in which the application's requests differ from the baseline's."""

    what: str
    """Such as "model", "temperature" or "system prompt". Never holds the application's text."""
    requests: int
    before: str = ""
    after: str = ""


class ReplayInfo(Record):
    replayed: int = 0
    live: int = 0
    changes: list[RequestChange] = []
    recordings: dict[str, str] = {}
    """For each row's digest, the ids in the cache of the model replies that it was scored on."""

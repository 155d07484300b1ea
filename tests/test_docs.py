"""The reference pages say what the code does."""

import re
from pathlib import Path

import pytest

from ragas_action.cli import COMMANDS
from ragas_action.config.settings import Config
from ragas_action.errors import ConfigError
from ragas_action.metrics.catalog import KINDS
from ragas_action.project import locate, project_from
from ragas_action.safe_yaml import load_yaml

TOP = Path(__file__).parents[1]
PAGES = [*TOP.glob("*.md"), *TOP.glob("docs/*.md"), *TOP.glob("examples/*/README.md")]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def test_every_setting_is_documented():
    models = [Config.model_json_schema(), *Config.model_json_schema()["$defs"].values()]
    keys = {key for model in models for key in model["properties"]}

    assert [key for key in keys if not re.search(rf"[`{{. ]{key}[`:]", MANUAL)] == []


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_metric_is_listed_with_its_names_and_options(kind):
    lines = (TOP / "docs/metrics.md").read_text().splitlines()
    line = next(line for line in lines if line.startswith("|") and f"`{kind.name}`" in line.split("|")[1])

    assert [word for word in (*kind.aliases, *kind.options) if f"`{word}`" not in line] in ([], ["language"])


def test_every_command_is_listed():
    table = (TOP / "docs/cli.md").read_text().partition("| Option")[0]

    assert re.findall(r"^\| `([a-z]+)", table, re.M) == list(COMMANDS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_configs_load(page):
    text = page.read_text()
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"```.*?```|`[^`\n]*\]\(.*?`", "", text, flags=re.S)
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
    for block in re.findall(r"```yaml\n(.*?)```", text, re.S):
        settings = load_yaml(block, page.name, ConfigError).data
        if isinstance(settings, dict) and settings.keys() & Config.model_fields.keys():
            project_from({"dataset": "golden.jsonl", "judge": "model"} | settings, locate("ragas.yml"))

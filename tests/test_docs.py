"""The manual says what the code does."""

import ast
import re
import runpy
import shlex
from functools import cache
from pathlib import Path

import pytest

from ragas_action.cli import main
from ragas_action.config.judge import JudgeSettings
from ragas_action.config.settings import Config
from ragas_action.errors import ConfigError
from ragas_action.metrics.catalog import KINDS
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.plumbing.safe_yaml import load_yaml
from ragas_action.project import locate, project_from

TOP = Path(__file__).parents[1]
DOCS = sorted(TOP.glob("docs/*.md"))
PAGES = [*sorted(TOP.glob("*.md")), *DOCS, *sorted(TOP.glob("examples/*/README.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(TOP).as_posix())


def read(name):
    return (TOP / "docs" / name).read_text()


def blocks(text, languages):
    return re.findall(rf"```(?:{languages})\n(.*?)```", text, re.S)


def prose(text):
    return re.sub(r"```.*?```", "", text, flags=re.S)


def part(text, heading):
    """What stands under a heading, up to the next one of its level or above."""
    level = heading.index(" ")
    return re.search(rf"^{re.escape(heading)}\n(.*?)(?=^#{{1,{level}}} |\Z)", text, re.S | re.M)[1]


def test_the_reference_is_current():
    page = runpy.run_path(str(TOP / "docs/reference.py"))["page"]()

    assert read("reference.md") == page, "Run `make docs`."


def test_the_reference_names_every_setting():
    schema = Config.model_json_schema()
    keys = {key for model in [schema, *schema["$defs"].values()] for key in model["properties"]}
    settings = part(read("reference.md"), "## Settings")

    assert sorted(key for key in keys if not re.search(rf"`{key}[`:]", settings)) == []


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_metric_is_explained(kind):
    assert re.search(rf"\b{kind.name}[`:]", read("metrics.md"))


@every_page
def test_commands_in_examples_exist_and_take_their_options(page):
    for block in blocks(page.read_text(), "sh|console"):
        for line in re.findall(r"(?:^|\$ )ragas-action (.*)", block, re.M):
            name, *words = shlex.split(line, comments=True)
            known = {spelling for param in main.get_command(None, name).params for spelling in param.opts}
            assert {word for word in words if word.startswith("-")} <= known, line


@every_page
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page.read_text()))
    broken = []
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")

    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text()), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@every_page
def test_configs_in_examples_load(page):
    for block in blocks(page.read_text(), "yaml"):
        settings = load_yaml(block, page.name, ConfigError).data
        if isinstance(settings, dict) and settings.keys() & Config.model_fields.keys():
            rest = {"dataset": "golden.jsonl", "judge": "model"}
            if "metrics" not in settings:
                rest["metrics"] = ["exact_match"]
            plan_metrics(project_from(rest | settings, locate("ragas.yml")).config)


def test_the_judge_of_each_provider_loads():
    judges = re.findall(r"\| `(\{.*\})` \|", part(read("judges.md"), "## Providers"))

    assert len(judges) > 5
    for judge in judges:
        JudgeSettings.model_validate(load_yaml(judge, "judges.md", ConfigError).data)


def test_the_readme_links_to_every_page():
    table = part((TOP / "README.md").read_text(), "## Docs")

    assert [page.name for page in DOCS if f"]({page.relative_to(TOP).as_posix()})" not in table] == []


@cache
def texts_of_the_source():
    """Every string in the package, with … for each value that is put into it."""
    texts = []
    for path in (TOP / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.JoinedStr):
                texts.append("".join(v.value if isinstance(v, ast.Constant) else "…" for v in node.values))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.append(node.value)
    return "\n".join(texts)


def test_the_messages_that_the_manual_quotes_are_in_the_source():
    errors = re.findall(r"^> (.+)", read("my-check-is-red.md"), re.M)
    table = "".join(re.findall(r"^\|.*", read("my-check-is-red.md"), re.M))
    first_lines = re.findall(r"`(.+?)`", table)
    patterns = {quote: ".*".join(map(re.escape, quote.split("…"))) for quote in errors + first_lines}

    assert errors
    assert first_lines
    assert [
        quote for quote, pattern in patterns.items() if not re.search(pattern, texts_of_the_source())
    ] == []

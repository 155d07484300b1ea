"""action.yml, its manual and the pinned requirements agree with each other and with the source."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

from ragas_action.action.lazy_install import GROUPS

TOP = Path(__file__).parents[2]
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
NOT_IN_THE_ACTION = ("evalhub", "generate")


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def pins(group):
    text = (TOP / f"requirements/{group}.txt").read_text()
    assert "://" not in text
    assert text.count("==") >= 1 and all("--hash=sha256:" in entry for entry in re.split(r"\n(?=\w)", text))
    return set(re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE))


def documented(heading):
    section = (TOP / "docs/action.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \| (.*?) ?\|", section, re.MULTILINE))


def test_the_manual_lists_every_input_with_its_default_and_every_output():
    defaults = {name: each["default"] and f"`{each['default']}`" for name, each in ACTION["inputs"].items()}
    assert documented("Inputs") == defaults
    assert list(documented("Outputs")) == list(ACTION["outputs"])


def test_every_input_reaches_a_step_and_none_by_way_of_the_shells_text():
    passed = " ".join(value for step in STEPS for value in step.get("env", {}).values())
    assert set(re.findall(r"inputs\.([\w-]+)", passed)) == set(ACTION["inputs"])
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(("output", "code"), [("0", 0), ("1", 1), ("", 2)])
def test_the_last_step_is_red_unless_told_otherwise(output, code):
    script = ["/bin/sh", "-c", STEPS[-1]["run"]]
    assert subprocess.run(script, env={"INPUT_EXIT_CODE": output}).returncode == code


def test_the_groups_are_parts_of_the_whole_and_hold_every_dependency():
    grouped = set().union(*map(pins, {"core"}.union(*GROUPS.values())))
    assert grouped <= pins("all"), "Run requirements/compile.sh."
    declared = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {canonical(re.match(r"[\w.-]+", line)[0]) for line in declared} - dict(grouped).keys() == {"pypdf"}
    assert "oras" not in dict(grouped)


def test_whatever_the_source_imports_is_in_the_core_or_is_installed_on_demand():
    imported = set()
    for path in (TOP / "src/ragas_action").rglob("*.py"):
        for node in ast.walk(
            ast.parse(path.read_bytes() if path.parent.name not in NOT_IN_THE_ACTION else "")
        ):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                )
                imported |= {name.partition(".")[0] for name in names}
    providers = packages_distributions()
    for module in (imported | GROUPS.keys()) - sys.stdlib_module_names - {"ragas_action"}:
        for group in GROUPS.get(module, ["core"]):
            assert set(map(canonical, providers[module])) & dict(pins(group)).keys(), (module, group)

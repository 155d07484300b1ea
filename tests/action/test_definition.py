"""action.yml, its manual and the pinned requirements agree with each other and with the source."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

TOP = Path(__file__).parents[2]
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]
SOURCE = TOP / "src"
GROUPS = {path.stem for path in (TOP / "requirements").glob("*.txt")} - {"all", "uv"}
NOT_IN_THE_ACTION = re.compile(r"ragas_action\.(evalhub|generate|dataset\.(append|writers)|result\.models)")


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def pins(group):
    text = (TOP / f"requirements/{group}.txt").read_text()
    assert "://" not in text
    assert text.count("==") >= 1 and all("--hash=sha256:" in entry for entry in re.split(r"\n(?=\w)", text))
    return set(re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE))


def test_every_input_reaches_a_step_and_none_by_way_of_the_shells_text():
    passed = " ".join(value for step in STEPS for value in step.get("env", {}).values())
    assert set(re.findall(r"inputs\.([\w-]+)", passed)) == set(ACTION["inputs"])
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(("output", "code"), [("0", 0), ("1", 1), ("", 2)])
def test_the_last_step_is_red_unless_told_otherwise(output, code):
    script = ["/bin/sh", "-c", STEPS[-1]["run"]]
    assert subprocess.run(script, env={"INPUT_EXIT_CODE": output}).returncode == code


def test_the_groups_are_parts_of_the_whole_and_hold_every_dependency():
    grouped = set().union(*map(pins, GROUPS))
    assert grouped <= pins("all"), "Run requirements/compile.sh."
    declared = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {canonical(re.match(r"[\w.-]+", line)[0]) for line in declared} <= dict(grouped).keys()
    assert "oras" not in dict(grouped)


def imports_in(node, *, deep):
    """The modules that this code names. Those within a function count only if `deep`."""
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    elif deep or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child, deep=deep)


def test_a_module_requires_the_group_of_each_package_that_it_loads():
    paths = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}
    trees = {name.removesuffix(".__init__"): ast.parse(path.read_bytes()) for name, path in paths.items()}
    providers, pinned = packages_distributions(), {group: dict(pins(group)).keys() for group in GROUPS}

    def holds(group, package):
        return bool(pinned[group] & set(map(canonical, providers.get(package, [package]))))

    at_top = {module: set(imports_in(tree, deep=False)) for module, tree in trees.items()}

    @cache
    def heavy(module):
        """The packages outside the core that importing this module brings."""
        reached, new = set(), {module}
        while new:
            reached |= new
            new = {name for each in new for name in at_top.get(each, ())} - reached
        tops = {name.partition(".")[0] for name in reached} - sys.stdlib_module_names - {"ragas_action"}
        return {package for package in tops if not holds("core", package)}

    imported = {name for tree in trees.values() for name in imports_in(tree, deep=True)}
    imported.add("ragas_action.target.http")  # by its name, in target/application.py
    for module, tree in trees.items():
        if NOT_IN_THE_ACTION.match(module):
            continue
        # What it imports at its top is for its importers to require.
        assert module in imported or not heavy(module), module
        loaded = set().union(*map(heavy, imports_in(tree, deep=True))) - heavy(module)
        required = re.findall(r"packages\.require\('([\w-]+)'", ast.unparse(tree))
        for package in loaded:
            assert any(holds(group, package) for group in required), (module, package)
